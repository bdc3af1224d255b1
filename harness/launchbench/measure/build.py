"""What the workers run: the installed suite, or another build of culite or of the user's subject."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from launchbench.core.cases import NATIVE_DIR
from launchbench_worker.protocol import Job


@dataclass(frozen=True)
class Origin:
    commit: str | None = None
    branch: str | None = None
    dirty: bool | None = None


@dataclass(frozen=True)
class Compiler:
    family: str
    version: str
    flags: str


@dataclass(frozen=True)
class Build:
    name: str
    python: str = sys.executable
    baseline_dir: Path = NATIVE_DIR
    """Holds the driver loops and their catalogue."""
    layouts: tuple[Path, ...] = ()
    """Each holds culite and the native paths, linked in one order. With none, the installed ones serve."""
    baseline_id: str | None = None
    """Builds with the same one can use each other's driver loops."""
    origin: Origin | None = None
    """None for launchbench's own checkout, as it is now."""
    compiler: Compiler | None = None
    """None for the one that made the driver loops."""
    plugin_layouts: tuple[Mapping[str, Path], ...] = ()
    """Each gives the libraries of C++ plug-ins, linked in one order, by the names of their paths."""
    base_python: str | None = None
    own_paths: tuple[str, ...] = ()
    """For a subject: its paths run in `python`, and the others in the interpreter that that was made from."""
    programs: tuple[Path, ...] = ()
    """For a subject that is Google Benchmark programs."""
    cpu_seconds: float | None = None
    """What building a subject took."""

    @property
    def layout_count(self) -> int:
        """0 where nothing of it is linked here."""
        return len(self.layouts or self.plugin_layouts)

    def python_for(self, path: str) -> str:
        return self.python if path in self.own_paths else self.base_python or self.python

    def job(self, scratch: Path, layout: int = 0) -> Job:
        """Return a probe's job, from which the others are made."""
        libraries = self.plugin_layouts[layout % len(self.plugin_layouts)] if self.plugin_layouts else {}
        return Job(
            str(self.baseline_dir),
            str(scratch),
            own_dir=str(self.layouts[layout % len(self.layouts)]) if self.layouts else None,
            installed_dir=str(NATIVE_DIR),
            package_dirs=[folder for folder in sys.path if folder and Path(folder, "nvidia").is_dir()],
            libraries={name: str(file) for name, file in libraries.items()},
        )


INSTALLED = Build("installed")

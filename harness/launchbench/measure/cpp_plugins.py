"""Compiling a C++ plug-in against the installed headers."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from launchbench.core.cases import NATIVE_DIR
from launchbench.measure.worker import NULL_DRIVER_DIR
from launchbench.support import processes
from launchbench.support.errors import BuildError, InputError
from launchbench.support.strings import printable
from launchbench_worker.native_path import NativePath

_LINES_SHOWN = 20
_USUAL_FLAGS = ("-O3", "-DNDEBUG")


def cuda_headers() -> Path:
    """Those of a toolkit, or else of NVIDIA's wheels."""
    homes = [
        *map(os.environ.get, ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")),
        "/usr/local/cuda",
        "/opt/cuda",
        "/usr",
    ]
    homes += [
        f"{folder}/nvidia/{wheel}" for folder in sys.path if folder for wheel in ("cu13", "cuda_runtime")
    ]
    places = (
        Path(home, inner) for home in homes if home for inner in ("include", "targets/x86_64-linux/include")
    )
    if found := next((place for place in places if (place / "cudaTypedefs.h").is_file()), None):
        return found
    raise InputError("C++ needs CUDA's headers: set CUDA_HOME, or pip install 'launchbench[cu13]'")


def cuda_variables(scratch: Path) -> dict[str, str]:
    """Let a build find cuda.h, and link with -lcuda, on a machine with no driver."""
    stubs = scratch / "stubs"
    stubs.mkdir(exist_ok=True)
    if not (stubs / "libcuda.so").is_symlink():
        (stubs / "libcuda.so").symlink_to(NULL_DRIVER_DIR / "libcuda.so.1")
    added = {"LIBRARY_PATH": stubs}
    # Naming the system's own folder again would break the standard library's #include_next.
    if (headers := cuda_headers()) != Path("/usr/include"):
        added["CPLUS_INCLUDE_PATH"] = headers
    return {
        name: os.pathsep.join(filter(None, [os.environ.get(name), str(last)])) for name, last in added.items()
    }


def _message(said: str) -> str:
    lines = printable("\n".join(said.expandtabs().splitlines())).splitlines()
    first = next((at for at, line in enumerate(lines) if "error" in line), 0)
    return "".join(f"\n  {line[:200]}" for line in lines[first : first + _LINES_SHOWN])


@dataclass(frozen=True)
class Compilation:
    flags: Sequence[str]
    """The user's include and link flags."""
    folder: Path
    """Where relative names in those start."""
    compiler: Sequence[str] = ()
    """With its own flags. If empty, that of CXX."""

    @property
    def _cxx(self) -> list[str]:
        return list(self.compiler) or [*shlex.split(os.environ.get("CXX") or "c++"), *_USUAL_FLAGS]

    def _run(self, source: Path, command: Sequence[str | Path], scratch: Path) -> None:
        if not shutil.which(command[0]):
            raise InputError(f"the plug-in {source.name} needs {command[0]}, which was not found")
        done = processes.run(command, folder=self.folder, variables=cuda_variables(scratch) | {"LC_ALL": "C"})
        if done.code:
            raise BuildError(f"the plug-in {source.name} does not compile:{_message(done.errors)}")

    def named_places(self) -> list[Path]:
        """The libraries and folders that the flags name for the linker."""
        words = [word.removeprefix("-L") for word in self.flags if word.startswith("-L") or word[:1] != "-"]
        return [place.resolve() for word in words if word and (place := self.folder / word).exists()]

    def _for_host(self, options: Iterable[str], source: Path) -> list[str]:
        if source.suffix != ".cu":
            return [*self._cxx, *options]
        program, *flags = self._cxx
        return ["nvcc", "-ccbin", program, *(f"-Xcompiler={option}" for option in (*flags, *options))]

    def compile(self, path: NativePath, source: Path, target: Path) -> list[Path]:
        """Write the object file `target`. Return the user's files that it read."""
        for_linker = re.compile(r"-[lL]|-Wl,|.*\.(a|o|so[.\d]*)$")
        command: list[str | Path] = [
            *self._for_host(["-fPIC", "-fvisibility=hidden", "-ffunction-sections"], source),
            *("-std=c++20", "-isystem", NATIVE_DIR / "include", "-MMD", "-MF", target.with_suffix(".d")),
            f'-DLAUNCHBENCH_PATH_NAME="{path.name}"',
            "-DLAUNCHBENCH_PATH_ENTRY=lb_add_plugin_path",
            *(flag for flag in self.flags if not for_linker.match(flag)),
            *("-c", source, "-o", target),
        ]
        self._run(source, command, target.parent)
        rule = target.with_suffix(".d").read_text(errors="replace").partition(": ")[2].replace("\\\n", " ")
        return [
            (self.folder / word.replace("\\ ", " ")).resolve() for word in re.findall(r"(?:\\ |\S)+", rule)
        ]

    def link(self, source: Path, compiled: Path, target: Path, script: Path | None = None) -> None:
        """`script` is for the linker."""
        places = self.named_places()
        options = [f"-rpath={place if place.is_dir() else place.parent}" for place in places]
        # A run path of the newer kind would lose to a copy of the library on LD_LIBRARY_PATH.
        options += ["--disable-new-dtags"]
        options += [f"--script={script}"] if script else []
        # A shared library is named in full, or the loader would look for it from the worker's folder.
        flags = [
            str(found) if (found := (self.folder / flag).resolve()) in places else flag for flag in self.flags
        ]
        command: list[str | Path] = [
            *self._for_host([], source),
            "-shared",
            compiled,
            *("-o", str(target)),
            *flags,
            *(f"-L{NATIVE_DIR}", "-llaunchbench_baseline", "-lcuda"),
            *(word for option in options for word in ("-Xlinker", option)),
        ]
        self._run(source, command, compiled.parent)

    def library(self, path: NativePath, scratch: Path) -> Path:
        assert path.source
        compiled, target = scratch / f"{path.identifier}.o", scratch / f"plugin_{path.identifier}.so"
        self.compile(path, path.source, compiled)
        self.link(path.source, compiled, target)
        return target

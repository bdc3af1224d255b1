"""The installed suite: its native files, its cases and paths, and the choice among them."""

import importlib.metadata
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from launchbench.core.cases import NATIVE_DIR, matches
from launchbench.support.errors import InputError
from launchbench_worker import plugins as loader
from launchbench_worker.catalogue import OWN_LAUNCH, Case
from launchbench_worker.native_path import NativePath
from launchbench_worker.plugins import Suite
from launchbench_worker.protocol import DRIVER, PACKED

ENTRY_POINTS = "launchbench.plugins"


def worker_of(path: str) -> str:
    """Both driver paths come from the baseline's own process."""
    return DRIVER if path == PACKED else path


@dataclass(frozen=True)
class Selection:
    suite: Suite
    cases: list[Case]
    paths: list[str]
    """In column order."""
    plugins: list[str]
    """As a worker loads them: absolute file names, and modules."""
    filters: list[str]
    chosen_paths: list[str] | None
    """With `filters`, what the user asked for."""
    cpp_flags: Sequence[str] = ()
    cpp_folder: Path = Path()
    """The flags of the C++ plug-ins, and where relative names in them start."""
    only_theirs: bool = False
    """Whether the driver leaves out the cases that none of the other paths has."""

    @property
    def cpp_plugins(self) -> list[NativePath]:
        return [path for name, path in self.suite.native_paths.items() if path.source and name in self.paths]

    def plan(self, *, startup: bool = False) -> dict[str, list[str]]:
        """Return the cases of each worker: those of a fresh process's start, or all others."""
        cases = [case for case in self.cases if case.is_startup == startup]
        if self.only_theirs:
            cases = [case for case in cases if {*self.suite.paths_of(case)} & {*self.paths} - {DRIVER}]
        plan = {
            path: [
                case.name
                for case in cases
                # Only a path's own worker has the kernel that it brings.
                if path in self.suite.paths_of(case) and (path, case.baseline) != (DRIVER, OWN_LAUNCH)
            ]
            for path in dict.fromkeys(map(worker_of, self.paths))
        }
        return {path: names for path, names in plan.items() if names}


def _load(plugins: Sequence[str]) -> Suite:
    try:
        with redirect_stdout(sys.stderr):  # What a plug-in prints must not get into --json.
            return loader.load(NATIVE_DIR, plugins)
    except loader.PluginError as error:
        raise InputError(str(error)) from error


@cache
def built_in() -> Suite:
    """Without any plug-in."""
    return _load([])


def _find_plugins(files: Sequence[Path]) -> list[str]:
    for file in files:
        if not file.is_file():
            raise InputError(f"the plug-in {file} is not a file")
    modules = sorted(entry.module for entry in importlib.metadata.entry_points(group=ENTRY_POINTS))
    return list(dict.fromkeys([*modules, *(str(file.resolve()) for file in files)]))


def select(patterns: Sequence[str], path_list: str | None, plugins: Sequence[Path] = ()) -> Selection:
    """With no pattern every case is chosen. `driver` is always among the paths."""
    found = _find_plugins(plugins)
    suite = _load(found)
    for pattern in patterns:
        if not any(matches(name, pattern) for name in suite.cases):
            raise InputError(f"{pattern!r} matches no case; `launchbench list` shows them")
    all_paths = list(suite.paths)
    wanted = None if path_list is None else [name.strip() for name in path_list.split(",")]
    for name in wanted or ():
        if name not in all_paths:
            raise InputError(
                f"--paths or the settings name {name!r}, which is not one of {', '.join(all_paths)}"
            )
    cases = [
        case for name, case in suite.cases.items() if any(matches(name, each) for each in patterns or ["*"])
    ]
    paths = [name for name in all_paths if wanted is None or name == DRIVER or name in wanted]
    return Selection(suite, cases, paths, found, list(patterns), wanted)

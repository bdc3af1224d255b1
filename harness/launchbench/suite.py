"""The installed suite: its native files, its cases and paths, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from launchbench import _stats
from launchbench.errors import InputError
from launchbench_worker import catalogue, paths
from launchbench_worker.binding import PACKED_LAUNCH_NOTE
from launchbench_worker.catalogue import Case
from launchbench_worker.protocol import DRIVER, PACKED

NATIVE_DIR = Path(_stats.__file__).with_name("_native")
NULL_DRIVER_DIR = NATIVE_DIR / "null"

_NATIVE_LAUNCH_NOTES = {PACKED: "passes one packed buffer", "culite": PACKED_LAUNCH_NOTE}


@cache
def all_cases() -> list[Case]:
    return catalogue.load(NATIVE_DIR)


@cache
def all_paths() -> list[str]:
    """In column order."""
    native = max((case.native_paths for case in all_cases()), key=len)
    others = [path for case in all_cases() for path in case.native_paths]
    return list(dict.fromkeys([*native, *others, *paths.find_all()]))


def paths_of(case: Case) -> list[str]:
    return [
        *case.native_paths,
        *(name for name, kind in paths.find_all().items() if hasattr(kind, case.method)),
    ]


def note_of(case: Case, path: str) -> str | None:
    """Say how the path's driver calls differ from the baseline's."""
    if case.launch is None:
        return None
    kind = paths.find_all().get(path)
    return kind.launch_note if kind else _NATIVE_LAUNCH_NOTES.get(path)


def _matches(case: Case, pattern: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in (case.name, *case.name.split(".")))


@dataclass(frozen=True)
class Selection:
    cases: list[Case]
    paths: list[str]


def select(patterns: Sequence[str], path_list: str | None) -> Selection:
    """A pattern matches a case's whole name, its group or its own name. `driver` is always chosen."""
    for pattern in patterns:
        if not any(_matches(case, pattern) for case in all_cases()):
            raise InputError(f"--filter {pattern!r} matches no case; `launchbench list` shows them")
    wanted = all_paths() if path_list is None else [name.strip() for name in path_list.split(",")]
    for name in wanted:
        if name not in all_paths():
            raise InputError(f"--paths has {name!r}, which is not one of {', '.join(all_paths())}")
    return Selection(
        [
            case
            for case in all_cases()
            if not patterns or any(_matches(case, pattern) for pattern in patterns)
        ],
        [name for name in all_paths() if name == DRIVER or name in wanted],
    )

"""The catalogue's cases by name, and the one way to match a name against a user's pattern."""

from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import get_args

from launchbench import _stats
from launchbench_worker import catalogue
from launchbench_worker.catalogue import Case

NATIVE_DIR = Path(_stats.__file__).with_name("_native")
"""Holds the catalogue, the C++ paths and the null driver."""
_TABLES = get_args(catalogue.Table)


@cache
def _catalogue() -> dict[str, Case]:
    return catalogue.load(NATIVE_DIR)


def named(name: str) -> Case:
    """A case outside the catalogue has the default of every field, as a plug-in's does."""
    return _catalogue().get(name) or Case(name, "")


@lru_cache(1 << 14)
def _is_glob(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[")


def fits(name: str, pattern: str) -> bool:
    """An imported name may hold the signs of a glob, so it also fits itself."""
    return name == pattern or (_is_glob(pattern) and fnmatchcase(name, pattern))


def without_module(name: str) -> str:
    """Of pytest's `tests/test_io.py::TestJson::test_load[big]`, return `test_load[big]`."""
    test, bracket, parameters = name.partition("[")
    return test.rpartition("::")[2] + bracket + parameters if ".py::" in test else name


def matches(name: str, pattern: str, *, imported: bool = False) -> bool:
    """Whether the pattern fits the whole name, the group or the name within it, or is the case's table.

    Another tool's benchmark is in no table.
    """
    group, _, own = name.partition(".")
    if fits(name, pattern) or (own and (fits(group, pattern) or fits(own, pattern))):
        return True
    if (test := without_module(name)) != name:
        return matches(test, pattern, imported=True)
    return pattern in _TABLES and (not imported or name in _catalogue()) and pattern == named(name).table

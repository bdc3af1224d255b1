"""What `why` finds. The field names are the keys of --json, and of the records that `nightly` stores."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from launchbench.core import units
from launchbench.support import strings

_LONGEST_NAME = 70


@dataclass(frozen=True)
class FunctionChange:
    name: str
    before: float
    after: float
    """Its cost in one operation, with all that it calls."""
    unit: Literal["ns", "instructions"]
    """Python functions are timed under a profiler, and native ones are counted."""
    where: str
    """Its library, or its file and line."""
    calls: list[float]
    """Before and after."""


@dataclass(frozen=True)
class RowChange:
    case: str
    path: str
    functions: list[FunctionChange]
    """Python's first, then native ones, each with the largest change first."""
    calls: dict[str, list[float]]
    """The driver functions that are called more or less often, before and after."""
    instructions: list[float] | None = None
    libraries: dict[str, list[float]] = field(default_factory=dict)
    """The instructions of those that changed, before and after."""
    missing: list[str] = field(default_factory=list)
    """What could not be looked into, and why."""


def differing(
    before: dict[str, float], after: dict[str, float], least: float = 0.01
) -> dict[str, list[float]]:
    both = {name: [round(each.get(name, 0), 2) for each in (before, after)] for name in before | after}
    by_size = sorted(both.items(), key=lambda each: -abs(each[1][1] - each[1][0]))
    return {name: pair for name, pair in by_size if abs(pair[1] - pair[0]) >= least}


def _times(calls: float) -> str:
    return f"{calls:,.4g}"


def _of_function(each: FunctionChange) -> str:
    before, after = each.calls
    if not before and not each.before:
        how = "new"
    elif not after and not each.after:
        how = "gone"
    else:
        how = f"{each.before:,.0f} -> {each.after:,.0f}"
        how += f", {_times(before)} -> {_times(after)} calls" if before != after else ""
    name = strings.shorten(each.name, _LONGEST_NAME)
    # The profiler lengthens a Python function, so the figure must not pass for the slowdown itself.
    profiled = ", under cProfile" if each.unit == "ns" else ""
    return f"{each.after - each.before:+,.0f} {each.unit} in {name} ({each.where}): {how}{profiled}"


def _lines(row: RowChange, most: int) -> Iterator[str]:
    for name, (before, after) in row.calls.items():
        yield f"driver calls of {name}: {_times(before)} -> {_times(after)}"
    python = [each for each in row.functions if each.unit == "ns"]
    native = [each for each in row.functions[len(python) :] if not each.where.startswith("libcuda.so")]
    # The interpreter's own functions only repeat what the Python functions say.
    yield from map(_of_function, python[:most] + native[: 2 if python else most])


def lines(row: RowChange, most: int) -> list[str]:
    """Return the changes that explain most, a line each."""
    return list(_lines(row, most))[:most]


def total(row: RowChange) -> str:
    if row.instructions is None:
        return ""
    before, after = row.instructions
    share = f" ({units.share(after / before - 1, '+')})" if before else ""
    return f"{before:,.0f} -> {after:,.0f} instructions{share}"


@dataclass(frozen=True)
class Causes:
    """Of the series that `nightly` found slower between two commits."""

    good: str
    bad: str
    rows: list[RowChange]


@dataclass(frozen=True)
class Culprit:
    series: str
    good: str
    bad: str
    candidates: list[str]
    """Several, where the commits before the last could not be judged."""
    commit: str | None
    """None unless there is one candidate, and it alone makes the difference."""
    title: str
    """The first line of the last candidate's message."""


CAUSES = Path("causes")
CULPRITS = Path("culprits")
"""Their folders in a store."""

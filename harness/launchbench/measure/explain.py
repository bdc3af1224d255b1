"""What each path does in one operation: its driver calls, and the functions that its cost lies in."""

from dataclasses import dataclass, field, replace

from launchbench.core.runs import DriverKind
from launchbench.core.series_keys import INSTRUCTIONS
from launchbench.measure import breakdown, session
from launchbench.measure.breakdown import Breakdown
from launchbench.measure.selection import Selection, worker_of
from launchbench.measure.summary import analysis, calls
from launchbench.measure.worker_pool import Measurements
from launchbench.support.progress import Notify
from launchbench_worker.catalogue import Case
from launchbench_worker.differences import Difference, as_text
from launchbench_worker.protocol import Failed, Function, ReasonCode, Status


@dataclass(frozen=True)
class FunctionCost:
    name: str
    where: str
    """Its library, or its file and line."""
    calls: float
    own: float
    inclusive: float
    unit: str
    """Instructions for native code. For Python it is nanoseconds, which the profiler has lengthened."""


def where(function: Function) -> str:
    return f"{function.place}:{function.line}" if function.line else function.place


def _cost(function: Function, unit: str) -> FunctionCost:
    calls, own, inclusive = (round(each, 2) for each in (function.calls, function.own, function.inclusive))
    return FunctionCost(function.name, where(function), calls, own, inclusive, unit)


@dataclass(frozen=True)
class PathCalls:
    """The fields mean what a row's do."""

    case: str
    path: str
    status: Status
    reason: str | None = None
    calls: dict[str, float] | None = None
    note: str | None = None
    reason_code: ReasonCode | None = None
    differences: list[Difference] = field(default_factory=list)
    functions: list[FunctionCost] = field(default_factory=list)
    """Python's by their inclusive cost, and then native ones by their own."""
    libraries: dict[str, float] = field(default_factory=dict)
    missing: str | None = None
    """What could not be looked into, and why."""


@dataclass(frozen=True)
class Explanation:
    driver_kind: DriverKind | None
    results: list[PathCalls]


def _row(selection: Selection, found: Measurements, case: Case, path: str) -> PathCalls:
    key = (case.name, worker_of(path))
    counted = found.failures.get(key) or found.calls.get(key) or calls.counted(found, case, path) or {}
    if path not in selection.suite.paths_of(case):
        counted = analysis.NOT_ON_PATH
    if isinstance(counted, Failed):
        return PathCalls(case.name, path, counted.status, counted.reason, reason_code=counted.code)
    unlike = calls.differences(selection.suite, found, case, path)
    return PathCalls(case.name, path, "ok", None, counted, as_text(unlike), differences=unlike)


def _with_functions(row: PathCalls, found: Breakdown) -> PathCalls:
    key = (row.case, row.path)
    if row.status != "ok" or key not in found.native:
        return row
    python, native = found.on_driver.functions[key], found.native[key]
    functions = [_cost(each, "ns") for each in sorted(python.functions, key=lambda each: -each.inclusive)]
    if isinstance(native, Failed):
        return replace(row, functions=functions, missing=f"native functions: {native.reason}")
    functions += [_cost(each, INSTRUCTIONS) for each in sorted(native.functions, key=lambda each: -each.own)]
    return replace(row, functions=functions, libraries=breakdown.by_library(native))


def explain(request: session.Request, notify: Notify, *, functions: bool = False) -> Explanation:
    selection = replace(request.selection, only_theirs=False)
    found = breakdown.of(replace(request, selection=selection), notify, functions=functions)
    cases = [case for case in selection.cases if not case.is_startup]
    rows = [_row(selection, found.on_driver, case, path) for case in cases for path in selection.paths]
    return Explanation(found.driver_kind, [_with_functions(row, found) for row in rows])

"""The driver calls that each path makes in one operation."""

from dataclasses import dataclass, field

from launchbench.core.runs import DriverKind
from launchbench.measure import session
from launchbench.measure.selection import Selection, worker_of
from launchbench.measure.summary import analysis, calls
from launchbench.measure.worker_pool import Measurements, Task
from launchbench.support.errors import InputError
from launchbench.support.progress import Notify
from launchbench_worker.catalogue import Case
from launchbench_worker.differences import Difference, as_text
from launchbench_worker.protocol import Failed, ReasonCode, Status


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


def explain(request: session.Request, notify: Notify) -> Explanation:
    selection = request.selection
    cases = [case for case in selection.cases if not case.is_startup]
    if request.build.programs:
        raise InputError("the subject is Google Benchmark programs, whose driver calls cannot be counted")
    if not cases:
        raise InputError(
            "a startup case happens once in a process, so it has no calls to count for each operation"
        )
    with session.assemble(request, notify) as (found, workers):
        workers.work([Task(*each) for each in selection.plan().items()], None)
    rows = [_row(selection, workers.found, case, path) for case in cases for path in selection.paths]
    return Explanation(found.driver_kind, rows)

"""The driver calls that each path makes in one operation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from launchbench import analysis, calls, measure, wording
from launchbench.crew import Measurements, Task
from launchbench.errors import InputError
from launchbench.suite import Selection, worker_of
from launchbench_worker.catalogue import Case
from launchbench_worker.protocol import Failed, Status


@dataclass(frozen=True)
class PathCalls:
    case: str
    path: str
    status: Status
    reason: str | None = None
    calls: dict[str, float] | None = None
    note: str | None = None
    """How they differ from the baseline's."""


@dataclass(frozen=True)
class Explanation:
    driver_kind: str
    results: list[PathCalls]


def _row(selection: Selection, found: Measurements, case: Case, path: str) -> PathCalls:
    key = (case.name, worker_of(path))
    counted = found.failures.get(key) or found.calls.get(key) or {}
    if path not in selection.suite.paths_of(case):
        counted = Failed("skipped", analysis.CANNOT_EXPRESS)
    if isinstance(counted, Failed):
        return PathCalls(case.name, path, counted.status, counted.reason)
    return PathCalls(case.name, path, "ok", None, counted, calls.note(selection.suite, found, case, path))


def explain(request: measure.Request, console: Console) -> Explanation:
    selection = request.selection
    cases = [case for case in selection.cases if case.timing != "process"]
    if not cases:
        raise InputError(
            "a startup case happens once in a process, so it has no calls to count for each operation"
        )
    with measure.assemble(request, console) as (found, workers):
        workers.work([Task(*each) for each in selection.plan().items()], None)
    rows = [_row(selection, workers.found, case, path) for case in cases for path in selection.paths]
    return Explanation(found.facts["driver_kind"], rows)


def _table(rows: Sequence[PathCalls]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        if row.calls is None:
            said = Text(
                wording.printable(f"{row.status}: {row.reason}"), "red" if row.status == "error" else "dim"
            )
        else:
            said = Text(calls.listed(row.calls) or "no driver call")
            said.append(wording.printable(f"\n{row.note}") if row.note else "", "yellow")
        table.add_row(Text(f"  {row.path}{'*' * bool(row.note)}"), said)
    return table


def print_explanation(explanation: Explanation, console: Console) -> None:
    how = "by the null driver" if explanation.driver_kind == "null" else "through CUPTI on the GPU"
    console.print(f"Driver calls in one operation, counted {how}.\n* differs from the baseline.\n")
    for case, rows in groupby(explanation.results, lambda row: row.case):
        console.print(Text(case, "bold"))
        console.print(_table([row for row in rows if row.reason != analysis.CANNOT_EXPRESS]), "", sep="")

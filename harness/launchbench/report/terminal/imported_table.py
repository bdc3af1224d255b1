"""An imported run as a table: any name and any unit, with its repetitions and their spread."""

from collections import defaultdict

from launchbench.core import run_text, units
from launchbench.core.runs import Row, Run
from launchbench.report import labels
from launchbench.report.terminal.heading import print_heading
from launchbench.report.terminal.printer import Cell, Column, Printer, Styled


def _spread(row: Row) -> str:
    if len(row.values) < 2 or row.median is None:
        return ""
    ends = min(row.values), max(row.values)
    if row.median <= 0:
        return " to ".join(units.plain_quantity(end, row.unit) for end in ends)
    return " to ".join(units.share(end / row.median - 1, "+") for end in ends)


def _added(row: Row) -> str:
    return units.number(row.overhead.value, "+") + " ns" if row.overhead else ""


def _cells(row: Row) -> list[Cell]:
    names = f"{row.case} *" if row.note else row.case, row.path, row.metric
    if row.status != "ok" or row.median is None:
        return [*names, Styled(row.status, "red" if row.status == "error" else "dim")]
    return [
        *names,
        units.plain_quantity(row.median, row.unit),
        str(len(row.values)),
        _spread(row),
        _added(row),
    ]


def _print_footnotes(rows: list[Row], out: Printer) -> None:
    remarks: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for row in rows:
        if row.status != "ok":
            style = "red" if row.status == "error" else "yellow"
            remarks[f"{row.status}:", row.reason or "", style].append(row.case)
        elif row.note:
            remarks["*", row.note, "dim"].append(row.case)
    for (mark, remark, style), cases in remarks.items():
        out.line(f"{mark} {labels.few_cases(cases)}: {remark}", style)


def print_run(run: Run, out: Printer) -> None:
    environment, rows = run.environment, run.results
    origin = run_text.provenance(run) + (f", commit {environment.commit}" if environment.commit else "")
    testbed = run_text.testbed(environment) or "The file names no testbed"
    print_heading(environment.driver_kind, testbed, out, origin)
    columns = [
        Column("case"),
        Column("path", shown=any(row.path for row in rows)),
        Column("metric", shown=any(row.metric not in ("time", row.unit) for row in rows)),
        *(Column(heading, "number") for heading in ("median", "n", "spread")),
        Column("over driver", "number", shown=any(row.overhead for row in rows)),
    ]
    out.line()
    out.table(columns, map(_cells, rows), ruled=True)
    counted = "processes" if any(row.processes > 1 for row in rows) else "repetitions"
    out.line(f"\nn: {counted}. spread: the lowest and the highest, against the median.", "dim")
    _print_footnotes(rows, out)

"""A measured run as tables: a row a case, a column a path."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from launchbench.core import run_text, units
from launchbench.core.cases import named
from launchbench.core.runs import Estimate, Row, Run, is_noise
from launchbench.report import labels
from launchbench.report.terminal.heading import print_heading
from launchbench.report.terminal.printer import GAP, Cell, Column, Printer, Styled
from launchbench_worker.differences import Kind
from launchbench_worker.protocol import DRIVER, ReasonCode

_MOST_NOTES = 6
_MILLISECOND = 1e6

_Grid = dict[str, dict[str, Styled]]
"""By column, then by case."""


def _mark(row: Row) -> str:
    return labels.mark(row) or " "


def _cases(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(row.case for row in rows))


def _grid(rows: Sequence[Row], cell: Callable[[Row], Styled]) -> _Grid:
    grid: _Grid = defaultdict(dict)
    # The longest case comes first, so that a path which only some cases have keeps its place.
    for own in sorted((list(own) for _, own in groupby(rows, lambda row: row.case)), key=len, reverse=True):
        for row in own:
            grid[row.path][row.case] = cell(row)
    return grid


def _pages(grid: _Grid, room: int) -> Iterator[list[str]]:
    """Split the columns, so that no number is cut."""
    page: list[str] = []
    used = 0
    for heading, column in grid.items():
        width = max(len(heading), *(len(cell.text) for cell in column.values())) + GAP
        if page and used + width > room:
            yield page
            page, used = [], 0
        page.append(heading)
        used += width
    if page:
        yield page


def _print_table(first: str, others: Sequence[str], rows: Iterable[Sequence[Cell]], out: Printer) -> None:
    out.table([Column(first), *(Column(heading, "number") for heading in others)], rows, ruled=True)
    out.line()


def _print_grid(cases: Sequence[str], grid: _Grid, out: Printer) -> None:
    names = {case: labels.group_and_name(case) for case in cases}
    for page in _pages(grid, out.console.width - max(len(name) for _, name in names.values())):
        shown = [case for case in cases if any(case in grid[heading] for heading in page)]
        rows: list[list[Cell]] = []
        for _, group in groupby(shown, lambda case: names[case][0]):
            if rows:
                rows.append([])
            rows += [[names[case][1], *(grid[heading].get(case, "") for heading in page)] for case in group]
        _print_table("case", page, rows, out)


def _with_margin(estimate: Estimate, unit: float = 1) -> str:
    margin = (estimate.high - estimate.low) / 2
    return " ".join(units.number_and_margin(estimate.value / unit, margin / unit, "+"))


def _unsteady(rows: Sequence[Row]) -> set[tuple[str, str]]:
    drivers = {row.case: row.median for row in rows if row.path == DRIVER}
    return {(row.case, row.path) for row in rows if row.is_impossible_beside(drivers.get(row.case))}


def _overhead(row: Row, resolution: float, unit: float, unsteady: set[tuple[str, str]]) -> Styled:
    if row.status != "ok":
        return Styled(row.status + " ", "red" if row.status == "error" else "dim")
    if (row.case, row.path) in unsteady:
        return Styled("unsteady ", "dim")
    if row.overhead is None:
        return Styled(units.number((row.median or 0) / unit, most_decimals=1))
    style = "dim" if is_noise(row.overhead, resolution) else ""
    return Styled(_with_margin(row.overhead, unit) + _mark(row), style)


def _print_overheads(run: Run, out: Printer, *, startup: bool) -> None:
    """Leaves out the cases and paths that have no value at all, which the footnotes name."""
    tried = [row for row in run.results if row.status == "ok" and named(row.case).is_startup == startup]
    cases, paths = _cases(tried), {row.path for row in tried}
    rows = [row for row in run.results if row.case in cases and row.path in paths]
    if not rows:
        return
    unit, name = (_MILLISECOND, "Milliseconds in a fresh process") if startup else (1, "Nanoseconds")
    name, whole = ("Instructions", "count") if rows[0].unit == "instructions" else (name, "time")
    out.line(f"{name}: the driver's {whole}, then what each path adds, ± its 95% interval.\n")
    resolutions = {control.case: control.resolution for control in run.controls if control.case in cases}
    unsteady = _unsteady(rows)
    grid = _grid(rows, lambda row: _overhead(row, resolutions.get(row.case, 0), unit, unsteady))
    for row in rows:
        if row.reason_code == ReasonCode.NOT_ON_PATH:
            del grid[row.path][row.case]
    shown = {
        case: Styled("±" + units.number(max(value / unit, 0.1), most_decimals=1), "dim")
        for case, value in resolutions.items()
    }
    first = {DRIVER: grid.pop(DRIVER, {}), "resolution": shown}
    _print_grid(cases, {name: column for name, column in (first | grid).items() if column}, out)


def _print_over(
    heading: str, added: dict[tuple[str, str], Estimate], rows: Sequence[Row], out: Printer
) -> None:
    if shown := [row for row in rows if (row.case, row.path) in added and not row.is_impossible]:
        out.line(heading + "\n")
        grid = _grid(shown, lambda row: Styled(_with_margin(added[row.case, row.path]) + _mark(row)))
        _print_grid(_cases(shown), grid, out)


def _print_over_better_calls(rows: Sequence[Row], out: Printer) -> None:
    """A path that makes a faster call must not look free."""
    packing = {
        (row.case, row.path): row.overhead_over_packed
        for row in rows
        if row.overhead_over_packed and any(each.kind == Kind.PACKED_LAUNCH for each in row.differences)
    }
    replaying = {(row.case, row.path): row.overhead_over_replay for row in rows if row.overhead_over_replay}
    _print_over(
        "What the paths that pass one packed buffer add to driver-packed, which does too:", packing, rows, out
    )
    _print_over("What the paths that replay add to driver-replay, which does too:", replaying, rows, out)


def _print_statements(rows: Sequence[Row], out: Printer) -> None:
    """Each path's first, which shows its way. The run file has them all."""
    first = {row.path: row for row in reversed(rows) if row.statement}
    if shown := [row for row in rows if first.get(row.path) is row]:
        out.line("The everyday statements that were timed:\n")
        lines = (
            [row.path, labels.group_and_name(row.case)[1], "; ".join((row.statement or "").splitlines())]
            for row in shown
        )
        out.table([Column(kind="label"), Column(kind="label"), Column()], lines)
        out.line()


def _print_distributions(rows: Sequence[Row], out: Printer) -> None:
    tables = defaultdict(list)
    for row in rows:
        if (found := row.distribution) and named(row.case).shows_tail:
            numbers = (found.p50, found.p99, found.p999, found.timer, found.driver_p50, found.calls)
            cells = ("too few" if each is None else units.number(each, most_decimals=0) for each in numbers)
            tables[row.case].append([row.path + _mark(row), *cells])
    if tables:
        out.line(
            "Single calls in nanoseconds, timer included. `timer` is a call that does nothing. Each path has "
            "its own processes, so compare its p50 with the driver's beside it.\n"
        )
    for case, table in tables.items():
        _print_table(case, ["p50", "p99", "p99.9", "timer", "driver's p50", "calls"], table, out)


def _print_rates(run: Run, out: Printer) -> None:
    if rates := [row for row in run.results if row.per_second]:
        out.line("Launches a second, from the driver's time and each path's overhead:\n")
        grid = _grid(rates, lambda row: Styled(units.number(row.per_second or 0) + _mark(row)))
        _print_grid(_cases(rates), grid, out)
    if run.break_even:
        sizes = (f"{each.path} {each.nodes or 'never'}" for each in run.break_even)
        out.line(f"Kernels from which a graph beats plain launches: {', '.join(sizes)}.\n")


def _fell_back(row: Row) -> bool:
    return any(each.kind == Kind.NOT_REPLAYED for each in row.differences)


def _legend(rows: Sequence[Row]) -> Iterator[str]:
    notes: dict[str, dict[str, None]] = defaultdict(dict)
    arguments: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        if row.note and labels.mark(row) == "*" and not _fell_back(row):
            notes[row.note][row.path] = None
        if row.argument:
            arguments[row.argument][row.path] = None
    yield "resolution: the smallest overhead that this run can tell from noise."
    if sum(row.reason_code != ReasonCode.NOT_ON_PATH for row in rows) < len(_cases(rows)) * len(
        {row.path for row in rows}
    ):
        yield "An empty cell: the path does not have the case."
    if _unsteady(rows):
        yield "unsteady: the machine's speed changed too much for this row to have a result."
    if len(notes) > _MOST_NOTES:
        yield "* adds driver calls, or launches differently; `launchbench explain CASE` says how."
    else:
        yield from (f"* {', '.join(paths)}: {note}." for note, paths in notes.items())
    if any(row.is_replayed for row in rows):
        yield f"{labels.REPLAYED} launches through a graph, so compare it with driver-replay."
    if plain := [row for row in rows if _fell_back(row)]:
        paths, cases = (
            dict.fromkeys(row.path for row in plain),
            (labels.group_and_name(case)[1] for case in _cases(plain)),
        )
        yield f"* {', '.join(paths)} fell back to the plain launch in {', '.join(cases)}."
    for row in rows:
        if row.does_other_work:
            yield f"{labels.OTHER_WORK} {row.path}, {labels.group_and_name(row.case)[1]}: {row.note}."
    if len(arguments) > 1:
        yield "Arguments: " + "; ".join(f"{kind} ({', '.join(p)})" for kind, p in arguments.items()) + "."


def _print_failures(rows: Sequence[Row], out: Printer) -> None:
    failures: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row.status != "ok" and row.reason_code != ReasonCode.NOT_ON_PATH:
            failures[row.status, row.reason or ""].append(row)
    for (status, reason), own in failures.items():
        paths, cases = ", ".join(dict.fromkeys(row.path for row in own)), labels.few_cases(_cases(own))
        out.line(f"{status}: {paths}; {cases}: {reason}", "red" if status == "error" else "yellow")


def print_run(run: Run, out: Printer) -> None:
    print_heading(
        run.environment.driver_kind, run_text.testbed(run.environment), out, run_text.provenance(run)
    )
    _print_overheads(run, out, startup=False)
    _print_over_better_calls(run.results, out)
    _print_statements(run.results, out)
    _print_distributions(run.results, out)
    _print_rates(run, out)
    _print_overheads(run, out, startup=True)
    out.line("\n".join(_legend(run.results)), "dim")
    _print_failures(run.results, out)
    for source in run.environment.noise:
        out.line(f"noise: {source}", "dim")

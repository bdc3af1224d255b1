"""A run as a table: a row a case, a column a path."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from launchbench import wording
from launchbench.model import Row, Run
from launchbench_worker.protocol import DRIVER

_GAP = 2


class _Column:
    def __init__(self, heading: str, cells: dict[str, Text]) -> None:
        self.heading = wording.printable(heading)
        self.cells = cells
        self.width = max(len(self.heading), *map(len, cells.values())) + _GAP


def _cell(row: Row, resolution: float) -> Text:
    if row.status != "ok":
        return Text(row.status + " ", "red" if row.status == "error" else "dim")
    if row.overhead is None:
        return Text(wording.nanoseconds(row.median or 0))
    unresolved = abs(row.overhead.value) <= resolution or row.overhead.low <= 0 <= row.overhead.high
    return Text(wording.with_interval(row.overhead) + ("*" if row.note else " "), "dim" if unresolved else "")


def _pages(columns: Sequence[_Column], room: int) -> Iterator[list[_Column]]:
    """Split the columns among as many tables as the terminal needs, so that no number is cut."""
    page: list[_Column] = []
    for column in columns:
        if page and sum(each.width for each in page) + column.width > room:
            yield page
            page = []
        page.append(column)
    if page:
        yield page


def _table(cases: Sequence[str], columns: Sequence[_Column]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False, show_edge=False)
    table.add_column("case", overflow="fold")
    for column in columns:
        table.add_column(Text(column.heading), justify="right", no_wrap=True)
    for _, group in groupby(cases, lambda case: wording.group_and_name(case)[0]):
        for case in group:
            table.add_row(Text(wording.group_and_name(case)[1]), *(c.cells.get(case, "") for c in columns))
        table.add_section()
    return table


def _footnotes(run: Run) -> Iterator[Text]:
    notes: dict[str, dict[str, None]] = defaultdict(dict)
    arguments: dict[str, dict[str, None]] = defaultdict(dict)
    failures: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for row in run.results:
        if row.note:
            notes[row.note][row.path] = None
        if row.argument:
            arguments[row.argument][row.path] = None
        if row.status != "ok":
            failures[row.status, row.path, row.reason or ""].append(row.case)

    def line(text: str, style: str = "dim") -> Text:
        return Text(wording.printable(text), style)

    for note, paths in notes.items():
        yield line(f"* {', '.join(paths)}: {note}.")
    if len(arguments) > 1:
        yield line(
            "Arguments: " + "; ".join(f"{kind} ({', '.join(p)})" for kind, p in arguments.items()) + "."
        )
    for (status, path, reason), cases in failures.items():
        which = ", ".join(cases) if len(cases) <= 3 else f"{len(cases)} cases"
        yield line(f"{status}: {path}, {which}: {reason}", "red" if status == "error" else "yellow")
    for source in run.environment.noise:
        yield line(f"noise: {source}")


def _print_over_packed(run: Run, room: int, console: Console) -> None:
    """A path that makes the faster call must not look free."""
    rows = [(row, row.overhead_over_packed) for row in run.results if row.note and row.overhead_over_packed]
    cells: dict[str, dict[str, Text]] = defaultdict(dict)
    for row, estimate in rows:
        cells[row.path][row.case] = Text(wording.with_interval(estimate))
    if rows:
        console.print("What the paths marked * add to driver-packed, which makes the same faster call:\n")
    for page in _pages([_Column(path, column) for path, column in cells.items()], room):
        console.print(_table(list(dict.fromkeys(row.case for row, _ in rows)), page), "", sep="")


def print_run(run: Run, console: Console) -> None:
    if run.environment.driver_kind == "null":
        console.print(Text(wording.NULL_DRIVER, "bold yellow"))
    console.print(Text(wording.testbed(run.environment), "bold"))
    console.print(Text(wording.provenance(run), "dim"))
    console.print("Nanoseconds: the driver's time, then what each path adds, ± its 95% interval.\n")

    resolutions = {control.case: control.resolution for control in run.controls}
    cells: dict[str, dict[str, Text]] = defaultdict(dict)
    # The longest case comes first, so that a path which only some cases have keeps its place.
    by_case = [list(rows) for _, rows in groupby(run.results, lambda row: row.case)]
    for rows in sorted(by_case, key=len, reverse=True):
        for row in rows:
            cells[row.path][row.case] = _cell(row, resolutions.get(row.case, 0))
    cases = list(dict.fromkeys(row.case for row in run.results))
    columns = [_Column(path, column) for path, column in cells.items()]
    if resolutions:
        shown = {
            case: Text("±" + wording.nanoseconds(max(value, 0.1)), "dim")
            for case, value in resolutions.items()
        }
        columns.insert(int(DRIVER in cells), _Column("resolution", shown))
    room = console.width - max((len(wording.group_and_name(case)[1]) for case in cases), default=0)
    for page in _pages(columns, room):
        console.print(_table(cases, page), "", sep="")
    _print_over_packed(run, room, console)

    console.print(Text("resolution: driver against a copy of itself. Smaller overheads are noise.", "dim"))
    for footnote in _footnotes(run):
        console.print(footnote)

"""Google Benchmark's CSV, with or without the console's lines above it."""

import re
from collections.abc import Callable

from launchbench.core.runs import Environment
from launchbench.formats import environment_text, scalars
from launchbench.formats.csv_table import CsvTable
from launchbench.formats.input_file import BadFileError, at
from launchbench.formats.interface import MOST_ROWS, ParsedRun, Reader
from launchbench.formats.json_nodes import Node
from launchbench.formats.kinds import gbench_rows
from launchbench_worker.protocol import Status

_WARNINGS = {
    "library_build_type": ("Library was built as DEBUG", "debug", "release"),
    "cpu_scaling_enabled": ("CPU scaling is enabled", "True", "False"),
}
"""By the key that JSON has: what the console says, and the values with and without that."""


def _recognises(table: CsvTable) -> bool:
    return "real_time" in table.header or {"iterations", "cpu_time"} <= set(table.header)


def _failure(row: dict[str, str]) -> tuple[Status, str | None] | None:
    message = scalars.remark(row.get("error_message", ""))
    if row.get("error_occurred", "").strip().lower() not in ("", "false", "0"):
        return "error", message
    return ("skipped", message) if message and not row["real_time"].strip() else None


def _entry(line: int, row: dict[str, str], number: Callable[[str], float]) -> gbench_rows.Entry:
    def time() -> float:
        with at(f"line {line}, time_unit"):
            unit = scalars.time_unit(row["time_unit"])
        with at(f"line {line}, real_time"):
            return unit.convert(number(row["real_time"]))

    with at(f"line {line}, name"):
        name = scalars.name(row["name"])
    return gbench_rows.Entry(name, row.get("iterations", "").strip(), time, _failure(row))


def _environment(titles: list[str], labels: set[str]) -> Environment:
    cpus = re.search(r"^Run on \((\d{1,6}) X", "\n".join(titles), re.MULTILINE)
    conditions = {
        key: said if words in "".join(titles) else unsaid
        for key, (words, said, unsaid) in _WARNINGS.items()
        if cpus
    }
    processor = gbench_rows.processor(int(cpus[1]) if cpus else None)
    environment = Environment(None, None, cpu=processor, conditions=conditions)
    # bench_launch and its like describe their testbed above the header; on stdout there is only the label.
    context = {key: text for key, _, text in (title.partition(": ") for title in titles)}
    if "null driver" in labels:
        context["driver_kind"] = "null"
    if "driver_kind" in context:
        environment = environment_text.added_from(environment, Node(context))
    return environment_text.with_origin(environment, Node(context))


def _read(table: CsvTable) -> list[ParsedRun]:
    needed = table.columns("name", "real_time", "time_unit")
    cpu_time = table.column("cpu_time")
    number = table.number_reader([needed[1]] if cpu_time is None else [needed[1], cpu_time])
    # A failed row ends at its message, before the counters.
    width = max(*needed, table.column("error_message") or 0) + 1
    entries: list[gbench_rows.Entry] = []
    labels = set()
    for line, cells in table.rows(width):
        if len(entries) == MOST_ROWS:
            raise BadFileError(f"line {line}: there are more than the limit of {MOST_ROWS:,} rows")
        # From the right, so that a counter called "iterations" does not hide the column.
        row = dict(reversed(list(zip(table.header, cells, strict=False))))
        labels.add(row.get("label", ""))
        entries.append(_entry(line, row, number))
        if len(cells) < len(table.header) and not entries[-1].failure:
            raise BadFileError(
                f"line {line}: the row ends before its {table.header[len(cells)]}; it is cut short"
            )

    titles = [title.strip('",;\t') for title in table.titles]
    date = next(filter(None, map(scalars.date_or_none, titles)), None)
    programs = [title.removeprefix("Running ") for title in titles if title.startswith("Running ")]
    return [
        ParsedRun(
            gbench_rows.gather(entries),
            date,
            _environment(titles, labels),
            paths=programs,
            program=next(iter(programs), None),
        )
    ]


READER = Reader("gbench-csv", "Google Benchmark CSV", CsvTable, _recognises, _read)

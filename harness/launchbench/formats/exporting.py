"""A run as another tool's file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from launchbench.core import records
from launchbench.core.runs import Row, Run
from launchbench.formats import interface
from launchbench.support import strings
from launchbench.support.errors import InputError, MeasureError


@dataclass(frozen=True)
class Export:
    text: str
    rows: int
    left_out: dict[str, int]
    """The number of rows, by cause."""
    is_json: bool


def processes_of(row: Row) -> list[list[float]]:
    """Return the row's values by process. An imported row's repetitions count as one process."""
    if row.process_values:
        return row.process_values
    values = row.values or ([] if row.median is None else [row.median])
    return [[value] for value in values] if row.processes > 1 else [values]


def values_of(row: Row) -> list[float]:
    return [value for process in processes_of(row) for value in process]


def names_of(rows: Sequence[Row]) -> list[str]:
    """Name each row in one line: its case, and as much more as tells it from the others."""
    several_paths = len({row.path for row in rows}) > 1
    metrics = Counter((row.case, row.path) for row in rows)
    names: dict[str, None] = {}
    for row in rows:
        path = row.path if several_paths else None
        metric = row.metric if metrics[row.case, row.path] > 1 else None
        name = one_line("/".join(filter(None, (row.case, path, metric))))
        while name in names:
            name += "'"
        names[name] = None
    return list(names)


def one_line(text: str) -> str:
    return " ".join(text.splitlines()).strip() or "?"


def as_json(document: object) -> str:
    return strings.printable_json(records.as_text(document, indent=1)) + "\n"


def export(run: Run, format_name: str, path: str | None = None) -> Export:
    writers = {writer.name: writer for writer in interface.writers()}
    if (writer := writers.get(format_name.lower())) is None:
        raise InputError(f"--format must be one of {', '.join(writers)}, not {format_name!r}")
    rows = [row for row in run.results if path in (None, row.path)]
    if path is not None and not rows:
        paths = ", ".join(dict.fromkeys(row.path for row in run.results if row.path)) or "none"
        raise InputError(f"run {run.id} has no path {path!r}; it has {paths}")
    causes = [writer.cannot_hold(row) for row in rows]
    kept = [row for row, cause in zip(rows, causes, strict=True) if cause is None]
    left_out = Counter(filter(None, causes))
    if not kept:
        raise MeasureError(f"no row of run {run.id} can be exported: {'; '.join(left_out) or 'it has none'}")
    return Export(writer.write(replace(run, results=kept)), len(kept), dict(left_out), writer.is_json)

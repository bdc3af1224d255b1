"""A history as CSV, which becomes a run for each date and commit."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import islice
from operator import itemgetter

from launchbench.core import units
from launchbench.core.runs import Environment
from launchbench.formats import environment_text, scalars
from launchbench.formats.csv_table import CsvTable
from launchbench.formats.input_file import BadFileError, at, shown
from launchbench.formats.interface import ParsedRow, ParsedRows, ParsedRun, Reader
from launchbench.formats.kinds import export_csv
from launchbench_worker.protocol import Status

MOST_RUNS = 50_000
MOST_SERIES = 100_000
_LINES_COMPARED = 10_000
_NEEDED = ("date", "commit", "benchmark", "value", "unit")
_HOSTS = ("host", "hostname", "host_name")


@dataclass(frozen=True)
class _Series:
    case: str
    path: str
    unit: scalars.Unit
    status: Status
    reason: str
    """With `status`, what a row with no value means."""


@dataclass
class _Night:
    """A run's rows, in 16 bytes each: a history has millions."""

    series: list[_Series] = field(default_factory=list)
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def __iter__(self) -> Iterator[ParsedRow]:
        results = ParsedRows()
        for series, value in zip(self.series, self.values, strict=True):
            result = results.of(series.case, series.unit, series.path)
            if math.isnan(value):
                result.fail(series.status, series.reason)
            else:
                result.values.append(value)
        return iter(results)


class _History:
    def __init__(self, table: CsvTable) -> None:
        self.table = table
        self.is_export = set(export_csv.COLUMNS) <= set(table.header)
        self.nights: dict[tuple[object, ...], tuple[ParsedRun, _Night]] = {}

    def columns(self, *names: str) -> dict[str, int]:
        return {name: index for name in names if (index := self.table.column(name)) is not None}

    def texts(self, columns: dict[str, int], cells: list[str]) -> dict[str, str]:
        texts = {name: cells[index] for name, index in columns.items()}
        return {name: export_csv.unguard(text) for name, text in texts.items()} if self.is_export else texts

    @cached_property
    def day_first(self) -> bool | None:
        """Any day past the twelfth settles the order for the whole file."""
        (column,) = self.table.columns("date")
        for _, cells in self.table.rows(column + 1):
            parts = scalars.SLASHED_DATE.match(cells[column].strip())
            if parts and max(int(parts[1]), int(parts[2])) > 12:
                return int(parts[1]) > 12
        return None

    def night(self, line: int, row: dict[str, str]) -> _Night:
        day_first = self.day_first if "/" in row["date"] else None
        with at(f"line {line}, date"):
            date = scalars.date(row.pop("date"), day_first=day_first)
        given = {name: scalars.remark(text) for name, text in row.items()}
        key = (date, *given.values())
        if key not in self.nights:
            if len(self.nights) == MOST_RUNS:
                raise BadFileError(f"line {line}, date: there are more than the limit of {MOST_RUNS:,} runs")
            hosts = [given.pop(name, None) for name in _HOSTS]
            night = _Night()
            environment = environment_text.added(Environment(None, None), given)
            self.nights[key] = (ParsedRun(night, date, environment, next(filter(None, hosts), None)), night)
        return self.nights[key][1]

    def series(self, line: int, row: dict[str, str]) -> _Series:
        with at(f"line {line}, unit"):
            unit = scalars.unit(row["unit"])
        with at(f"line {line}, benchmark"):
            case = scalars.name(row["benchmark"])
        if metric := scalars.remark(row.get("metric", "")):
            # A metric must have one unit, or a size could become a repetition of a time.
            is_plain = self.is_export or metric == unit.metric
            unit = replace(unit, metric=metric if is_plain else f"{metric} ({unit.metric})")
        return _Series(
            case,
            scalars.remark(row.get("path", "")) or "",
            unit,
            "error" if row.get("status") == "error" else "skipped",
            scalars.remark(row.get("reason", "")) or "the file gives no value",
        )


def _check_ending(table: CsvTable, line: int, last: _Series, every: list[_Series]) -> None:
    """With no final line break, the last cell may have lost its end."""
    if table.ends_in_a_line_break:
        return
    unit = last.unit
    if table.header[-1] == "unit" and not unit.is_known and sum(each.unit == unit for each in every) == 1:
        if any(each.case == last.case for each in every if each is not last) or len(unit.name) == 1:
            raise BadFileError(f"line {line}, unit: {shown(unit.name)} ends the file, which looks cut short")
    elif table.header[-1] in ("value", "benchmark", "commit"):
        table.source.warn(f"line {line} has no line break: check that its {table.header[-1]} is whole")


def _varying(table: CsvTable, naming: set[int], value_column: int) -> list[str]:
    """Return the unknown columns that tell apart lines of one run and name, among the first lines."""
    known = {
        *naming,
        value_column,
        *(at for at, name in enumerate(table.header) if name in export_csv.COLUMNS),
    }
    if not (unknown := [column for column in range(len(table.header)) if column not in known]):
        return []
    firsts: dict[tuple[str, ...], list[str]] = {}
    found: set[str] = set()
    for _, cells in islice(table.rows(max(naming) + 1), _LINES_COMPARED):
        first = firsts.setdefault(tuple(cells[column] for column in naming), cells)
        found |= {table.header[at] for at in unknown if cells[at : at + 1] != first[at : at + 1]}
    return sorted(found)


def _read(table: CsvTable) -> list[ParsedRun]:
    history = _History(table)
    value_column = table.columns(*_NEEDED)[_NEEDED.index("value")]
    of_run = history.columns("date", *_HOSTS, *environment_text.KEYS)
    of_series = history.columns("benchmark", "unit", "path", "metric")
    if history.is_export:
        of_series |= history.columns("status", "reason")
    run_key, series_key = itemgetter(*of_run.values()), itemgetter(*of_series.values())
    number = table.number_reader([value_column])
    # Each spelling of a run or a series is worked out once.
    nights: dict[tuple[str, ...], _Night] = {}
    every: dict[tuple[str, ...], _Series] = {}
    line, series = 0, None
    for line, cells in table.rows(max(value_column, *of_run.values(), *of_series.values()) + 1):
        if (night := nights.get(run_key(cells))) is None:
            night = nights[run_key(cells)] = history.night(line, history.texts(of_run, cells))
        if (series := every.get(series_key(cells))) is None:
            if len(every) == MOST_SERIES:
                limit = f"the limit of {MOST_SERIES:,} series"
                raise BadFileError(f"line {line}, benchmark: there are more than {limit}")
            series = every[series_key(cells)] = history.series(line, history.texts(of_series, cells))
        try:  # Not `at`, which is too slow for millions of rows.
            night.values.append(series.unit.convert(number(cells[value_column]), signed=history.is_export))
        except ValueError as error:
            raise BadFileError(f"line {line}, value: {error}") from None
        night.series.append(series)
    if series:
        _check_ending(table, line, series, list(every.values()))
    if unknown := sorted({each.unit.name for each in every.values() if not units.better(each.unit.name)}):
        table.source.warn(
            f"values in {shown(unknown)} are not judged until `better` in a [[threshold]] "
            "says whether more is better"
        )
    if others := _varying(table, {*of_run.values(), *of_series.values()}, value_column):
        table.source.warn(
            f"lines that differ in {shown(others)} are taken for repetitions of one benchmark; "
            "if they are different ones, put that in the column benchmark"
        )
    if gaps := sum(sum(map(math.isnan, night.values)) for _, night in history.nights.values()):
        table.source.warn(f"rows with no value, kept as gaps: {gaps:,}")
    return _oldest_first([parsed for parsed, _ in history.nights.values()])


def _oldest_first(parsed_runs: list[ParsedRun]) -> list[ParsedRun]:
    """The commits of one date keep the file's order, turned round if the file has the newest first."""
    dates = [parsed.date for parsed in parsed_runs if parsed.date]
    if dates and dates[0] > dates[-1] and dates == sorted(dates, reverse=True):
        parsed_runs.reverse()
    return sorted(parsed_runs, key=lambda parsed: parsed.date or datetime.min)


def _recognises(table: CsvTable) -> bool:
    return len(set(_NEEDED) & set(table.header)) >= len(_NEEDED) - 1


READER = Reader("history-csv", "history CSV", CsvTable, _recognises, _read)

"""What a format's file declares, and what its reader hands back."""

import importlib
import math
import pkgutil
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from types import ModuleType
from typing import Any, Generic, TypeVar

from launchbench.core.runs import Environment, Row, Run
from launchbench.formats import kinds, scalars
from launchbench.formats.csv_table import CsvTable
from launchbench.formats.input_file import BadFileError, InputFile
from launchbench.formats.json_nodes import Node
from launchbench.formats.scalars import Unit
from launchbench.support.errors import InputError
from launchbench_worker.protocol import Status

MOST_ROWS = 250_000


@dataclass(slots=True)
class ParsedRow:
    """All that a file says of one name."""

    case: str
    path: str
    metric: str
    unit: str
    values: list[float]
    processes: list[list[float]] | None = None
    """The same values by process, where the file tells processes apart."""
    failures: int = 0
    status: Status = "ok"
    """With `reason`, why a repetition gave no value."""
    reason: str | None = None
    note: str | None = None
    noise: float | None = None
    """How far a lone value may be off, as a standard deviation and a fraction of that value."""

    def add(self, value: float) -> None:
        if math.isnan(value):
            self.fail("error", "the file's value is not a finite number")
        else:
            self.values.append(value)

    def fail(self, status: Status, reason: str | None) -> None:
        self.failures += 1
        if self.status != "error":
            self.status, self.reason = status, reason or "the file gives no reason"


class ParsedRows:
    """Gathers repetitions under their name, in the file's order."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str, str, Hashable], ParsedRow] = {}

    def of(
        self, case: str, unit: Unit = scalars.NANOSECOND, path: str = "", which: Hashable = None
    ) -> ParsedRow:
        """`which` keeps two benchmarks of one name apart, such as by their places in the file."""
        key = (case, path, unit.metric, which)
        if (result := self._found.get(key)) is None:
            if len(self._found) == MOST_ROWS:
                raise BadFileError(f"there are more than the limit of {MOST_ROWS:,} benchmarks")
            result = self._found[key] = ParsedRow(case, path, unit.metric, unit.name, [])
        return result

    def __iter__(self) -> Iterator[ParsedRow]:
        return iter(self._found.values())

    def __len__(self) -> int:
        return len(self._found)


@dataclass(frozen=True)
class ParsedRun:
    """One run as its file has it, private names and all."""

    results: Iterable[ParsedRow]
    """Gone through once, and must not fail: a reader checks the whole file before it returns."""
    date: datetime | None = None
    environment: Environment = field(default_factory=lambda: Environment(None, None))
    host: str | None = None
    paths: Sequence[str | None] = ()
    """Paths in the file, such as the program's, which tell the user's name."""
    written_date: str | None = None
    """The file's own text. If it gave no `date`, the run can be shown, but needs --date to be stored."""
    program: str | None = None
    """The benchmark program, with or without its folders."""


Document = TypeVar("Document", Node, CsvTable, InputFile)
"""JSON, CSV or any other text."""


@dataclass(frozen=True)
class Reader(Generic[Document]):
    """`READER` in a file of kinds/. `read` raises BadFileError."""

    name: str
    title: str
    takes: type[Document]
    recognises: Callable[[Document], bool]
    read: Callable[[Document], list[ParsedRun]]


@dataclass(frozen=True)
class Writer:
    """`WRITER` in a file of kinds/."""

    name: str
    cannot_hold: Callable[[Row], str | None]
    """Says why a row must be left out."""
    write: Callable[[Run], str]
    is_json: bool = False


@cache
def _declared(name: str) -> list[Any]:
    modules: dict[str, ModuleType] = {}
    for file in pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}."):
        module = importlib.import_module(file.name)
        if declared := getattr(module, name, None):
            first = modules.setdefault(declared.name, module)
            if first is not module:
                raise InputError(f"{first.__name__} and {file.name} both have a {name} named {declared.name}")
    return [getattr(module, name) for module in modules.values()]


def readers() -> list[Reader[Any]]:
    return _declared("READER")


def writers() -> list[Writer]:
    return _declared("WRITER")

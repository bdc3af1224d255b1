"""A run as CSV for a spreadsheet, a line for each row. It is also a history CSV."""

import csv
import io
import re

from launchbench.core.runs import Row, Run
from launchbench.formats import environment_text
from launchbench.formats.interface import Writer
from launchbench.support import strings

_RESULT = ("benchmark", "value", "unit", "path", "metric", "status", "reason")
_OVERHEAD = ("overhead", "overhead_low", "overhead_high")
_TESTBED = tuple(key for key in environment_text.KEYS if key != "commit")
COLUMNS = ("date", "commit", *_RESULT, *_OVERHEAD, *_TESTBED)

# A spreadsheet that expects another separator starts a cell after a semicolon, a tab or a line break.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = re.compile(_CELL_START + r"""(?=[\s"\0]*+(?:[=+\-@'\uff1d\uff0b\uff0d\uff20]|::))""")
_PART = re.compile(r"[^\t]+")
_GUARD = re.compile(_CELL_START + "'")


def guard(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet or a CI log would act on, or take for this guard."""
    return _FORMULA.sub(r"\1'", text)


def unguard(text: str) -> str:
    return _GUARD.sub(r"\1", text)


def _cells(run: Run, row: Row) -> list[str | float | None]:
    known = environment_text.of(run.environment)
    overhead = (row.overhead.value, row.overhead.low, row.overhead.high) if row.overhead else (None,) * 3
    result = (row.case, row.median, row.unit, row.path, row.metric, row.status, row.reason)
    cells = [run.date, known.get("commit"), *result, *overhead, *map(known.get, _TESTBED)]
    return [
        guard(_PART.sub(lambda part: strings.printable(part[0]), cell)) if isinstance(cell, str) else cell
        for cell in cells
    ]


def _write(run: Run) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows(_cells(run, row) for row in run.results)
    return text.getvalue()


WRITER = Writer("csv", lambda _row: None, _write)

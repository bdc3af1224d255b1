"""Reading results/reference."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from launchbench.core import run_file
from launchbench.core.runs import Row, Run

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = ROOT / "results" / "reference"

Table = list[list[str]]
"""The heading, and then the rows."""
Rows = dict[str, dict[str, Row]]
"""Those that were measured, by the case's name within its group, and then by path."""


def output(name: str) -> Any:
    return json.loads((REFERENCE / name).read_text(encoding="utf-8"))


@cache
def runs(folder: str = "") -> list[Run]:
    return [run_file.read(file, samples=False) for file in sorted((REFERENCE / folder).glob("*.json.gz"))]


def rows_of(run: Run) -> Rows:
    rows: Rows = {}
    for row in run.results:
        if row.status == "ok":
            rows.setdefault(row.case.partition(".")[2], {})[row.path] = row
    return rows

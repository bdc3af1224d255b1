"""Putting each table in its place."""

import re

from figures import runs, validation
from figures.stored import ROOT, Table

PAGES = sorted(ROOT.glob("docs/*.md"))
TABLES = runs.TABLES | validation.TABLES


def _markdown(table: Table) -> str:
    heading, *rows = table
    lines = [f"| {' | '.join(row)} |\n" for row in (heading, *rows)]
    return lines[0] + "|---|" + "--:|" * (len(heading) - 1) + "\n" + "".join(lines[1:])


def updated(page: str) -> str:
    return re.sub(
        r"(?m)^(<!-- table: (\S+) -->\n)(?:\|.*\n)*",
        lambda found: found[1] + _markdown(TABLES[found[2]]()),
        page,
    )

"""The catalogue as `list` shows it."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from launchbench import suite
from launchbench_worker.catalogue import Case


def as_document(cases: Sequence[Case]) -> dict[str, object]:
    return {"cases": [{"case": c.name, "summary": c.summary, "paths": suite.paths_of(c)} for c in cases]}


def print_cases(cases: Sequence[Case], console: Console) -> None:
    for paths, alike in groupby(cases, suite.paths_of):
        console.print(Text("On " + ", ".join(paths), "bold"))
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True)
        for case in alike:
            table.add_row(Text("  " + case.name), Text(case.summary, "dim"))
        console.print(table, "", sep="")

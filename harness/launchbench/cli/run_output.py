"""A run as a screen, a table, JSON or a chart."""

import io
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from launchbench.cli.console import err, out, print_json, warn
from launchbench.core import run_file
from launchbench.core.runs import Run
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.gate import since_earlier
from launchbench.gate.since_earlier import Changes
from launchbench.report.terminal import first_screen, imported_table, run_table
from launchbench.report.terminal.printer import Printer
from launchbench.support.errors import CommandError

_MOST_IMPORTED_ROWS = 30


def _changes(run: Run, store: Store, config_file: Path | None, *, narrowed: bool) -> Changes | None:
    """Nothing that is wrong with the history may hide this run."""
    try:
        found = since_earlier.changes(store, config.load(config_file), run)
    except (CommandError, OSError) as error:
        warn(f"this run cannot be compared with earlier ones: {error}")
        return None
    return found.of_paths({row.path for row in run.results}) if narrowed else found


def _table_fits(run: Run) -> bool:
    run_table.print_run(run, Printer(Console(file=(text := io.StringIO()), width=80)))
    return len(text.getvalue().splitlines()) <= first_screen.LINES


def print_run(
    run: Run,
    store: Store,
    config_file: Path | None,
    *,
    as_json: bool,
    everything: bool,
    narrowed: bool = False,
) -> None:
    if as_json:
        print_json(run_file.summary(run))
    elif run.source:
        shown = run if everything else replace(run, results=run.results[:_MOST_IMPORTED_ROWS])
        imported_table.print_run(shown, out)
        if more := len(run.results) - len(shown.results):
            out.line(f"There are {more:,} more rows. --all prints them, and --filter chooses some.", "bold")
    elif everything or (run.settings and run.settings.filters and _table_fits(run)):
        run_table.print_run(run, out)
    else:
        first_screen.print_run(run, _changes(run, store, config_file, narrowed=narrowed), out)


def save_chart(run: Run, file: Path, *, everything: bool) -> None:
    from launchbench.report.charts import run_chart  # matplotlib takes most of a second to import.

    run_chart.save(run, file, everything=everything)
    err.line(f"Chart: {file}")

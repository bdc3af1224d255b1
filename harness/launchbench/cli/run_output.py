"""A run as a screen, a table, JSON or a chart."""

import io
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from launchbench.cli import options
from launchbench.cli.console import err, out, print_json, warn
from launchbench.core import run_file
from launchbench.core.runs import Run
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.gate import since_earlier
from launchbench.gate.since_earlier import Changes
from launchbench.report.terminal import first_screen, imported_table, run_table, screen, what_changed
from launchbench.report.terminal.printer import Printer
from launchbench.support.errors import CommandError

_MOST_IMPORTED_ROWS = 30
_LINES_OF_CHANGES = 11


def _changes(run: Run, store: Store, config_file: Path | None, *, narrowed: bool) -> Changes | None:
    """Nothing that is wrong with the history may hide this run."""
    try:
        found = since_earlier.changes(store, config.load(config_file), run)
    except (CommandError, OSError) as error:
        warn(f"this run cannot be compared with earlier ones: {error}")
        return None
    return found.narrowed_to(run) if narrowed else found


def _table_fits(run: Run) -> bool:
    run_table.print_run(run, Printer(Console(file=(text := io.StringIO()), width=80)))
    return len(text.getvalue().splitlines()) <= first_screen.LINES - _LINES_OF_CHANGES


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
    else:
        found = _changes(run, store, config_file, narrowed=narrowed)
        folder = None if store.folder == options.DEFAULT_STORE else store.folder
        if everything or (run.settings and run.settings.filters and _table_fits(run)):
            run_table.print_run(run, out)
            if found and (found.rows or found.missing or found.over_budget):
                out.line()
                ending = what_changed.next_step(run, found, folder, has_every_row=True)
                screen.print_lines([*what_changed.verdicts(found), *ending], out)
        else:
            first_screen.print_run(run, found, folder, out)


def save_chart(run: Run, file: Path, *, everything: bool) -> None:
    from launchbench.report.charts import run_chart  # matplotlib takes most of a second to import.

    run_chart.save(run, file, everything=everything)
    err.line(f"Chart: {file}")

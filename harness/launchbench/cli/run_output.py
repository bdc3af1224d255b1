"""A run as a screen, a table, JSON or a chart."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from launchbench.cli.console import err, out, print_json
from launchbench.core import run_file
from launchbench.core.runs import Run
from launchbench.core.series_keys import Track
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.gate import compare, history, models
from launchbench.report.terminal import first_screen, imported_table, run_table
from launchbench.report.terminal.first_screen import LastRun
from launchbench.report.terminal.printer import Printer
from launchbench.support.errors import CommandError

_MOST_IMPORTED_ROWS = 30
_RUNS_TRIED = 5
"""The run before may be of other cases, or of another metric."""


def _last_run(run: Run, store: Store, config_file: Path | None, *, narrowed: bool) -> LastRun | None:
    with suppress(CommandError, OSError):  # Nothing that is wrong with the history may hide this run.
        settings = config.load(config_file)
        for track in history.load(store, settings).tracks:
            earlier = [each for each in track.runs if each.id < run.id and not each.excluded]
            for info in earlier[::-1][:_RUNS_TRIED] if track.track == Track.of(run.environment) else ():
                habits = models.habits(models.of_baseline(store, track, settings))
                before = run_file.read(info.file, samples=False)
                if narrowed:  # The paths that are not shown have not gone missing.
                    shown = {row.path for row in run.results}
                    before = replace(before, results=[row for row in before.results if row.path in shown])
                report = compare.compare(before, run, settings, habits)
                if any(each.gated for each in report.comparisons):
                    return LastRun(info.date, report)
    return None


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
        first_screen.print_run(run, _last_run(run, store, config_file, narrowed=narrowed), out)


def save_chart(run: Run, file: Path, *, everything: bool) -> None:
    from launchbench.report.charts import run_chart  # matplotlib takes most of a second to import.

    run_chart.save(run, file, everything=everything)
    err.line(f"Chart: {file}")

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import next_steps, options
from launchbench.cli.console import announce_indexing
from launchbench.cli.progress_bar import notify
from launchbench.cli.verdict_output import Output
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.support.errors import InputError


def command(
    reference: Annotated[
        str | None,
        typer.Argument(metavar="RUN", help="A stored run; else all runs of the newest night."),
    ] = None,
    every_track: Annotated[
        bool,
        typer.Option("--all", help="Judge the last main-branch value of every series, on every testbed."),
    ] = False,
    remeasure: Annotated[
        bool, typer.Option(help="Measure suspects again, where this is the run's machine.")
    ] = True,
    plugins: Annotated[
        list[Path] | None,
        typer.Option("--plugin", metavar="FILE", help="A plug-in that the run used. May be repeated."),
    ] = None,
    strict: options.StrictOption = False,
    verbose: options.VerboseOption = False,
    markdown: options.MarkdownOption = None,
    junit: options.JunitOption = None,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Judge the newest runs by their history. Exits with 1 for a regression."""
    from launchbench.experiments.remeasure import here, settle
    from launchbench.gate import check, history

    if every_track and reference:
        raise InputError("--all takes no RUN")
    output = Output(strict, verbose, as_json, markdown, junit)
    settings = config.load(config_file)
    past = history.load(Store(store), settings, announce_indexing)
    reports = check.standing(past, settings, edited=True) if every_track else []
    reports = (
        [check.check(past, settings, past.find(reference).id)]
        if reference
        else reports or check.newest(past, settings)
    )
    if remeasure:
        measurer = partial(here, settings, plugins or [], notify)
        reports = [settle(report, past, settings, measurer) for report in reports]
    code = output.deliver(reports, settings, several=every_track)
    if output.wants_tables:
        next_steps.suggest_remedies(
            [each for report in reports for each in report.comparisons], past.store, settings
        )
    raise typer.Exit(code)

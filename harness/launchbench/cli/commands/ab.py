import shutil
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import ab_options, next_steps, options, worker_options
from launchbench.cli.console import err
from launchbench.cli.progress_bar import notify
from launchbench.cli.verdict_output import Output
from launchbench.core import output_file, verdicts
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.experiments import ab
from launchbench.experiments.ab import gbench, programs, sides, storage
from launchbench.experiments.ab.experiment import AbResult
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Toolchain
from launchbench.measure import selection, session
from launchbench.measure.probe import DriverChoice
from launchbench.support.errors import InputError


def _of_programs(
    compared: Sequence[sides.Side], choice: gbench.Choice, request: session.Request, settings: config.Config
) -> AbResult:
    if any(side.kind != "program" for side in compared):
        raise InputError("a Google Benchmark program can be compared only with another")
    if request.metric != session.Metric.TIME or request.core is not None:
        raise InputError("--metric and --cpu do not apply to programs; taskset can pin this whole command")
    return programs.compare(compared, choice, request, settings, notify)


def _sides_and_arguments(names: list[str], subject: Subject) -> tuple[list[sides.Side], list[str]]:
    if len(names) < 2:
        raise InputError("ab needs two or more sides, as in `launchbench ab main .`")
    found = [sides.identify(name, subject) for name in names[:2]]
    further = names[2:]
    if found[0].kind == "program":  # The parser drops the --, so the programs' arguments follow at once.
        further = list(
            takewhile(
                lambda name: name.startswith("program:") or shutil.which(Path(name).absolute()), further
            )
        )
    return found + [sides.identify(name, subject) for name in further], names[2 + len(further) :]


def _save_chart(outcome: AbResult, file: Path) -> None:
    from launchbench.report.charts import sides_chart  # matplotlib takes most of a second to import.

    sides_chart.save(outcome, file)
    err.line(f"Chart: {file}")


def command(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="A B...",
            help="Two or more sides, each judged against the first. A side is a git revision, . for the "
            "working tree, pip:REQUIREMENT, a build folder, a Python interpreter or a Google Benchmark "
            "program. What follows -- goes to the programs.",
        ),
    ],
    driver: worker_options.DriverOption = DriverChoice.AUTO,
    patterns: options.FilterOption = None,
    paths: options.PathsOption = None,
    plugins: options.PluginOption = None,
    metric: worker_options.MetricOption = session.Metric.TIME,
    quick: ab_options.QuickOption = False,
    processes: ab_options.ProcessesOption = None,
    max_time: ab_options.MaxTimeOption = None,
    timeout: worker_options.TimeoutOption = session.DEFAULT_TIMEOUT,
    core: worker_options.CoreOption = None,
    workers: worker_options.WorkersOption = None,
    compiler: ab_options.CompilerOption = None,
    python: ab_options.PythonOption = None,
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw the sides, as .png, .svg or .pdf.")
    ] = None,
    strict: options.StrictOption = False,
    verbose: options.VerboseOption = False,
    markdown: options.MarkdownOption = None,
    junit: options.JunitOption = None,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Measure two or more sides in turns. Exits with 1 if one is slower than the first."""
    output = Output(strict, verbose, as_json, markdown, junit)
    settings = config.load(config_file)
    subject = Subject(settings)
    compared, arguments = _sides_and_arguments(names, subject)
    if chart:
        output_file.check_chart(chart)
    Store(store).check_writable()
    has_program = any(side.kind == "program" for side in compared)
    paths = paths or sides.usual_paths(compared, subject, plugins)
    chosen = (
        selection.select([], None) if has_program else ab_options.select(subject, patterns, paths, plugins)
    )
    request = session.Request(
        chosen, driver, quick, processes, timeout, core, max_time=max_time, workers=workers, metric=metric
    )
    if has_program:
        choice = gbench.Choice(patterns or [], paths.split(",") if paths else None, arguments, timeout)
        outcome = _of_programs(compared, choice, request, settings)
    else:
        if builds_revisions := any(side.is_built for side in compared):
            session.check_driver(request, notify)
        toolchain = Toolchain.find(compiler, python)
        with sides.prepared(compared, subject, toolchain, request.selection.paths, notify) as builds:
            outcome = ab.compare(builds, request, settings, notify)
        if builds_revisions:
            named = [replace(each, repository=str(subject.repository)) for each in outcome.reports]
            outcome = replace(outcome, reports=named)
    try:
        documents = [verdicts.as_json(report, strict=strict) for report in outcome.reports]
        document = documents[0] | ({"reports": documents} if documents[1:] else {})
        folder = storage.keep(Store(store), "ab", [outcome], document)
    finally:
        code = output.deliver(outcome.reports, settings)
    err.line(f"Stored: {folder}")
    if chart:
        _save_chart(outcome, chart)
    if not has_program and not subject.programs:
        worst = max(outcome.reports, key=lambda report: report.exit_code() == 1)
        pair = names[0], names[1 + outcome.reports.index(worst)]
        next_steps.suggest_why(
            pair, worst.comparisons, plugins, compiler=compiler, python=python, config=config_file
        )
    raise typer.Exit(code)

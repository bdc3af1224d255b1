from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from launchbench.cli import ab_options, options, worker_options
from launchbench.cli.console import err
from launchbench.cli.progress_bar import notify
from launchbench.cli.verdict_output import Output
from launchbench.core import verdicts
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
    both: Sequence[sides.Side], choice: gbench.Choice, request: session.Request, settings: config.Config
) -> AbResult:
    if any(side.kind != "program" for side in both):
        raise InputError("a Google Benchmark program can be compared only with another")
    if request.metric != session.Metric.TIME or request.core is not None:
        raise InputError("--metric and --cpu do not apply to programs; taskset can pin this whole command")
    return programs.compare(both, choice, request, settings, notify)


def command(
    before: Annotated[
        str,
        typer.Argument(
            metavar="A",
            help="A git revision, . for the working tree, a build folder, a Python interpreter or a Google "
            "Benchmark program.",
        ),
    ],
    after: Annotated[str, typer.Argument(metavar="B", help="The side to judge, named likewise.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="ARGUMENTS", help="After --, for Google Benchmark programs.")
    ] = None,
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
    strict: options.StrictOption = False,
    verbose: options.VerboseOption = False,
    markdown: options.MarkdownOption = None,
    junit: options.JunitOption = None,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Measure two sides in turns. Exits with 1 if B is slower."""
    output = Output(strict, verbose, as_json, markdown, junit)
    settings = config.load(config_file)
    subject = Subject(settings)
    both = [sides.identify(name, subject) for name in (before, after)]
    Store(store).check_writable()
    has_program = any(side.kind == "program" for side in both)
    if arguments and not has_program:
        raise InputError(f"ab takes two sides, and {arguments[0]} would be a third")
    if paths is None and subject.is_culite and all(side.kind == "python" for side in both):
        paths = ",".join(subject.select([], None, plugins or ()).suite.bindings)
    chosen = (
        selection.select([], None) if has_program else ab_options.select(subject, patterns, paths, plugins)
    )
    request = session.Request(
        chosen, driver, quick, processes, timeout, core, max_time=max_time, workers=workers, metric=metric
    )
    if has_program:
        choice = gbench.Choice(patterns or [], paths.split(",") if paths else None, arguments or [], timeout)
        outcome = _of_programs(both, choice, request, settings)
    else:
        if builds_revisions := any(side.kind in ("rev", "tree") for side in both):
            session.check_driver(request, notify)
        toolchain = Toolchain.find(compiler, python)
        with sides.prepared(both, subject, toolchain, request.selection.paths, notify) as builds:
            outcome = ab.compare(builds, request, settings, notify)
        if builds_revisions:
            named = [replace(each, repository=str(subject.repository)) for each in outcome.reports]
            outcome = replace(outcome, reports=named)
    try:
        folder = storage.keep(
            Store(store), "ab", [outcome], verdicts.as_json(outcome.reports[0], strict=strict)
        )
    finally:
        code = output.deliver(outcome.reports, settings)
    err.line(f"Stored: {folder}")
    raise typer.Exit(code)

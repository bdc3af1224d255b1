from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import ab_options, options, worker_options
from launchbench.cli.console import print_json, warn
from launchbench.cli.progress_bar import notify
from launchbench.cli.verdict_output import STDOUT, Output
from launchbench.core import verdicts
from launchbench.core.causes import RowChange
from launchbench.core.settings import config
from launchbench.experiments import ab, why
from launchbench.experiments.ab import sides
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Toolchain
from launchbench.measure import session
from launchbench.measure.probe import DriverChoice
from launchbench.report import pull_request
from launchbench.support.errors import CommandError


def command(
    base: Annotated[str, typer.Argument(metavar="BASE", help="The revision that the change goes into.")],
    head: Annotated[str, typer.Argument(metavar="HEAD", help="The revision with the change.")],
    metric: Annotated[
        session.Metric | None, typer.Option(help="Else instructions, or time for Google Benchmark programs.")
    ] = None,
    accepted: Annotated[bool, typer.Option("--accepted", help="Report a slowdown, but exit with 0.")] = False,
    driver: worker_options.DriverOption = DriverChoice.AUTO,
    patterns: options.FilterOption = None,
    paths: options.PathsOption = None,
    compiler: ab_options.CompilerOption = None,
    python: ab_options.PythonOption = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the report goes; else stdout.")
    ] = None,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Write a pull request's report: what changed, and why. Exits with 1 if HEAD is slower.

    It takes the filters and paths of [nightly] in the settings, unless others are given.
    """
    markdown = markdown or (None if as_json else STDOUT)
    output = Output(False, False, as_json, markdown, None)
    settings = config.load(config_file)
    subject, usual = Subject(settings), settings.nightly
    both = [sides.identify(name, subject) for name in (base, head)]
    chosen = ab_options.select(
        subject, patterns or usual.filters, paths or ",".join(usual.paths) or None, None
    )
    metric = metric or (session.Metric.TIME if subject.programs else session.Metric.INSTRUCTIONS)
    request = session.Request(chosen, driver, metric=metric)
    session.check_driver(request, notify)
    causes: list[RowChange] = []
    with sides.prepared(both, subject, Toolchain.find(compiler, python), chosen.paths, notify) as builds:
        (report,) = ab.compare(builds, request, settings, notify).reports
        try:
            causes = (
                []
                if subject.programs
                else why.of_worst(builds, request, pull_request.changed(report), notify)
            )
        except CommandError as error:  # It must not hide the verdict.
            report = replace(report, warnings=[*report.warnings, f"the cause was not found: {error}"])
    code = report.exit_code()
    code = (3 if report.is_incomplete else 0) if accepted and code == 1 else code
    if as_json:
        document = verdicts.as_json(report, strict=False)
        print_json(document | {"changes": list(map(asdict, causes)), "exit_code": code})
    if markdown:
        output.write(markdown, pull_request.as_markdown(report, causes, settings, accepted=accepted))
    if markdown != STDOUT:
        warn(*report.warnings)
    raise typer.Exit(code)

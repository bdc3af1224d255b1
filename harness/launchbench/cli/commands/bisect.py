from dataclasses import asdict
from typing import Annotated

import typer

from launchbench.cli import ab_options, next_steps, options, worker_options
from launchbench.cli.console import out, print_json
from launchbench.cli.progress_bar import notify
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.experiments.bisect import search
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Toolchain
from launchbench.measure import session
from launchbench.measure.probe import DriverChoice
from launchbench.nightly import culprits
from launchbench.report.terminal import bisect_steps
from launchbench.support.errors import MeasureError


def command(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A case, or a pattern as for --filter.")],
    good: Annotated[str, typer.Option(metavar="REV", help="A revision from before the change.")],
    bad: Annotated[str, typer.Option(metavar="REV", help="One from after it.")] = "HEAD",
    restart: Annotated[bool, typer.Option("--restart", help="Forget this search's stored steps.")] = False,
    driver: worker_options.DriverOption = DriverChoice.AUTO,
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
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Find the commit at which a case changed. Exits with 3 unless one is confirmed."""
    subject = Subject(config.load(config_file))
    chosen = ab_options.select(subject, [case], paths, plugins)
    request = session.Request(
        chosen, driver, quick, processes, timeout, core, max_time=max_time, workers=workers, metric=metric
    )
    wanted = search.Search(subject, Toolchain.find(compiler, python), request, good, bad)
    session.check_driver(request, notify)
    finding = search.run(wanted, Store(store), notify, restart=restart)
    culprits.keep(finding, subject, Store(store))
    if as_json:
        print_json({"commit": finding.commit, "repository": str(subject.repository), **asdict(finding)})
    else:
        bisect_steps.print_finding(finding, subject, out)
    if finding.commit and not subject.programs:
        pair = f"{finding.commit[:10]}^", finding.commit[:10]
        given = {"compiler": compiler, "python": python, "config": config_file}
        next_steps.suggest_why(pair, [finding.difference], plugins, **given)
    if finding.commit is None:
        alone = "little of the" if finding.share else "no measurable"
        raise MeasureError(
            f"{len(finding.candidates)} commits are left, because all but the last could not be judged"
            if len(finding.candidates) > 1
            else f"that commit alone makes {alone} difference: the change may be spread over several"
        )

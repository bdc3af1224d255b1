import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from launchbench.cli import options, worker_options
from launchbench.cli.console import err
from launchbench.cli.progress_bar import notify
from launchbench.cli.run_output import print_run, save_chart
from launchbench.core.runs import Run
from launchbench.core.store import Store
from launchbench.experiments import one_run
from launchbench.measure import scheduler, session
from launchbench.measure.probe import DriverChoice
from launchbench.report.charts import palette
from launchbench.support.errors import InputError, MeasureError
from launchbench_worker.protocol import BASELINES


def _precision(text: str) -> float:
    with suppress(ValueError):
        if 0 < (value := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) < 1:
            return value
    raise InputError(f"--precision must be between 0 and 100%, as in 5% or 0.05, not {text!r}")


def _store_or_rescue(run: Run, store: Store) -> Path:
    try:
        return store.add(run)
    except OSError as error:
        rescued = Store(Path(tempfile.gettempdir())).add(run)
        raise MeasureError(
            f"cannot write to {store.folder} ({error.strerror}); the run is in {rescued}"
        ) from error


def command(
    driver: worker_options.DriverOption = DriverChoice.AUTO,
    patterns: options.FilterOption = None,
    paths: options.PathsOption = None,
    plugins: options.PluginOption = None,
    metric: worker_options.MetricOption = session.Metric.TIME,
    quick: Annotated[
        bool, typer.Option("--quick", help="A short run. On a GPU, only the ranked cases.")
    ] = False,
    precision: Annotated[
        str, typer.Option(metavar="PERCENT", help="Stop once the intervals are within this of the overheads.")
    ] = f"{session.PRECISION:.0%}",
    max_time: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            callback=worker_options.check_seconds,
            help=f"The time to sample within: {session.SECONDS_A_TABLE:g} for each table, "
            f"{session.SECONDS_FOR_ONE_GROUP:g} for a single group, "
            f"or {session.QUICK_SECONDS:g} with --quick. Five processes always run.",
        ),
    ] = None,
    processes: Annotated[
        int | None, typer.Option(min=scheduler.LEAST_PROCESSES, help="Exactly this many for each path.")
    ] = None,
    workers: worker_options.WorkersOption = None,
    timeout: worker_options.TimeoutOption = session.DEFAULT_TIMEOUT,
    core: worker_options.CoreOption = None,
    machine: Annotated[str | None, typer.Option(help="A label for this machine, kept in the run.")] = None,
    label: Annotated[
        str | None, typer.Option(help="A name for this build, which gets its own history.")
    ] = None,
    commit: Annotated[str | None, typer.Option(help="The commit to record, where git cannot tell.")] = None,
    branch: Annotated[str | None, typer.Option(help="The branch to record, where git cannot tell.")] = None,
    everything: options.AllOption = False,
    config_file: options.ConfigOption = None,
    store: options.StoreOption = options.DEFAULT_STORE,
    as_json: options.JsonOption = False,
) -> None:
    """Measure, store the run with a chart, and rank the paths."""
    selection, build = worker_options.select_and_build(config_file, patterns or [], paths, plugins)
    request = session.Request(
        selection=selection,
        build=build,
        driver=driver,
        quick=quick,
        processes=processes,
        timeout=timeout,
        core=core,
        machine=machine,
        commit=commit,
        branch=branch,
        label=label,
        precision=_precision(precision),
        max_time=max_time,
        workers=workers,
        metric=metric,
    )
    runs = Store(store)
    runs.check_writable()
    run = one_run.measure(request, notify)
    try:
        file = _store_or_rescue(run, runs)
    finally:
        print_run(run, runs, config_file, as_json=as_json, everything=everything or bool(patterns))
    err.line(f"Stored: {file}")
    palette.include(selection.suite)
    save_chart(run, store / f"{run.id}.png", everything=everything)
    # The driver's rows are there whatever was asked for.
    asked = [row for row in run.results if row.path not in BASELINES] if paths and selection.cases else []
    if not any(row.status == "ok" for row in asked or run.results):
        reasons = dict.fromkeys(f"{row.path}: {row.reason}" for row in asked)
        unbuilt = (
            selection.plugins and build.origin is None and any("not installed" in each for each in reasons)
        )
        hint = ["To have launchbench build your library, name it under [subject]"] if unbuilt else []
        raise MeasureError(". ".join(["no row could be measured", *list(reasons)[:3], *hint]))

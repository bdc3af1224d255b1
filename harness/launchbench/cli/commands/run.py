"""`run`."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from launchbench import cpu, measure, runner, suite
from launchbench.cli.common import (
    DEFAULT_STORE,
    FilterOption,
    JsonOption,
    PathsOption,
    PluginOption,
    StoreOption,
    err,
    print_run,
    save_chart,
)
from launchbench.cli.measuring import DriverOption
from launchbench.errors import InputError, MeasureError
from launchbench.model import Run
from launchbench.probe import DriverChoice
from launchbench.store import Store

app = typer.Typer()


def _store_or_rescue(run: Run, store: Store) -> Path:
    try:
        return store.add(run)
    except OSError as error:
        rescued = Store(Path(tempfile.gettempdir())).add(run)
        raise MeasureError(
            f"cannot write to {store.folder} ({error.strerror}); the run is in {rescued}"
        ) from error


def _seconds(option: str, value: float) -> float:
    if not 0 < value <= 86400:
        raise InputError(f"{option} must be more than 0 and at most 86400 seconds, not {value:g}")
    return value


def _fraction(text: str) -> float:
    with suppress(ValueError):
        if 0 < (value := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) < 1:
            return value
    raise InputError(f"--precision must be between 0 and 100%, as in 5% or 0.05, not {text!r}")


@app.command("run")
def run_command(
    driver: DriverOption = DriverChoice.AUTO,
    patterns: FilterOption = None,
    paths: PathsOption = None,
    plugins: PluginOption = None,
    metric: Annotated[
        measure.Metric, typer.Option(help="Instructions are counted by valgrind, on the null driver.")
    ] = measure.Metric.TIME,
    quick: Annotated[
        bool, typer.Option("--quick", help="Five processes and few rounds; wider intervals.")
    ] = False,
    precision: Annotated[
        str, typer.Option(metavar="PERCENT", help="Stop once the intervals are within this of the overheads.")
    ] = f"{measure.PRECISION:.0%}",
    max_time: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help=f"The time to sample within: {measure.SECONDS_A_TABLE:g} for each table, "
            f"or {measure.QUICK_SECONDS:g} with --quick. Five processes always run.",
        ),
    ] = None,
    processes: Annotated[
        int | None, typer.Option(min=runner.LEAST_PROCESSES, help="Exactly this many for each path.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="How many may start side by side; else as memory allows.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a worker may take to start, or over one case.")
    ] = measure.DEFAULT_TIMEOUT,
    core: Annotated[
        int | None, typer.Option("--cpu", help="The core to measure on; else an idle one.")
    ] = None,
    machine: Annotated[str | None, typer.Option(help="A label for this machine, kept in the run.")] = None,
    label: Annotated[
        str | None, typer.Option(help="A name for this build, which gets its own history.")
    ] = None,
    commit: Annotated[str | None, typer.Option(help="The commit to record, where git cannot tell.")] = None,
    branch: Annotated[str | None, typer.Option(help="The branch to record, where git cannot tell.")] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Measure, store the run with a chart, and print it."""
    cpu.check_core(core)
    request = measure.Request(
        selection=suite.select(patterns or [], paths, plugins or ()),
        driver=driver,
        quick=quick,
        processes=processes,
        timeout=_seconds("--timeout", timeout),
        core=core,
        machine=machine,
        commit=commit,
        branch=branch,
        label=label,
        precision=_fraction(precision),
        max_time=None if max_time is None else _seconds("--max-time", max_time),
        workers=workers,
        metric=metric,
    )
    runs = Store(store)
    runs.check_writable()
    run = measure.measure(request, err)
    try:
        file = _store_or_rescue(run, runs)
    finally:
        print_run(run, as_json=as_json)
    err.print(Text(f"Stored: {file}"))
    save_chart(run, store / f"{run.id}.png")
    if not any(row.status == "ok" for row in run.results):
        raise MeasureError("no row could be measured")

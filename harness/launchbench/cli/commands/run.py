"""`run`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from launchbench import cpu, measure, suite
from launchbench.cli.common import (
    DEFAULT_STORE,
    DriverOption,
    FilterOption,
    JsonOption,
    PathsOption,
    StoreOption,
    err,
    print_run,
    save_chart,
)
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


@app.command("run")
def run_command(
    driver: DriverOption = DriverChoice.AUTO,
    patterns: FilterOption = None,
    paths: PathsOption = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Fewer processes and rounds; wider intervals.")
    ] = False,
    processes: Annotated[
        int | None, typer.Option(min=measure.LEAST_PROCESSES, help="For each path: 10, or 5 with --quick.")
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a worker may take to start, or over one case.")
    ] = measure.DEFAULT_TIMEOUT,
    core: Annotated[
        int | None, typer.Option("--cpu", help="The core to measure on; else an idle one.")
    ] = None,
    machine: Annotated[str | None, typer.Option(help="A label for this machine, kept in the run.")] = None,
    commit: Annotated[str | None, typer.Option(help="The commit to record, where git cannot tell.")] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Measure, store the run with a chart, and print it."""
    if not 0 < timeout <= 86400:
        raise InputError(f"--timeout must be more than 0 and at most 86400 seconds, not {timeout:g}")
    selection = suite.select(patterns or [], paths)
    cpu.check_core(core)
    runs = Store(store)
    runs.check_writable()
    run = measure.measure(
        measure.Request(selection, driver, quick, processes, timeout, core, machine, commit), err
    )
    try:
        file = _store_or_rescue(run, runs)
    finally:
        print_run(run, as_json=as_json)
    err.print(Text(f"Stored: {file}"))
    save_chart(run, store / f"{run.id}.png")
    if not any(row.status == "ok" for row in run.results):
        raise MeasureError("no row could be measured")

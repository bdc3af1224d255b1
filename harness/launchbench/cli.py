"""The command line. Each command parses, calls and prints."""

import json
import signal
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from launchbench import cpu, doctor, listing, measure, runfile, suite, table, wording
from launchbench.errors import CommandError, InputError, MeasureError
from launchbench.model import Run
from launchbench.probe import DriverChoice
from launchbench.store import Store

app = typer.Typer(
    help="Measure what each layer between your code and the CUDA driver costs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
out = Console(highlight=False, emoji=False)
err = Console(highlight=False, emoji=False, stderr=True, soft_wrap=True)

DEFAULT_STORE = Path("results")
StoreOption = Annotated[Path, typer.Option("--store", metavar="DIR", help="The folder of run files.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]
DriverOption = Annotated[DriverChoice, typer.Option(help="auto uses the null driver where there is no GPU.")]
FilterOption = Annotated[
    list[str] | None,
    typer.Option(
        "--filter", metavar="GLOB", help="Only these cases, by group, name or both. May be repeated."
    ),
]
PathsOption = Annotated[str | None, typer.Option(metavar="A,B", help="Only these paths, beside driver.")]


def _print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def _print_run(run: Run, *, as_json: bool) -> None:
    if as_json:
        _print_json(runfile.summary(run))
    else:
        table.print_run(run, out)


def _save_chart(run: Run, file: Path) -> None:
    from launchbench import chart  # matplotlib takes most of a second to import.

    chart.save(run, file)
    err.print(Text(f"Chart: {file}"))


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
        _print_run(run, as_json=as_json)
    err.print(Text(f"Stored: {file}"))
    _save_chart(run, store / f"{run.id}.png")
    if not any(row.status == "ok" for row in run.results):
        raise MeasureError("no row could be measured")


@app.command("list")
def list_command(
    patterns: FilterOption = None, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False
) -> None:
    """List the cases, and the paths that can express each."""
    cases = suite.select(patterns or [], None).cases
    if as_json:
        _print_json(listing.as_document(cases))
    else:
        listing.print_cases(cases, out)


@app.command("show")
def show_command(
    reference: Annotated[
        str, typer.Argument(metavar="RUN", help="An id, latest, latest~N or a file.")
    ] = "latest",
    chart: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as .png, .svg or .pdf.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Print a stored run."""
    run = runfile.read(Store(store).find(reference))
    if chart:
        _save_chart(run, chart)
    _print_run(run, as_json=as_json)


@app.command("doctor")
def doctor_command(
    driver: DriverOption = DriverChoice.AUTO, store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False
) -> None:
    """Report the GPU, driver, toolkit, libraries and sources of noise."""
    diagnosis = doctor.diagnose(driver, measure.DEFAULT_TIMEOUT)
    if as_json:
        _print_json(asdict(diagnosis))
    else:
        doctor.print_diagnosis(diagnosis, out)
    if diagnosis.problem:
        raise MeasureError(f"cannot measure: {diagnosis.problem}")


def main() -> None:
    # These unwind as Ctrl-C does, which ends the worker and removes partial files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    try:
        app(prog_name="launchbench")
    except (CommandError, OSError) as error:
        err.print(Text.assemble(("error: ", "bold red"), wording.printable(str(error))))
        sys.exit(error.exit_code if isinstance(error, CommandError) else MeasureError.exit_code)

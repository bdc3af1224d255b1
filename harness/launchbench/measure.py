"""One run, from the choice of driver to the record."""

import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from launchbench import analysis, cpu, environment, probe, runner, store, wording
from launchbench.model import Run, Settings
from launchbench.suite import Selection

DEFAULT_TIMEOUT = 120.0
LEAST_PROCESSES = 5
FULL_PROCESSES = 10


@dataclass(frozen=True)
class Request:
    selection: Selection
    driver: probe.DriverChoice
    quick: bool
    processes: int | None
    timeout: float
    core: int | None
    machine: str | None
    commit: str | None


@contextmanager
def _progress(console: Console, processes: int) -> Iterator[runner.Progress]:
    """Show a bar on a terminal, and in a log a line for each round of processes."""
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("")

        def report(description: str, done: int, total: int) -> None:
            bar.update(task, description=description, completed=done, total=total)
            if not console.is_terminal and done % (total // processes) == 0:
                console.print(description.partition(":")[0])

        yield report


def measure(request: Request, console: Console) -> Run:
    """Measure, telling `console` how it goes."""
    date, start = datetime.now(UTC), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="launchbench-") as folder:
        found = probe.require(probe.probe(request.driver, Path(folder), request.timeout))
        if found.no_gpu_because:
            console.print(Text("No usable GPU, so this run uses the null driver.", "bold yellow"))
            console.print(Text(wording.printable(f"The cause: {found.no_gpu_because}"), "dim"))
        survey = environment.survey(found, request.core, request.machine, request.commit)
        console.print(Text(f"Measuring on {wording.testbed(survey.environment)}"))

        processes = request.processes or (LEAST_PROCESSES if request.quick else FULL_PROCESSES)
        settings = Settings(processes, request.quick, survey.core, secrets.randbits(32))
        with cpu.keep_off(survey.core), _progress(console, processes) as progress:
            measurer = runner.Runner(settings, Path(folder), found.null_driver, request.timeout, progress)
            measurements = measurer.measure(request.selection)

    results, controls = analysis.summarize(request.selection, measurements)
    return Run(
        id=store.new_id(date),
        date=date.isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - start, 1),
        environment=replace(
            survey.environment,
            packages=survey.environment.packages | measurements.packages,
            noise=survey.environment.noise + analysis.unsteadiness(measurements.samples),
        ),
        settings=settings,
        results=results,
        controls=controls,
        samples=measurements.samples,
    )

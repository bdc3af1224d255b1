"""One run, from the choice of driver to the record."""

import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from launchbench import (
    analysis,
    break_even,
    calls,
    crew,
    environment,
    instructions,
    privacy,
    probe,
    runner,
    starts,
    store,
    wording,
)
from launchbench.errors import InputError
from launchbench.model import Run, Settings
from launchbench.suite import Selection
from launchbench_worker.protocol import Failed

DEFAULT_TIMEOUT = 120.0
PRECISION = 0.05
SECONDS_A_TABLE = 220.0
QUICK_SECONDS = 18.0

_LEFT_OUT = Failed("skipped", "--quick leaves the startup cases out, unless --filter chooses them")


class Metric(StrEnum):
    TIME = "time"
    INSTRUCTIONS = "instructions"


@dataclass(frozen=True)
class Request:
    selection: Selection
    driver: probe.DriverChoice = probe.DriverChoice.AUTO
    quick: bool = False
    processes: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    core: int | None = None
    machine: str | None = None
    commit: str | None = None
    branch: str | None = None
    label: str | None = None
    precision: float = PRECISION
    max_time: float | None = None
    workers: int | None = None
    """How many may be alive at once."""
    metric: Metric = Metric.TIME

    def __post_init__(self) -> None:
        if self.metric == Metric.INSTRUCTIONS and self.driver == probe.DriverChoice.GPU:
            raise InputError(
                "instructions are counted on the null driver, so --driver gpu cannot go with them"
            )

    @property
    def seconds(self) -> float:
        tables = {case.table for case in self.selection.cases}
        return self.max_time or (QUICK_SECONDS if self.quick else SECONDS_A_TABLE * len(tables))


@contextmanager
def _progress(console: Console) -> Iterator[runner.Progress]:
    """Show a bar on a terminal, and in a log a line for each round of processes."""
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        logged = set()

        def report(description: str, done: float) -> None:
            bar.update(task, description=description, completed=done)
            if not console.is_terminal and (stage := description.partition(":")[0]) not in logged:
                logged.add(stage)
                console.print(stage)

        yield report


@contextmanager
def assemble(request: Request, console: Console) -> Iterator[tuple[probe.Probe, crew.Crew]]:
    """Choose the driver, and give the crew that works on it."""
    driver, counts = request.driver, request.metric == Metric.INSTRUCTIONS
    with tempfile.TemporaryDirectory(prefix="launchbench-") as name:
        folder = Path(name)
        launcher = instructions.launcher(folder) if counts else []
        found = probe.require(
            probe.probe(probe.DriverChoice.NULL if counts else driver, folder, request.timeout)
        )
        if found.no_gpu_because:
            console.print(Text("No usable GPU, so this run uses the null driver.", "bold yellow"))
            console.print(Text(wording.printable(f"The cause: {found.no_gpu_because}"), "dim"))
        size = request.workers or crew.room_for_workers(found)
        timeout = request.timeout * (instructions.SLOWDOWN if counts else 1)
        yield found, crew.Crew(folder, request.selection.plugins, found.null_driver, timeout, size, launcher)


def _time(
    request: Request,
    workers: crew.Crew,
    architecture: str,
    settings: Settings,
    start: float,
    progress: runner.Progress,
) -> int:
    """Return the number of processes that each path got."""
    selection = request.selection
    if request.quick and not selection.filters:
        for path, cases in selection.plan(startup=True).items():
            workers.found.failures |= {(case, path): _LEFT_OUT for case in cases}
    starts.Starter(workers, selection, architecture).measure(request.processes, settings.seed, progress)
    budget = runner.Budget(request.processes, request.precision, start + request.seconds)
    return runner.Runner(workers, selection.plan(), settings, budget, progress).measure()


def _settings(request: Request, core: int) -> Settings:
    selection = request.selection
    return Settings(
        request.processes or runner.LEAST_PROCESSES,
        request.quick,
        core,
        secrets.randbits(32),
        request.precision,
        request.seconds,
        selection.filters,
        selection.chosen_paths,
        [Path(plugin).name for plugin in selection.plugins],
    )


def measure(request: Request, console: Console) -> Run:
    """Measure, telling `console` how it goes."""
    date, start, selection = datetime.now(UTC), time.monotonic(), request.selection
    with assemble(request, console) as (found, workers):
        survey = environment.survey(found, request.core, request.machine, request.commit)
        console.print(Text(f"Measuring on {wording.testbed(survey.environment)}"))
        settings, measured = _settings(request, survey.core), workers.found
        with _progress(console) as progress:
            if request.metric == Metric.INSTRUCTIONS:
                processes = instructions.measure(workers, selection, request.processes, progress)
            else:
                processes = _time(request, workers, found.facts["architecture"], settings, start, progress)

    results, controls = analysis.summarize(selection, measured)
    warnings = [privacy.scrub(warning) for warning in calls.uncounted(measured)]
    if request.metric == Metric.INSTRUCTIONS:
        results = [replace(row, metric=request.metric.value, unit=request.metric.value) for row in results]
    else:
        warnings += analysis.unsteadiness(selection, measured.samples)
    return Run(
        id=store.new_id(date),
        date=date.isoformat(timespec="seconds"),
        seconds=round(time.monotonic() - start, 1),
        environment=replace(
            survey.environment,
            packages=survey.environment.packages | measured.packages,
            noise=survey.environment.noise + warnings,
            branch=request.branch or survey.environment.branch,
            label=request.label,
        ),
        settings=replace(settings, processes=processes),
        results=results,
        controls=controls,
        samples=measured.samples,
        break_even=break_even.find(results),
    )

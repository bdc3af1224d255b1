"""One run, from the choice of driver to the record."""

import secrets
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from launchbench.core import run_text, store
from launchbench.core.cases import NATIVE_DIR
from launchbench.core.runs import Environment, Run, Settings
from launchbench.measure import cpp_plugins, instructions, probe, scheduler, startup, worker_pool
from launchbench.measure.build import INSTALLED, Build
from launchbench.measure.machine import environment
from launchbench.measure.machine.gpu_lock import GpuLock
from launchbench.measure.selection import Selection
from launchbench.measure.summary import analysis, break_even, calls
from launchbench.support import privacy, scratch
from launchbench.support.errors import InputError
from launchbench.support.progress import Message, Notify, in_progress
from launchbench_worker import catalogue
from launchbench_worker.protocol import YARDSTICK_VERSION, Failed, ReasonCode

DEFAULT_TIMEOUT = 120.0
PRECISION = 0.05
SECONDS_A_TABLE = 220.0
SECONDS_FOR_ONE_GROUP = 110.0
QUICK_SECONDS = 18.0

_ONLY_RANKED = Failed(
    ReasonCode.LEFT_OUT_BY_QUICK,
    "--quick measures only its ranked cases, unless --filter or --paths chooses more",
)
_NO_STARTUP = Failed(
    ReasonCode.LEFT_OUT_BY_QUICK, "--quick leaves the startup cases out, unless --filter chooses them"
)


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
    build: Build = INSTALLED

    def __post_init__(self) -> None:
        if self.metric == Metric.INSTRUCTIONS and self.driver == probe.DriverChoice.GPU:
            raise InputError(
                "instructions are counted on the null driver, so --driver gpu cannot go with them"
            )

    @property
    def seconds(self) -> float:
        cases = self.selection.cases
        if self.max_time or self.quick:
            return self.max_time or QUICK_SECONDS
        if len({case.group for case in cases}) == 1:
            return SECONDS_FOR_ONE_GROUP
        return SECONDS_A_TABLE * len({case.table for case in cases})


def _unlike_cases(selection: Selection, build: Build) -> dict[worker_pool.Key, Failed]:
    """Skip what another revision's driver loops lack, or do in another way."""
    theirs = catalogue.load(build.baseline_dir)
    skipped = Failed(ReasonCode.UNSUPPORTED, "this build has another revision of the case, or none")
    return {
        (case.name, path): skipped
        for case in selection.cases
        if case.name not in selection.suite.added
        and (case.name not in theirs or theirs[case.name].revision != case.revision)
        for path in selection.paths
    }


def announce_driver(found: probe.Probe, notify: Notify) -> None:
    if found.no_gpu_because:
        notify(Message("No usable GPU, so this run uses the null driver.", "notice"))
        notify(Message(f"The cause: {found.no_gpu_because}", "detail"))


def _with_plugins(builds: Sequence[Build], selection: Selection, work: Path, notify: Notify) -> list[Build]:
    """Compile the C++ plug-ins that the builds have not brought. Those are the same for all."""
    compilation, made = cpp_plugins.Compilation(selection.cpp_flags, selection.cpp_folder), {}
    fitting = [build for build in builds if build.baseline_dir == NATIVE_DIR]
    for path in selection.cpp_plugins:
        if not all(build.plugin_layouts and path.name in build.plugin_layouts[0] for build in fitting):
            notify(Message(f"Compiling the plug-in {path.name}."))
            made[path.name] = compilation.library(path, work)
    return [
        replace(build, plugin_layouts=tuple({**made, **each} for each in build.plugin_layouts or ({},)))
        if made and build in fitting
        else build
        for build in builds
    ]


@contextmanager
def assemble_all(
    request: Request, builds: Sequence[Build], notify: Notify
) -> Iterator[list[tuple[probe.Probe, worker_pool.WorkerPool]]]:
    """Choose the driver, hold its GPU, and give the pool that works on it with each build."""
    counts = request.metric == Metric.INSTRUCTIONS
    driver = probe.DriverChoice.NULL if counts else request.driver
    timeout = request.timeout * (instructions.SLOWDOWN if counts else 1)
    probed: dict[tuple[Path, str], tuple[Path, probe.Probe]] = {}
    teams: list[tuple[probe.Probe, worker_pool.WorkerPool]] = []
    with scratch.folder() as work, GpuLock(notify) as lock:
        for build in _with_plugins(builds, request.selection, work, notify):
            if (key := (build.baseline_dir, build.python)) not in probed:
                folder = Path(tempfile.mkdtemp(dir=work))
                probed[key] = folder, probe.require(probe.probe(driver, folder, request.timeout, lock, build))
            folder, found = probed[key]
            if not teams:
                announce_driver(found, notify)
            driver = probe.DriverChoice.NULL if found.null_driver else probe.DriverChoice.GPU
            size = request.workers or worker_pool.room_for_workers(found)
            launcher = instructions.launcher(folder) if counts else []
            team = worker_pool.WorkerPool(
                folder, request.selection.plugins, found.null_driver, timeout, size, launcher, build
            )
            team.found.failures |= _unlike_cases(request.selection, build)
            teams.append((found, team))
        yield teams


@contextmanager
def assemble(request: Request, notify: Notify) -> Iterator[tuple[probe.Probe, worker_pool.WorkerPool]]:
    with assemble_all(request, [request.build], notify) as (team,):
        yield team


def check_driver(request: Request, notify: Notify) -> None:
    """Fail before a long build rather than after."""
    if request.metric == Metric.INSTRUCTIONS:
        instructions.valgrind()
    elif request.driver == probe.DriverChoice.GPU:
        with assemble(replace(request, selection=replace(request.selection, paths=[])), notify):
            pass


def left_out_by_quick(selection: Selection, *, null_driver: bool) -> dict[worker_pool.Key, Failed]:
    """On a GPU, starting the processes of some twenty paths leaves time only for the ranked cases."""
    left = {
        (case, path): _NO_STARTUP for path, cases in selection.plan(startup=True).items() for case in cases
    }
    if not null_driver and selection.chosen_paths is None and not selection.plugins:
        for path, cases in selection.plan().items():
            left |= {(case, path): _ONLY_RANKED for case in cases if case not in catalogue.HEADLINE}
    return left


def _time(
    request: Request,
    workers: worker_pool.WorkerPool,
    architecture: str,
    settings: Settings,
    start: float,
    notify: Notify,
) -> int:
    """Return the number of processes that each path got."""
    selection = request.selection
    if request.quick and not selection.filters:
        workers.found.failures |= left_out_by_quick(selection, null_driver=workers.null_driver)
    startup.Starter(workers, selection, architecture).measure(request.processes, settings.seed, notify)
    ranking_only = _ONLY_RANKED in workers.found.failures.values()
    goal = scheduler.Goal(request.processes, request.precision, start + request.seconds, ranking_only)
    return scheduler.Scheduler(workers, selection.plan(), settings, goal, notify).measure()


def settings_of(request: Request, core: int) -> Settings:
    selection = request.selection
    return Settings(
        request.processes or scheduler.LEAST_PROCESSES,
        request.quick,
        core,
        secrets.randbits(32),
        request.precision,
        request.seconds,
        selection.filters,
        selection.chosen_paths,
        [Path(plugin).name for plugin in selection.plugins],
    )


def measure(request: Request, notify: Notify) -> Run:
    with assemble(request, notify) as (found, workers):
        date, start, selection = datetime.now(UTC), time.monotonic(), request.selection
        survey = environment.survey(found, request.core, request.machine, request.commit, request.build)
        notify(Message(f"Measuring on {run_text.testbed(survey.environment)}"))
        settings = settings_of(request, survey.core)
        with in_progress(notify):
            if request.metric == Metric.INSTRUCTIONS:
                processes = instructions.measure(workers, selection, request.processes, notify)
            else:
                processes = _time(request, workers, found.facts["architecture"], settings, start, notify)
    as_installed = request.build.origin is None and request.commit is None
    settings = replace(settings, processes=processes, as_installed=as_installed)
    return record(request, survey.environment, settings, workers.found, date, time.monotonic() - start)


def record(
    request: Request,
    where: Environment,
    settings: Settings,
    measured: worker_pool.Measurements,
    date: datetime,
    seconds: float,
) -> Run:
    selection = request.selection
    results, controls = analysis.summarize(selection, measured)
    warnings = [privacy.scrub(warning) for warning in calls.uncounted(measured)]
    if request.metric == Metric.INSTRUCTIONS:
        results = [replace(row, metric=request.metric.value, unit=request.metric.value) for row in results]
    else:
        warnings += analysis.unsteadiness(selection, measured.samples)
    return Run(
        id=store.new_id(date),
        date=date.isoformat(timespec="seconds"),
        seconds=round(seconds, 1),
        environment=replace(
            where,
            packages=where.packages | measured.packages,
            noise=where.noise + warnings,
            branch=request.branch or where.branch,
            label=request.label,
        ),
        settings=settings,
        results=results,
        controls=controls,
        samples=measured.samples,
        break_even=break_even.find(results),
        yardstick_version=YARDSTICK_VERSION if any(row.yardsticks for row in results) else None,
    )

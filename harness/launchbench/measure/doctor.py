"""What this machine has for measuring, and what would disturb it."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from launchbench.core.runs import Environment
from launchbench.measure import probe, session
from launchbench.measure.machine import environment
from launchbench.measure.machine.gpu_lock import GpuLock
from launchbench.measure.selection import worker_of
from launchbench.measure.worker_pool import Task, WorkerPool, room_for_workers
from launchbench.support import scratch
from launchbench.support.progress import Notify
from launchbench_worker.protocol import Event, Failed, Ready


@dataclass(frozen=True)
class Diagnosis:
    environment: Environment
    core: int
    libraries: dict[str, str | None]
    paths: dict[str, str]
    """For each path, "ready" with its versions, or why not."""
    no_gpu_because: str | None
    problem: str | None
    """Why nothing can be measured."""


def _state(event: Event) -> str:
    if isinstance(event, Failed):
        return f"{event.status}: {event.reason}"
    assert isinstance(event, Ready)
    return ", ".join(["ready", *(f"{name} {version}" for name, version in event.facts.items())])


def _try_paths(paths: Sequence[str], pool: WorkerPool) -> dict[str, str]:
    """As many start side by side as in a run."""
    states: dict[str, str] = {}
    for first in range(0, len(paths), pool.size):
        with ExitStack() as stack:
            wave = {path: pool.launch(Task(path, []), stack) for path in paths[first : first + pool.size]}
            states |= {path: _state(process.next_event()) for path, process in wave.items()}
    return states


def diagnose(request: session.Request, notify: Notify) -> Diagnosis:
    selection, build = request.selection, request.build
    with scratch.folder() as folder, GpuLock(notify) as lock:
        found = probe.probe(request.driver, folder, request.timeout, lock, build)
        survey = environment.survey(found, build=build)
        paths = {}
        if not found.problem:
            size = room_for_workers(found)
            pool = WorkerPool(
                folder, selection.plugins, found.null_driver, request.timeout, size, build=build
            )
            paths = _try_paths(list(dict.fromkeys(map(worker_of, selection.paths))), pool)
    libraries = {name: found.facts.get(f"{name}_library") for name in ("driver", "nvrtc")}
    return Diagnosis(survey.environment, survey.core, libraries, paths, found.no_gpu_because, found.problem)

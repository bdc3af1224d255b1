"""What this machine has for measuring, and what would disturb it."""

from dataclasses import dataclass, replace

from launchbench.core.runs import Environment
from launchbench.measure import probe, session, worker
from launchbench.measure.build import Build
from launchbench.measure.machine import environment
from launchbench.measure.machine.gpu_lock import GpuLock
from launchbench.measure.selection import worker_of
from launchbench.support import scratch
from launchbench.support.progress import Notify
from launchbench_worker.protocol import Failed, Job, Ready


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


def _try_path(job: Job, build: Build, timeout: float) -> str:
    with worker.start(job, timeout=timeout, python=build.python) as process:
        event = process.next_event()
    if isinstance(event, Failed):
        return f"{event.status}: {event.reason}"
    assert isinstance(event, Ready)
    return ", ".join(["ready", *(f"{name} {version}" for name, version in event.facts.items())])


def diagnose(request: session.Request, notify: Notify) -> Diagnosis:
    selection, build = request.selection, request.build
    with scratch.folder() as folder, GpuLock(notify) as lock:
        found = probe.probe(request.driver, folder, request.timeout, lock, build)
        survey = environment.survey(found, build=build)
        job = replace(build.job(folder), plugins=selection.plugins, null_driver=found.null_driver)
        workers = [] if found.problem else dict.fromkeys(map(worker_of, selection.paths))
        paths = {path: _try_path(replace(job, path=path), build, request.timeout) for path in workers}
    libraries = {name: found.facts.get(f"{name}_library") for name in ("driver", "nvrtc")}
    return Diagnosis(survey.environment, survey.core, libraries, paths, found.no_gpu_because, found.problem)

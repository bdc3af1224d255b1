"""A worker's life: read the job, report each step, stop at the first failure."""

import ctypes
import os
import random
import resource
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from launchbench_worker import catalogue
from launchbench_worker.baseline import Baseline, BaselineError
from launchbench_worker.binding import Unsupported
from launchbench_worker.measure import Measurer
from launchbench_worker.protocol import Event, Failed, Job, Ready, encode

_PR_SET_PDEATHSIG = 1


def _probe(baseline: Baseline) -> Iterator[Event]:
    yield Ready(baseline.describe("testbed"))
    facts = baseline.describe("nvrtc")
    baseline.compile_kernels()
    yield Ready(facts)


def _measure(job: Job, path: str, baseline: Baseline) -> Iterator[Event]:
    baseline.describe("testbed")
    baseline.load_kernels()
    measurer = Measurer(path, baseline)
    # Only now, and only this thread: the driver's own threads must not share the measuring core.
    if job.cpu is not None:
        os.sched_setaffinity(0, {job.cpu})
    yield Ready(measurer.versions)

    cases = {case.name: case for case in catalogue.load(Path(job.native_dir))}
    shuffler = random.Random(job.seed)
    for name in job.cases:
        try:
            yield measurer.measure(cases[name], job.sampling, shuffler)
        except Unsupported as reason:
            yield Failed("skipped", str(reason))


def _events(job: Job) -> Iterator[Event]:
    try:
        baseline = Baseline(Path(job.native_dir), Path(job.scratch_dir))
        yield from _probe(baseline) if job.path is None else _measure(job, job.path, baseline)
    except Unsupported as reason:
        yield Failed("skipped", str(reason))
    except BaselineError as error:
        yield Failed("error", str(error))
    except Exception as error:  # CUDA may be unusable now, so the harness goes on in a new process.
        yield Failed("error", f"{type(error).__name__}: {error}")


def main(job_file: Path) -> None:
    # No orphan if the harness is killed outright, and no core file if a binding crashes.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Standard output carries the events alone; whatever a binding prints goes to the log.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8") as events:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for event in _events(Job.from_json(job_file.read_text(encoding="utf-8"))):
            events.write(encode(event))
            events.flush()

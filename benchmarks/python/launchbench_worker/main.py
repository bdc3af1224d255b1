"""A worker's life: read the job, get ready, obey each command, and stop at the first failure."""

import ctypes
import importlib
import os
import platform
import resource
import signal
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from launchbench_worker import counting, plugins, python_functions, sampler, startup, statements, tracebacks
from launchbench_worker.active_path import ActivePath
from launchbench_worker.baseline import Baseline, BaselineError, Unsupported
from launchbench_worker.instructions import Profiler
from launchbench_worker.measure import Measurer
from launchbench_worker.protocol import (
    BreakDown,
    Count,
    Event,
    Failed,
    Job,
    Measure,
    Profile,
    Ready,
    ReasonCode,
    Working,
    decode,
    encode,
)

_PR_SET_PDEATHSIG = 1


def _identify_gpu() -> dict[str, str]:
    """Makes no context, which would disturb whoever is measuring. A failure is reported by the next step."""
    uuid = ctypes.create_string_buffer(16)
    with suppress(OSError, AttributeError):
        driver = ctypes.CDLL("libcuda.so.1")
        if driver.cuInit(0) == 0 and driver.cuDeviceGetUuid(uuid, 0) == 0:
            return {"uuid": uuid.raw.hex()}
    return {}


def _probe(job: Job, commands: Iterable[bytes]) -> Iterator[Event]:
    baseline = Baseline.of(job)
    yield Ready({} if job.null_driver else _identify_gpu())
    next(iter(commands))
    facts = baseline.describe("testbed") | {"python": platform.python_version()}
    if not job.null_driver:
        with suppress(AttributeError, BaselineError):  # An old revision's driver loops cannot look for it.
            facts |= baseline.describe("cupti")
    yield Ready(facts)
    facts = baseline.describe("nvrtc")
    baseline.compile_kernels()
    yield Ready(facts)


def _start_cuda(baseline: Baseline, modules: Iterable[str]) -> None:
    """Import meanwhile, since the driver lets only one process at a time make its context."""
    with ThreadPoolExecutor(1) as pool, sampler.no_collection():  # Collecting slows large imports.
        started = pool.submit(baseline.describe, "testbed")
        for module in modules:
            with suppress(Exception):  # The path imports it again, where a failure is reported.
                importlib.import_module(module)
    started.result()
    baseline.enter_thread(0)


def _installed_dir(job: Job) -> Path:
    return Path(job.installed_dir or job.native_dir)


def _suite(job: Job) -> plugins.Suite:
    return plugins.load(Path(job.native_dir), job.plugins, _installed_dir(job))


def _serve(job: Job, path: str, commands: Iterable[bytes]) -> Iterator[Event]:
    baseline = Baseline.of(job)
    suite = _suite(job)
    kind = suite.bindings.get(path)
    _start_cuda(baseline, (*kind.imports, *kind.later_imports) if kind and not job.null_driver else ())
    baseline.load_kernels()
    active = ActivePath(path, suite, baseline)
    for name in job.cases:
        if active.get_ready(active.suite.cases[name]):
            yield Working()
    yield Ready(active.versions)
    for line in commands:
        match command := decode(line):
            case Measure():
                yield from Measurer(active, command, _installed_dir(job)).measure_all()
            case Profile() | BreakDown(native=True):
                yield from Profiler(active).profile_all(command)
            case BreakDown():
                yield from python_functions.profile_all(active, command)
            case Count():
                yield from counting.count_all(active, command)


def _events(job: Job, import_time: int, commands: Iterable[bytes]) -> Iterator[Event]:
    try:
        if job.statements:
            yield from statements.serve(job, commands)
        elif job.path is None:
            yield from _probe(job, commands)
        elif job.startup:
            yield startup.time_startup(job, job.path, _suite(job), import_time)
        else:
            yield from _serve(job, job.path, commands)
    except Unsupported as reason:
        yield Failed(reason.code, str(reason))
    except BaselineError as error:
        yield Failed(ReasonCode.FAILED, str(error))
    except Exception as error:  # CUDA may be unusable now, so the harness goes on in a new process.
        yield Failed(
            ReasonCode.FAILED, (tracebacks.with_frames if job.plugins else tracebacks.describe)(error)
        )


def main(job_file: Path, import_time: int) -> None:
    # No orphan if the harness is killed outright, and no core file if a binding crashes.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The pipes carry the messages alone: a binding reads nothing, and what it prints goes to the log.
    with os.fdopen(os.dup(0), "rb") as commands, os.fdopen(os.dup(1), "wb") as events:
        sys.stdout.flush()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        events.write(b"\n")
        for event in _events(Job.from_json(job_file.read_text(encoding="utf-8")), import_time, commands):
            events.write(encode(event))
            events.flush()

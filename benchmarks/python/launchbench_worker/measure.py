"""Measuring the cases of one path."""

import os
import random
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from launchbench_worker import sampler, timers, yardsticks
from launchbench_worker.active_path import ActivePath
from launchbench_worker.baseline import Baseline, Timer, Unsupported
from launchbench_worker.binding import Binding, Operation
from launchbench_worker.catalogue import HEADLINE, OWN_LAUNCH, Case
from launchbench_worker.differences import of_note
from launchbench_worker.protocol import (
    BASELINES,
    CONTROL,
    DRIVER,
    NATIVE_LOOP,
    PACKED,
    PYTHON_LOOP,
    REPLAY,
    Failed,
    Measure,
    Measured,
    Sampling,
)

_HEADLINE_SAMPLING = Sampling(10, 600, 0.01)
_LEAST_CALLS = 1024
"""Of a latency case in one process, so that five processes can tell its p99.9."""
_LONGEST_BATCH = 2_000_000
"""Nanoseconds. A slower Python path takes a smaller batch."""


def pin(core: int) -> None:
    """Move this thread to the core, and every other, such as the driver's own, off it."""
    for thread in map(int, (task.name for task in Path("/proc/self/task").iterdir())):
        with suppress(OSError):
            os.sched_setaffinity(thread, os.sched_getaffinity(thread) - {core})
    os.sched_setaffinity(0, {core})


def python_timer(case: Case, operations: Sequence[Operation], count: int, baseline: Baseline) -> Timer:
    if case.timing == "threads":
        return timers.threads_timer(operations, count, baseline)
    if case.is_timed_singly:
        return timers.calls_timer(operations[0], count, case.timing, baseline)
    return timers.batch_timer(operations[0], count, baseline.drain)


def _empty_timer(case: Case, count: int, baseline: Baseline) -> Timer:
    nothing = Operation(timers.empty_loop)
    if case.synchronize:
        nothing = timers.then(nothing, case.repeat, nothing)
    if case.is_timed_singly:
        return timers.calls_timer(nothing, count, "sustained" if case.is_rate else "calls", baseline)
    return timers.batch_timer(nothing, count, baseline.drain)


def _own_batch(case: Case, operation: Operation, baseline: Baseline) -> int:
    count = case.batch
    if case.timing == "batch" and count > 2:
        trial = timers.batch_timer(operation, 2, baseline.drain)
        each = min(trial()[0] for _ in range(2)) / 2
        while count > 2 and count * each > _LONGEST_BATCH:
            count //= 2
    return count


def native_paths(active: ActivePath, case: Case) -> dict[str, str | None]:
    """Return the baselines, and the active path if it is native, by the names of their samples.

    `driver` comes first, as it knows what the device lacks. None is the empty loop.
    """
    if DRIVER not in case.native_paths or case.baseline == OWN_LAUNCH:
        return {}
    paths: dict[str, str | None] = {DRIVER: DRIVER, NATIVE_LOOP: None}
    if PACKED in case.native_paths:
        paths[PACKED] = PACKED
    if active.suite.paths[active.path].replays and REPLAY in case.native_paths:
        paths[REPLAY] = REPLAY
    if active.binding is None:
        paths[CONTROL if active.path == DRIVER else active.path] = active.path
    return paths


def argument_of(active: ActivePath, case: Case, operations: Sequence[Operation]) -> str | None:
    if operations and operations[0].argument:
        return operations[0].argument
    has_pointers = case.launch and case.launch.are_pointers and case.launch.count
    return (active.binding or Binding).argument if has_pointers else None


class Measurer:
    def __init__(self, active: ActivePath, command: Measure, installed_dir: Path) -> None:
        self._active = active
        self._installed_dir = installed_dir
        self._command = command
        self._sampling = Sampling(command.least_rounds, command.most_rounds, command.precision)
        self._shuffler = random.Random(command.seed)
        # A binding that releases by dropping can report a failure only in this way.
        self._unraisable: list[BaseException | None] = []

    def measure_all(self) -> Iterator[Measured | Failed]:
        sys.unraisablehook = lambda report: self._unraisable.append(report.exc_value)
        pin(self._command.cores[0])
        self._active.baseline.use_cores(self._command.cores)
        return self._active.for_each(self._command.cases, self.measure)

    def _headline_seconds(self, case: Case) -> float:
        return self._command.headline_seconds if case.name in HEADLINE else 0

    def _sampling_of(self, case: Case) -> Sampling:
        if self._headline_seconds(case):
            return _HEADLINE_SAMPLING
        if not case.shows_tail:
            return self._sampling
        return replace(
            self._sampling, least_rounds=max(self._sampling.least_rounds, _LEAST_CALLS // case.batch)
        )

    def _is_precise(self, case: Case, batch: int, samples: sampler.Samples) -> bool:
        own = [
            time / batch for time in samples[CONTROL if self._active.path == DRIVER else self._active.path]
        ]
        beside = (
            name for name in BASELINES if name in samples and (name, self._active.path) != (REPLAY, REPLAY)
        )
        baselines = [[time / case.batch for time in samples[name]] for name in beside]
        return all(
            sampler.is_precise(own, times, self._sampling_of(case).precision)
            for times in baselines or [[0.0] * len(own)]
        )

    def measure(self, case: Case) -> Measured:
        deadline = time.monotonic() + (self._headline_seconds(case) or self._command.seconds)
        active, baseline = self._active, self._active.baseline
        if case.threads > len(self._command.cores):
            raise Unsupported(f"it needs {case.threads} cores")
        batch, loop, operations = case.batch, NATIVE_LOOP, []
        with ExitStack() as cleanup:
            all_timers = {
                name: baseline.timer(baseline.prepare(case.baseline or case.name, path, cleanup), case.batch)
                for name, path in native_paths(active, case).items()
            }
            if active.binding is not None:
                operations = active.operations(case)
                for name, prepared in active.prepare_baselines(case, operations, cleanup).items():
                    all_timers[name] = baseline.timer(prepared, case.batch)
                batch, loop = _own_batch(case, operations[0], baseline), PYTHON_LOOP
                all_timers[active.path] = python_timer(case, operations, batch, baseline)
                all_timers[PYTHON_LOOP] = _empty_timer(case, batch, baseline)
            all_timers |= yardsticks.timers(self._installed_dir)
            argument = argument_of(active, case, operations)
            differences = of_note(operations[0].note) if operations else []
            statement = operations[0].statement if operations else None
            samples, calls = sampler.sample(
                all_timers,
                self._sampling_of(case),
                deadline,
                self._shuffler,
                # A tail needs every call that there is time for.
                lambda samples: not case.is_timed_singly and self._is_precise(case, batch, samples),
                {active.path, DRIVER, loop} if case.is_timed_singly else (),
            )
            # Now, so that a destructor's failure is put down to this case.
            del all_timers, operations
        if self._unraisable:
            raise RuntimeError(f"a destructor failed: {self._unraisable[0]}")
        histograms = {name: sampler.histogram(times) for name, times in calls.items()}
        own_batch = batch if batch != case.batch else None
        return Measured(
            case.name, case.batch, samples, argument, own_batch, histograms, differences, statement
        )

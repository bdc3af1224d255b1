"""Timing the user's own statements, as timeit does, beside the same driver calls from C."""

import ast
import linecache
import os
import random
import statistics
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from launchbench_worker import counting, same_calls, sampler, timers, tracebacks
from launchbench_worker.baseline import Baseline, Timer, Unsupported
from launchbench_worker.binding import Loop
from launchbench_worker.measure import pin
from launchbench_worker.protocol import (
    Event,
    Failed,
    Job,
    Ready,
    ReasonCode,
    Sampling,
    Timed,
    TimeStatements,
    Traced,
    decode,
)

_EXECUTIONS = 22
"""For counting calls. numba releases its objects in groups of 11."""
_BATCH = 64
_LONGEST_BATCH = 2e6
"""Nanoseconds."""
_SAMPLING = Sampling(5, 2000, 0)
_LAST_KERNEL = 50e3
"""Nanoseconds. The last kernel of a GPU that has kept up ends sooner."""


def _parsed(source: str, name: str) -> ast.Module:
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    return ast.parse(source, name)


def _loop(source: str, name: str, namespace: dict[str, Any]) -> Loop:
    """Its names are the set-up's, so `y += x` works as it does in timeit."""
    statement = _parsed(source, name)
    names = ", ".join(each for each in compile(statement, name, "exec").co_names if each.isidentifier())
    declared = f"global {names}" if names else "pass"
    module: Any = ast.parse(f"def _loop_(_batch_):\n {declared}\n for _entry_ in _batch_: pass")
    module.body[0].body[1].body = statement.body or module.body[0].body[1].body
    made: dict[str, Loop] = {}
    exec(compile(module, name, "exec"), namespace, made)
    return made["_loop_"]


def _trace(loop: Loop, tally: counting.Tally, baseline: same_calls.SameCalls) -> Traced:
    begun = time.monotonic()
    loop([None])
    executions = _EXECUTIONS if time.monotonic() - begun < 0.01 else 2
    # A library may work in another way for its first few calls, as a replayed kernel does.
    loop([None] * executions)
    baseline.drain()
    with sampler.no_collection():
        tally()
        loop([None] * executions)
        calls = {name: round(number / executions, 2) for name, number in sorted((+tally().calls).items())}
        loop([None])
        launches = tally().launches
    baseline.drain()
    if obstacle := same_calls.obstacle(calls, launches):
        return Traced(calls, None, obstacle)
    spelt = same_calls.spelt(calls, launches, same_calls.Driver())
    return Traced(calls, spelt, None if spelt else "the sizes of its kernel's parameters could not be read")


def _trace_all(loops: list[Loop], job: Job, baseline: Baseline) -> Iterator[Traced]:
    try:
        tally = counting.start_tally(baseline, null_driver=job.null_driver)
    except Unsupported as reason:
        yield from (Traced(None, None, str(reason)) for _ in loops)
        return
    yield from (_trace(loop, tally, same_calls.SameCalls(baseline)) for loop in loops)


class _Statement:
    def __init__(self, loop: Loop, calls: list[str] | None, baseline: same_calls.SameCalls) -> None:
        self._loop, self._baseline, self._drains = loop, baseline, list[int]()
        self._idle_drains: list[int] = []
        self._table = baseline.prepare(calls) if calls else None
        once = min(self._time(loop, 1) + self._drains.pop() for _ in range(3))
        self._count = int(
            max(min(_BATCH, _LONGEST_BATCH / max(once, 1), same_calls.most_executions(calls or [])), 1)
        )

    def _time(self, loop: Loop, count: int) -> int:
        batch, clock = [None] * count, time.monotonic_ns
        loop(batch[: count // 16])
        start = clock()
        loop(batch)
        end = clock()
        self._baseline.drain()
        (self._drains if loop is self._loop else self._idle_drains).append(clock() - end)
        return end - start

    def _time_baseline(self) -> int:
        assert self._table
        self._baseline.time(self._table, self._count // 16)
        elapsed = self._baseline.time(self._table, self._count) - self._baseline.time(self._table, 0)
        self._baseline.drain()
        return elapsed

    def timers(self, name: str) -> dict[str, Timer]:
        found: dict[str, Timer] = {
            name: lambda: (self._time(self._loop, self._count), ()),
            f"{name} loop": lambda: (self._time(timers.empty_loop, self._count), ()),
        }
        return found | ({f"{name} baseline": lambda: (self._time_baseline(), ())} if self._table else {})

    def timed(self, name: str, samples: sampler.Samples) -> Timed:
        own = [
            (whole - loop) / self._count
            for whole, loop in zip(samples[name], samples[f"{name} loop"], strict=True)
        ]
        # A GPU that keeps up has only the last kernel left when the host is done.
        left = statistics.median(self._drains) - statistics.median(self._idle_drains)
        behind = left > statistics.median(samples[name]) / 2 + _LAST_KERNEL
        if not self._table:
            return Timed(statistics.median(own), None, None, behind)
        beside = [each / self._count for each in samples[f"{name} baseline"]]
        overhead = statistics.median(one - other for one, other in zip(own, beside, strict=True))
        return Timed(statistics.median(own), overhead, statistics.median(beside), behind)


def _time_all(loops: list[Loop], command: TimeStatements, baseline: Baseline) -> Iterator[Timed]:
    shared = same_calls.SameCalls(baseline)
    pin(command.core)
    statements = {
        str(at): _Statement(loop, calls, shared)
        for at, (loop, calls) in enumerate(zip(loops, command.same_calls, strict=True))
    }
    every = {key: timer for name, each in statements.items() for key, timer in each.timers(name).items()}
    deadline = time.monotonic() + command.seconds
    samples, _ = sampler.sample(
        every, _SAMPLING, deadline, random.Random(command.seed), lambda _samples: False
    )
    yield from (each.timed(name, samples) for name, each in statements.items())


def serve(job: Job, commands: Iterable[bytes]) -> Iterator[Event]:
    """The user's code runs first, so that nothing of launchbench's has touched CUDA before it."""
    sys.path.insert(0, os.curdir)
    namespace: dict[str, Any] = {"__name__": "__main__"}
    try:
        exec(compile(_parsed(job.setup, "<setup>"), "<setup>", "exec"), namespace)
        loops = [_loop(each, f"<statement {at}>", namespace) for at, each in enumerate(job.statements, 1)]
        for loop in loops:
            loop([None])
        baseline = Baseline.of(job)
        yield Ready({})
        command = decode(next(iter(commands)))
        if isinstance(command, TimeStatements):
            yield from _time_all(loops, command, baseline)
        else:
            yield from _trace_all(loops, job, baseline)
    except (Exception, SystemExit) as error:
        yield Failed(ReasonCode.FAILED, tracebacks.with_frames(error))

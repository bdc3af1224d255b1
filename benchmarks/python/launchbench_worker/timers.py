"""Timing a Python loop exactly as timing.cpp times a native one: warm, time, drain."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from time import monotonic_ns

from launchbench_worker.baseline import Baseline, Timer
from launchbench_worker.binding import Batch, Loop, Operation
from launchbench_worker.catalogue import Timing


def make_batch(operation: Operation, count: int) -> Batch:
    return list(islice(cycle(operation.sets), count))


def empty_loop(batch: Batch) -> None:
    for _ in batch:
        pass


def then(first: Operation, times: int, second: Operation) -> Operation:
    """Return the operation that does `first` so many times, and `second` once."""
    one, other = first.loop, second.loop
    many, single = make_batch(first, times), make_batch(second, 1)

    def loop(batch: Batch) -> None:
        for _ in batch:
            one(many)
            other(single)

    return Operation(loop, keep=(first, second), argument=first.argument, note=first.note)


def batch_timer(operation: Operation, count: int, drain: Callable[[], None]) -> Timer:
    warm, batch = make_batch(operation, count // 16), make_batch(operation, count)

    def timer() -> tuple[int, Sequence[int]]:
        # Read here, so that the timer keeps the whole operation alive.
        loop, clock = operation.loop, monotonic_ns
        if warm:
            loop(warm)
        start = clock()
        loop(batch)
        elapsed = clock() - start
        if operation.finish:
            operation.finish()
        drain()
        return elapsed, ()

    return timer


def fastest(spellings: Sequence[Operation], drain: Callable[[], None]) -> Operation:
    """Offer several ways to write one operation, so that a peer is timed at its best.

    A case's method must return the result as it is: the choice is made afterwards, and a count of
    instructions takes the first.
    """
    return replace(spellings[0], choose=partial(_race, spellings, drain))


def _race(spellings: Sequence[Operation], drain: Callable[[], None]) -> Operation:
    timers = dict(enumerate(batch_timer(operation, 8, drain) for operation in spellings))
    best = {index: timer()[0] for index, timer in timers.items()}
    for trial in range(7):
        best = {index: min(time, timers[index]()[0]) for index, time in best.items()}
        if trial:
            best = {index: time for index, time in best.items() if time < 2 * min(best.values())}
    return spellings[min(best, key=best.__getitem__)]


def _time_calls(loop: Loop, entries: Sequence[Batch], timing: Timing, baseline: Baseline) -> list[int]:
    clock, finish = monotonic_ns, baseline.wait_for_signal if timing == "signal" else monotonic_ns
    settle = {"idle": baseline.drain, "signal": baseline.reset_signal}.get(timing)
    calls = []
    for entry in entries:
        if settle:
            settle()
        start = clock()
        loop(entry)
        end = finish()
        if end < 0:
            baseline.check(end)
        calls.append(end - start)
    return calls


def calls_timer(operation: Operation, count: int, timing: Timing, baseline: Baseline) -> Timer:
    entries = [[entry] for entry in make_batch(operation, count)]
    warm, whole = entries[: (count + 15) // 16], make_batch(operation, count)

    def timer() -> tuple[int, Sequence[int]]:
        _time_calls(operation.loop, warm, timing, baseline)
        calls = _time_calls(operation.loop, entries, timing, baseline)
        baseline.drain()
        if timing != "sustained":
            return sum(calls), calls
        start = monotonic_ns()
        operation.loop(whole)
        baseline.drain()
        return monotonic_ns() - start, calls

    return timer


def threads_timer(operations: Sequence[Operation], count: int, baseline: Baseline) -> Timer:
    """From when the first thread starts until the last one's stream is empty."""
    share = count // len(operations)
    batches = [(make_batch(each, share // 16), make_batch(each, share)) for each in operations]

    def work(thread: int, ready: threading.Barrier) -> tuple[int, int]:
        loop, (warm, batch) = operations[thread].loop, batches[thread]
        try:
            baseline.enter_thread(thread)
            loop(warm)
            baseline.drain(thread)
        finally:
            ready.wait()
        start = monotonic_ns()
        loop(batch)
        baseline.drain(thread)
        return start, monotonic_ns()

    def timer() -> tuple[int, Sequence[int]]:
        ready = threading.Barrier(len(operations))
        with ThreadPoolExecutor(len(operations)) as pool:
            spans = [pool.submit(work, thread, ready) for thread in range(len(operations))]
        starts, ends = zip(*(span.result() for span in spans), strict=True)
        return max(ends) - min(starts), ()

    return timer

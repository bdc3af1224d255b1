"""The paired sampler: every path of a case, in shuffled order, round after round."""

import gc
import math
import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle, islice

from launchbench_worker.baseline import Timer
from launchbench_worker.binding import Batch, Operation
from launchbench_worker.protocol import Sampling

# Unrecorded. They also let the interpreter specialize the loops.
WARM_UP_ROUNDS = 3
_CHECK_EVERY = 20

Samples = dict[str, list[int]]


def make_batch(operation: Operation, count: int) -> Batch:
    return list(islice(cycle(operation.sets), count))


def python_timer(operation: Operation, count: int, drain: Callable[[], None]) -> Timer:
    """Time a Python loop exactly as the baseline times a native one: warm, time, drain."""
    warm, batch = make_batch(operation, count // 16), make_batch(operation, count)

    def timer() -> int:
        # Read here, so that the timer keeps the whole operation alive.
        loop, clock = operation.loop, time.perf_counter_ns
        loop(warm)
        start = clock()
        loop(batch)
        elapsed = clock() - start
        drain()
        return elapsed

    return timer


def fastest(spellings: Sequence[Operation], drain: Callable[[], None]) -> Operation:
    """Choose among ways to write one operation, so that a peer is timed at its best."""
    timers = [python_timer(operation, 16, drain) for operation in spellings]
    trials = [[timer() for timer in timers] for _ in range(7)]
    best = [min(times) for times in zip(*trials, strict=True)]
    return spellings[best.index(min(best))]


def empty_loop(batch: Batch) -> None:
    for _ in batch:
        pass


def is_precise(times: Sequence[int], baseline: Sequence[int], batch: int) -> bool:
    """Whether the median difference is known to 2% of itself, 0.25% of the baseline, or 0.1 ns.

    This only spends rounds where they are needed. The published intervals come from the processes.
    """
    low, middle, high = statistics.quantiles([a - b for a, b in zip(times, baseline, strict=True)])
    standard_error = 0.93 * (high - low) / math.sqrt(len(times))  # of a median, for normal noise
    return standard_error <= max(0.02 * abs(middle), 0.0025 * statistics.median(baseline), 0.1 * batch)


def sample(
    timers: Mapping[str, Timer],
    sampling: Sampling,
    shuffler: random.Random,
    enough: Callable[[Samples], bool],
) -> Samples:
    samples: Samples = {name: [] for name in timers}
    order = list(timers)
    deadline = time.monotonic() + sampling.seconds
    gc.disable()
    try:
        for done in range(-WARM_UP_ROUNDS, sampling.most_rounds):
            if done >= sampling.least_rounds and (
                time.monotonic() > deadline or (done % _CHECK_EVERY == 0 and enough(samples))
            ):
                break
            shuffler.shuffle(order)
            for name in order:
                elapsed = timers[name]()
                if done >= 0:
                    samples[name].append(elapsed)
    finally:
        gc.enable()
    return samples

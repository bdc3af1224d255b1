"""The paired sampler: every path of a case, in shuffled order, round after round."""

import gc
import random
import time
from collections.abc import Callable, Mapping
from itertools import cycle, islice

from launchbench_worker.baseline import Timer
from launchbench_worker.binding import Batch, Operation
from launchbench_worker.protocol import Sampling

# Unrecorded. They also let the interpreter specialize the loops.
WARM_UP_ROUNDS = 3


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


def empty_loop(batch: Batch) -> None:
    for _ in batch:
        pass


def sample(timers: Mapping[str, Timer], sampling: Sampling, shuffler: random.Random) -> dict[str, list[int]]:
    samples: dict[str, list[int]] = {name: [] for name in timers}
    order = list(timers)
    deadline = time.monotonic() + sampling.seconds
    gc.disable()
    try:
        for done in range(-WARM_UP_ROUNDS, sampling.most_rounds):
            if done >= sampling.least_rounds and time.monotonic() > deadline:
                break
            shuffler.shuffle(order)
            for name in order:
                samples[name].append(timers[name]())
    finally:
        gc.enable()
    return {name: times[WARM_UP_ROUNDS:] for name, times in samples.items()}

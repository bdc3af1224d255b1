"""The paired sampler: every path of a case, in shuffled order, round after round."""

import gc
import math
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from launchbench_worker.baseline import Timer
from launchbench_worker.protocol import Sampling, tolerance

# Unrecorded. They also let the interpreter specialize the loops. Slow rounds need fewer.
WARM_UP_ROUNDS = 3
_WARM_UP_SECONDS = 0.002
_SLOW_ROUND_SECONDS = 0.02
"""So long a round is its own warm-up, and few of them will do."""
_CHECK_EVERY = 20

Samples = dict[str, list[int]]


def is_precise(times: Sequence[float], baseline: Sequence[float], precision: float) -> bool:
    """Whether more rounds would do little for the interval. The times are of one operation.

    This only spends rounds where they are needed. The published intervals come from the processes.
    """
    low, middle, high = statistics.quantiles([a - b for a, b in zip(times, baseline, strict=True)])
    standard_error = 0.93 * (high - low) / math.sqrt(len(times))  # of a median, for normal noise
    return standard_error <= tolerance(precision, middle, statistics.median(baseline)) / 2


def histogram(calls: Iterable[int]) -> list[list[int]]:
    """Count the times, rounded to three digits."""
    counts: Counter[int] = Counter()
    for value, count in Counter(calls).items():
        counts[round(value, 3 - len(str(value)))] += count
    return [list(pair) for pair in sorted(counts.items())]


@contextmanager
def no_collection() -> Iterator[None]:
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def sample(
    timers: Mapping[str, Timer],
    sampling: Sampling,
    deadline: float,
    shuffler: random.Random,
    enough: Callable[[Samples], bool],
    singly: Iterable[str] = (),
) -> tuple[Samples, Samples]:
    """Return the time of each round by timer, and the time of each call of the timers in `singly`."""
    samples: Samples = {name: [] for name in timers}
    calls: Samples = {name: [] for name in singly}
    order = list(timers)

    def take_round() -> None:
        shuffler.shuffle(order)
        for name in order:
            elapsed, each = timers[name]()
            samples[name].append(elapsed)
            if name in calls:
                calls[name] += each

    least, begun = sampling.least_rounds, time.monotonic()
    with no_collection():
        take_round()
        if time.monotonic() - begun > _SLOW_ROUND_SECONDS:
            least = least if calls else 1 + least // 4
        else:
            for _ in range(WARM_UP_ROUNDS - 1):
                if time.monotonic() - begun < _WARM_UP_SECONDS:
                    take_round()
            for times in (*samples.values(), *calls.values()):
                times.clear()
        for done in range(len(samples[order[0]]), sampling.most_rounds):
            if done >= least and (
                time.monotonic() > deadline or (done % _CHECK_EVERY == 0 and enough(samples))
            ):
                break
            take_round()
    return samples, calls

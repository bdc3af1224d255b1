# The headers in harness/stats/include describe these.

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Verdict: TypeAlias = Literal["slower", "faster", "same", "inconclusive"]

def median(values: Sequence[float], /) -> float: ...
def mean_interval(values: Sequence[float], /) -> tuple[float, float, float]: ...
def without_stalls(values: Sequence[float], /) -> list[float]: ...
def student_t(confidence: float, degrees: float, /) -> float: ...

# Return the standard error of the mean or the median, and its degrees of freedom.
def spread(values: Sequence[float], of_mean: bool, /) -> tuple[float, float]: ...

class Kind:
    def __init__(self, offset: float, exact: bool) -> None: ...

class Threshold:
    def __init__(self, relative: float, absolute: float) -> None: ...
    def at(self, level: float, /) -> float: ...

def reading_of(
    values: Sequence[float], own: Sequence[float], other: Sequence[float], driver: float, /
) -> list[float]: ...

class Recheck:
    def __init__(self, run: int, reading: Sequence[float], weight: float, /) -> None: ...

class Trend:
    def __init__(self, readings: ArrayLike, kind: Kind, rechecks: Sequence[Recheck], /) -> None: ...

class Judgement:
    verdict: _Verdict
    basis: Literal["history", "nothing", "recheck", "two_modes", "speed"]
    before: float
    after: float
    low: float
    high: float
    good: int
    onset: int
    settled: int

class Habits: ...

class Model:
    # Return each level's begin, end and value, whether the step to it is worth listing, and whether
    # that came gradually.
    def levels(self) -> list[tuple[int, int, float, bool, bool]]: ...
    # Return a row for each run: its value at the reference speed, and half the width of its interval.
    def points(self) -> NDArray[np.float64]: ...
    def factor(self, own: float, skew: float, /) -> float: ...
    def habits(self, with_yardstick: bool, /) -> Habits | None: ...
    def judge(self, first: int, /) -> Judgement: ...

def model_together(
    trends: Sequence[Trend], thresholds: Sequence[Threshold], gated: int, /
) -> list[Model]: ...

class Side:
    def __init__(self, reading: Sequence[float], degrees: float, count: int, noise: float, /) -> None: ...

class Pair:
    def __init__(
        self,
        before: Side,
        after: Side,
        kind: Kind,
        threshold: Threshold,
        habits: Habits | None,
        of_driver: float,
        /,
    ) -> None: ...

# Return each pair's verdict, first value, change, and half the width of its interval.
def compare(pairs: Sequence[Pair], risk: float, /) -> list[tuple[_Verdict, float, float, float | None]]: ...

class Interleaved:
    def __init__(self, differences: Sequence[float], threshold: float, /) -> None: ...

def compare_interleaved(
    rows: Sequence[Interleaved], risk: float, /
) -> list[tuple[_Verdict, float, float | None]]: ...

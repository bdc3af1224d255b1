"""What one run says of one series, in the form that the statistics take."""

import math
from functools import lru_cache
from typing import NamedTuple

from launchbench import _stats
from launchbench.core.runs import Estimate, Row, Run
from launchbench_worker.protocol import YARDSTICK_VERSION

_critical_t = lru_cache(256)(_stats.student_t)


class Reading(NamedTuple):
    """harness/stats/include/launchbench/speed.hpp describes the fields."""

    value: float
    error: float
    driver: float
    slowness: float = math.nan
    skew: float = math.nan
    own_by_own: float = 0
    own_by_skew: float = 0
    skew_by_skew: float = 0
    own_moment: float = 0
    skew_moment: float = 0


_NO_YARDSTICK = Reading(0, 0, 0)[3:]


def _overhead(row: Row) -> Estimate | None:
    """A replayed launch saves so much of the driver's time that a change in the binding would hide in it."""
    return row.overhead and (row.overhead_over_replay or row.overhead)


def measurement(row: Row) -> tuple[float, float, float, float]:
    """Return a row's overhead, or else its median, as tables show it.

    Then come half the width of its 95% interval, its standard error and the degrees of freedom. For a lone
    value those are NaN, zero and zero.
    """
    if overhead := _overhead(row):
        if len(row.overheads) == 1 and overhead.low == overhead.high:
            return overhead.value, math.nan, 0, 0
        margin = (overhead.high - overhead.low) / 2
        degrees: float = max(len(row.overheads), row.processes, 2) - 1
        return overhead.value, margin, abs(margin) / _critical_t(0.95, degrees), degrees
    if len(row.values) < 2:
        return row.median or 0, math.nan, 0, 0
    error, degrees = _stats.spread(row.values, False)
    return row.median or 0, error * _critical_t(0.95, degrees), error, degrees


def per_process(row: Row) -> list[float]:
    """Return what the row's overhead, or else its median, sums up."""
    return (row.overheads_over_replay or row.overheads) if row.overhead else row.values


def driver_time(row: Row) -> float:
    """Return what the row's overhead adds to, or zero if it has none."""
    if row.overhead and (over_replay := row.overhead_over_replay):
        return max((row.driver_time or 0) + row.overhead.value - over_replay.value, 0)
    return max(row.driver_time or 0, 0) if row.overhead else 0


def has_yardstick(row: Row, run: Run) -> bool:
    if run.yardstick_version != YARDSTICK_VERSION:
        return False
    count = len(per_process(row))
    complete = len(row.yardsticks) == len(row.other_yardsticks) == count > 1
    return complete and min(row.yardsticks + row.other_yardsticks) > 0


def figures(row: Row, run: Run) -> tuple[float, ...]:
    """Return the value and the margin that tables show, and then the fields of the reading.

    Indexing a store calls this for every row, and a plain tuple is several times quicker to make.
    """
    value, margin, error, _ = measurement(row)
    driver = driver_time(row)
    if row.yardsticks and has_yardstick(row, run):
        return (
            value,
            margin,
            *_stats.reading_of(per_process(row), row.yardsticks, row.other_yardsticks, driver),
        )
    return (value, margin, value, error, driver, *_NO_YARDSTICK)


def reading(row: Row, run: Run) -> Reading:
    return Reading(*figures(row, run)[2:])

"""Every Comparison is built here, whichever statistic gave its verdict."""

from dataclasses import replace

from launchbench import _stats
from launchbench.core.series_keys import SeriesKey
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Comparison, Reason, Verdict, ratio
from launchbench.gate.series import Series

Interval = tuple[float, float] | tuple[None, None]

_HIDDEN_SHARE, _HIDDEN_THRESHOLDS = 0.5, 5
"""A series is not `same` while its interval could hide a rise past both of these. One run seldom rules out a
single threshold, which the following runs do together."""

_BACK = 0.25
"""Of a rise. A run that shows less of it suggests a fix."""

_BEYOND = 0.25
"""Of a rise. A run that lies so much further, and past the threshold, suggests a second one."""

_REASONS = {
    ("inconclusive", "history"): Reason.UNCONFIRMED,
    ("inconclusive", "recheck"): Reason.RECHECK_UNCLEAR,
    ("inconclusive", "two_modes"): Reason.ALTERNATING,
    ("inconclusive", "speed"): Reason.MACHINE_CHANGED,
    ("slower", "recheck"): Reason.RECHECK_CONFIRMED,
    ("same", "recheck"): Reason.SPIKE,
    ("same", "nothing"): Reason.ACCEPTED,
}


def around(delta: float, margin: float | None) -> Interval:
    return (None, None) if margin is None else (delta - margin, delta + margin)


def build(
    key: SeriesKey,
    config: Config,
    verdict: Verdict,
    levels: tuple[float | None, float | None] = (None, None),
    delta: float | None = None,
    interval: Interval = (None, None),
    driver_time: float = 0,
) -> Comparison:
    """`levels` are before and after. Ratios are of the whole call, so an overhead needs its `driver_time`."""
    limits, (before, after), (low, high) = config.limits(key), levels, interval
    each = Comparison(*key.name, key.unit, key.paired, verdict, limits.gated, before, after, delta, low, high)
    if before is None:
        return each
    threshold = limits.threshold.at(before)
    ratios = [None if end is None else ratio(driver_time + before, end) for end in (delta, low, high)]
    return replace(each, ratio=ratios[0], low=ratios[1], high=ratios[2], threshold=threshold)


def with_newest_run(each: Comparison, model: _stats.Model) -> Comparison:
    """Say so where the newest run has come back or gone further, which the two levels alone would hide."""
    if each.before is None or each.after is None or each.threshold is None or each.metric != "time":
        return each
    if each.verdict == "slower" and each.reason_code in (None, Reason.RECHECK_CONFIRMED):
        (newest, margin), rise = model.points()[-1], each.after - each.before
        if newest < each.before + _BACK * rise:
            return each.because(Reason.MAY_BE_FIXED)
        is_beyond = newest - each.after > max(_BEYOND * rise, each.threshold, margin)
        return each.because(Reason.SLOWER_STILL) if is_beyond else each
    if each.verdict == "same" and not each.reason_code and (each.delta_high or 0) < -each.threshold:
        was_there = model.points()[:-1, 0].min() <= each.after + each.threshold
        return each.because(Reason.RECOVERED) if was_there else each
    return each


def of_judgement(series: Series, found: _stats.Judgement, config: Config) -> Comparison:
    levels, interval, delta = (found.before, found.after), (found.low, found.high), found.after - found.before
    each = build(series.key, config, found.verdict, levels, delta, interval, series.offset)
    if found.verdict != "same":
        each = replace(each, onset=series.onset(found.onset, found.good), settled=series.onset(found.settled))
    elif found.before and found.high > max(
        abs(found.before) * _HIDDEN_SHARE, _HIDDEN_THRESHOLDS * (each.threshold or 0)
    ):
        return replace(each, verdict="inconclusive").because(Reason.TOO_NOISY)
    return each.because(_REASONS.get((found.verdict, found.basis)))

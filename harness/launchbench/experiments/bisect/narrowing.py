"""Which commit to try next, and what a comparison says of it. Nothing here builds or stores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from launchbench.core import verdict_text
from launchbench.core.runs import DriverKind
from launchbench.core.verdicts import Comparison, Report
from launchbench.experiments.until_sure import until_sure
from launchbench.support import privacy
from launchbench.support.errors import BuildError, MeasureError

EFFORTS = (1, 2, 4)
"""The rounds of each try while the answer is unsure, over those of the first."""
LAST_EFFORT = 12
"""Of one more try, where the whole search hangs on the answer."""
_MOST_RETRIED = 2
"""With more unsure commits left, that try would cost much and seldom settle them all."""
LEAST_SHARE = 1 / 3
"""Of the whole difference. A commit that surely makes less is not blamed for it."""

CommitVerdict = Literal["good", "bad", "unsure", "skipped"]


@dataclass(frozen=True)
class TriedCommit:
    commit: str
    verdict: CommitVerdict
    note: str


@dataclass(frozen=True)
class Finding:
    good: str
    bad: str
    difference: Comparison
    """Of the row that is followed, between `good` and `bad`."""
    null_driver: bool = False
    steps: list[TriedCommit] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    """The change is in one of these. There are several where commits could not be judged."""
    step: Comparison | None = None
    """Between the last good commit and the first bad one."""

    @property
    def share(self) -> float:
        """The most of `difference` that `step` may make. Zero unless it is shown to go the same way."""
        if self.step is None or self.step.verdict != self.difference.verdict:
            return 0
        return min(map(max, _intervals(self.step, self.difference)), default=1)

    @property
    def largest_share(self) -> float:
        """As `share`, but allowing for any change of the machine's speed, and for `difference`'s noise."""
        whole = self.difference
        if self.step is None or not self.share or whole.delta_low is None or whole.delta_high is None:
            return self.share
        least = min(abs(whole.delta_low), abs(whole.delta_high)) / abs(whole.delta_ns or 1)
        return max(map(max, _intervals(self.step, whole)), default=1) / (least or 1)

    @property
    def commit(self) -> str | None:
        return self.candidates[0] if self.share >= LEAST_SHARE and len(self.candidates) == 1 else None


Compare = Callable[[str, str, Comparison | None, int], Report]
"""Compares two commits with that effort. Given a row, it reports no other. Raises BuildError."""


def _intervals(found: Comparison, difference: Comparison) -> list[list[float]]:
    """Return the ends of `found`'s interval as parts of `difference`.

    Both in nanoseconds and as a ratio, since the machine's speed may have changed meanwhile.
    """
    if found.delta_low is None or found.delta_high is None:
        return []
    intervals = [[end / (difference.delta_ns or 1) for end in (found.delta_low, found.delta_high)]]
    if found.low and found.high and difference.ratio and difference.ratio != 1:
        intervals.append([(end - 1) / (difference.ratio - 1) for end in (found.low, found.high)])
    return intervals


def classify(found: Comparison, difference: Comparison) -> CommitVerdict:
    """A commit is bad if it lies beyond half of the way from good to bad."""
    if not (shares := [end for interval in _intervals(found, difference) for end in interval]):
        return "unsure"
    return "bad" if min(shares) > 0.5 else "good" if max(shares) < 0.5 else "unsure"


def _has_least_share(found: Comparison, difference: Comparison) -> bool:
    intervals = _intervals(found, difference)
    one_shows_it = any(min(ends) >= LEAST_SHARE for ends in intervals)
    all_allow_it = all(max(ends) >= LEAST_SHARE for ends in intervals)
    return one_shows_it and all_allow_it


def _followable(report: Report) -> list[Comparison]:
    return [each for each in report.comparisons if each.gated] or report.comparisons


def in_words(each: Comparison) -> str:
    return f"{verdict_text.levels(each)} ({verdict_text.effect(each)})"


def _why_not(report: Report) -> str:
    return next(iter([*(each.reason for each in report.missing), *report.warnings[-2:]]), "it has no value")


def _changed(report: Report) -> list[Comparison]:
    return [each for each in _followable(report) if each.verdict in ("slower", "faster")]


def _repeat(at: Callable[[int], Report], unsure: Callable[[Report], bool], efforts: Sequence[int]) -> Report:
    return until_sure(at(efforts[0]), unsure, lambda _, effort: at(effort), efforts[1:])


def _whether_they_differ(before: str, after: str, row: Comparison | None, compare: Compare) -> Report:
    def unsure(report: Report) -> bool:
        return not _changed(report) and any(each.verdict == "inconclusive" for each in _followable(report))

    report = _repeat(partial(compare, before, after, row), unsure, EFFORTS)
    leans = unsure(report) and any(each.lean for each in _followable(report))
    return compare(before, after, row, LAST_EFFORT) if leans else report


def confirm(good: str, bad: str, compare: Compare) -> Finding:
    """Follow the row that changed most, a slower one before a faster."""
    report = _whether_they_differ(good, bad, None, compare)
    if changed := _changed(report):
        return Finding(good, bad, changed[0], report.track.testbed.driver_kind == DriverKind.NULL)
    if not (rows := _followable(report)):
        raise MeasureError(f"the case could not be measured at both commits: {_why_not(report)}")
    row = rows[0]
    advice = ". More --processes may show one" if row.verdict != "same" and row.metric == "time" else ""
    raise MeasureError(
        f"there is no measurable difference between {good[:10]} and {bad[:10]} to look for: "
        f"{verdict_text.name(row)}, {in_words(row)}{advice}"
    )


def _try(finding: Finding, commit: str, compare: Compare, efforts: Sequence[int]) -> TriedCommit:
    def measure(effort: int) -> Report:
        report = compare(finding.good, commit, finding.difference, effort)
        if (report.track.testbed.driver_kind == DriverKind.NULL) != finding.null_driver:
            raise MeasureError("this search began on another driver: give --driver, or --restart")
        return report

    def unsure(report: Report) -> bool:
        return any(classify(row, finding.difference) == "unsure" for row in report.comparisons)

    try:
        report = _repeat(measure, unsure, efforts)
    except BuildError as error:
        return TriedCommit(commit, "skipped", privacy.scrub(str(error).partition("\n")[0]))
    if not report.comparisons:
        return TriedCommit(commit, "skipped", _why_not(report))
    (row,) = report.comparisons
    # Between two equal steps every commit lies half way, and no effort would settle any of them.
    half_way = unsure(report) and _has_least_share(row, finding.difference)
    return TriedCommit(commit, "bad" if half_way else classify(row, finding.difference), in_words(row))


def _bounds(commits: Sequence[str], steps: Sequence[TriedCommit]) -> tuple[int, int]:
    """Return the places of the last good commit and the first bad one. Before the first is -1."""
    places = {step.verdict: commits.index(step.commit) for step in steps}
    return places.get("good", -1), places.get("bad", len(commits) - 1)


def narrow(
    finding: Finding, commits: Sequence[str], compare: Compare, save: Callable[[Finding], None]
) -> Finding:
    """`commits` run from the one after the good to the bad."""
    retried: set[int] = set()
    while True:
        low, high = _bounds(commits, finding.steps)
        verdicts = {step.commit: step.verdict for step in finding.steps}
        left = {at: verdicts.get(commits[at]) for at in range(low + 1, high) if at not in retried}
        untried, unsure = ([at for at in left if left[at] == verdict] for verdict in (None, "unsure"))
        if not untried and not 0 < len(unsure) <= _MOST_RETRIED:
            break
        middle = min(untried or unsure, key=lambda at: abs(2 * at - low - high))
        if not untried:
            retried.add(middle)
        judged = _try(finding, commits[middle], compare, EFFORTS if untried else [LAST_EFFORT])
        others = [each for each in finding.steps if each.commit != judged.commit]
        finding = replace(finding, steps=[*others, judged])
        save(finding)
    # One wrong turn, or a change spread over many commits, would otherwise blame an innocent one.
    last_good = commits[low] if low >= 0 else finding.good
    rows = _whether_they_differ(last_good, commits[high], finding.difference, compare).comparisons
    return replace(finding, candidates=list(commits[low + 1 : high + 1]), step=rows[0] if rows else None)

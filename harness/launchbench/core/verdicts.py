"""What compare, changes and check conclude. The field names are the keys of --json."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal, Self

from launchbench.core.series_keys import Cause, Track
from launchbench.core.units import RECIPROCAL

Verdict = Literal["slower", "faster", "same", "inconclusive"]
"""`slower` means worse, whatever the unit."""
SeriesName = tuple[str, str, str]
"""The case, the path and the metric."""


class Reason(StrEnum):
    """Why a comparison has its verdict: a code to decide on, and a sentence that is only shown."""

    sentence: str

    def __new__(cls, code: str, sentence: str) -> Self:
        member = str.__new__(cls, code)
        member._value_, member.sentence = code, sentence
        return member

    NO_HISTORY = "no_history", "no earlier run of the main branch has it"
    UNCONFIRMED = "unconfirmed", "not yet confirmed: the next run decides"
    ALTERNATING = "alternating", "it has been at this level before, and came back"
    MACHINE_CHANGED = "machine_changed", "the machine's speed changed too, so the code may not be the cause"
    REPLACED = "replaced", "against the history that this one replaces"
    OTHER_TESTBED = (
        "other_testbed",
        "slower across a change of testbed: accept it, unless the code is to blame",
    )
    NO_DIRECTION = (
        "no_direction",
        "not judged: say with `better` in a [[threshold]] whether more {unit} is better",
    )
    ACCEPTED = "accepted", "accepted"
    RECHECK_CONFIRMED = "recheck_confirmed", "confirmed by measuring again"
    RECHECK_UNCLEAR = "recheck_unclear", "measured again with no clear answer: the next run decides"
    SPIKE = "spike", "a spike: it was gone when measured again"
    MAY_BE_FIXED = "may_be_fixed", "the newest run is back near the old level: one more measurement decides"
    SLOWER_STILL = "slower_still", "the newest run is slower still"
    MOVED_AGAIN = "moved_again", "it has moved again, and the largest rise that stands is of {largest}"
    RECOVERED = "recovered", "it is back at an earlier level"
    TOO_NOISY = "too_noisy", "too noisy to tell"
    NOISE_UNKNOWN = "noise_unknown", "one value on each side, so the noise is unknown"
    FAR_APART = "far_apart", "one value on each side, but too far apart for noise"
    NO_DIFFERENCE = "no_difference", "no measurable difference"
    TOO_UNCERTAIN = "too_uncertain", "too small or too uncertain to call"
    SAME_COMMIT = "same_commit", "not the code (the commit is the same), but {blamed}"
    AB_EARLIER = "ab_earlier", "slower in an earlier A/B"
    AB_CONFIRMED = "ab_confirmed", "confirmed by A/B against {good}"
    AB_CLEARED = "ab_cleared", "not the code (A/B against {good} does not show it), but {blamed}"
    AB_UNCLEAR = "ab_unclear", "A/B against {good} gave no clear answer"
    AB_UNDER_THRESHOLD = "ab_under_threshold", "A/B against {good} finds it under the threshold"


@dataclass(frozen=True)
class OfSeries:
    case: str
    path: str
    metric: str

    @property
    def name(self) -> SeriesName:
        return self.case, self.path, self.metric


@dataclass(frozen=True)
class Onset:
    """The two runs between which a series moved."""

    run: str
    date: str
    commit: str | None
    """These three are of the first run at the new level."""
    previous_run: str
    previous_commit: str | None
    """From check, these two are of the last run that was surely at the old level."""
    causes: list[Cause]

    @property
    def is_edited(self) -> bool:
        """Whether the first run at the new level had uncommitted changes."""
        return any(each.is_of_edits and each.after for each in self.causes)


@dataclass(frozen=True)
class Level:
    """A stretch of a series that holds no step."""

    first: int
    last: int
    """Indices of the track's runs, both included."""
    value: float


@dataclass(frozen=True)
class Step(OfSeries):
    unit: str
    position: int
    """The index among the track's runs of the first at the new level."""
    before: float
    after: float
    delta: float
    """`after` less `before`. All three are at the machine's reference speed."""
    ratio: float | None
    worse: bool
    matters: bool
    """Whether it passes the series' threshold."""
    accepted: bool
    onset: Onset
    paired: bool = False
    """Whether `before` and `after` are overheads."""
    relative: float | None = None
    """`delta` as a share of `before`. It is worked out, not given."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "relative", relative(self.delta, self.before, self.paired))

    def as_measured(self) -> Self:
        """As for a Comparison."""
        if not self.unit.startswith(RECIPROCAL):
            return self
        before, after = (_reciprocal(each) or 0 for each in (self.before, self.after))
        unit = self.unit.removeprefix(RECIPROCAL)
        return replace(self, unit=unit, before=before, after=after, delta=after - before)


@dataclass(frozen=True)
class Fit:
    levels: list[Level]
    steps: list[Step]
    drifts: list[Step] = field(default_factory=list)
    """Changes of level that came gradually, so that no commit can be named."""


@dataclass(frozen=True)
class Comparison(OfSeries):
    unit: str
    paired: bool
    """Whether `before` and `after` are overheads."""
    verdict: Verdict
    gated: bool
    """Whether `slower` fails the command. The driver's own time does not, unless the settings say so."""
    before: float | None = None
    after: float | None = None
    delta_ns: float | None = None
    """`after` less `before`, in `unit`. With yardsticks, all three are at one speed of the machine."""
    delta_low: float | None = None
    delta_high: float | None = None
    ratio: float | None = None
    """Of the driver's time plus the overhead. None where it would divide by zero."""
    low: float | None = None
    high: float | None = None
    """The 95% interval of the ratio. None where there are too few values."""
    threshold: float | None = None
    reason: str | None = None
    reason_code: Reason | None = None
    """Older files have a `reason` without one."""
    onset: Onset | None = None
    """From check: where a slower or suspect series left its level."""
    settled: Onset | None = None
    """Where it came to its present level. That is later than `onset` if it moved more than once."""
    cause: Literal["code", "environment"] | None = None
    """For a run of `nightly`: whether the commits made it slower, where that is known."""
    relative: float | None = None
    """`delta_ns` as a share of `before`. It is worked out, not given."""
    run: str | None = None
    """From check: the run of its newest value."""
    inherited: bool = False
    """Whether `before` is of a track that this one replaces."""
    rises: list[Step] = field(default_factory=list)
    """From check, for a slower series that moved more than once: the rises that stand, largest first."""

    def __post_init__(self) -> None:
        margin = None if self.delta_high is None else self.delta_high - (self.delta_ns or 0)
        doubt = 0 if self.verdict in ("slower", "faster") else margin or 0
        object.__setattr__(self, "relative", relative(self.delta_ns, self.before, self.paired, doubt))

    def as_measured(self) -> Self:
        """Undo the reciprocal by which the gate judges a unit of which more is better."""
        if not self.unit.startswith(RECIPROCAL):
            return self
        before, after = _reciprocal(self.before), _reciprocal(self.after)
        rises = [rise.as_measured() for rise in self.rises]
        each = replace(self, unit=self.unit.removeprefix(RECIPROCAL), before=before, after=after, rises=rises)
        if before is None or after is None or self.delta_ns is None:
            return replace(each, delta_ns=None, delta_low=None, delta_high=None)
        margin = None if self.delta_high is None else (self.delta_high - self.delta_ns) * after**2
        low, high = (None, None) if margin is None else (after - before - margin, after - before + margin)
        threshold = self.threshold and self.threshold * before**2
        return replace(each, delta_ns=after - before, delta_low=low, delta_high=high, threshold=threshold)

    def because(self, reason: Reason | None, **words: str) -> Self:
        """`words` fill the gaps in the reason's sentence."""
        return replace(self, reason=reason.sentence.format(**words), reason_code=reason) if reason else self

    @property
    def fails(self) -> bool:
        return self.gated and self.verdict == "slower"

    @property
    def parts(self) -> list[Self | Step]:
        """The changes that each have a cause of their own, largest first."""
        return [*self.rises] or [self]

    @property
    def needs_a_decision(self) -> bool:
        """Whether no further run could settle it."""
        return self.gated and self.reason_code in (Reason.OTHER_TESTBED, Reason.NO_DIRECTION)

    @property
    def is_watched(self) -> bool:
        """Whether it is gated, or was until an A/B cleared the code."""
        return self.gated or self.cause == "environment"

    @property
    def is_judged(self) -> bool:
        unsure_heir = self.inherited and self.verdict == "inconclusive"
        return self.before is not None and not unsure_heir and self.reason_code != Reason.NO_DIRECTION

    @property
    def may_be_slower(self) -> bool:
        """Whether it has left its level by more than its noise, which is not yet confirmed."""
        misses_zero = (self.delta_low or 0) * (self.delta_high or 0) > 0
        return self.gated and self.verdict == "inconclusive" and self.onset is not None and misses_zero

    @property
    def lean(self) -> int:
        """1 or -1 where it is inconclusive, but its estimate is a rise or a fall past the threshold."""
        delta = self.delta_ns or 0
        if self.verdict != "inconclusive" or not self.threshold or abs(delta) < self.threshold:
            return 0
        return 1 if delta > 0 else -1


@dataclass(frozen=True)
class Missing(OfSeries):
    """A row that used to be measured."""

    status: Literal["error", "vanished"]
    reason: str
    last_run: str


@dataclass(frozen=True)
class BudgetResult(OfSeries):
    unit: str
    value: float
    limit: float
    verdict: Literal["within", "over", "inconclusive"]


@dataclass(frozen=True)
class Mean:
    """The geometric mean of some rows' ratios, with its 95% interval."""

    path: str | None
    """None for all paths."""
    rows: int
    verdict: Verdict
    ratio: float
    low: float
    high: float


@dataclass(frozen=True)
class Coverage:
    """How many of the gated series that check knows are of each kind."""

    judged: int = 0
    new: int = 0
    unjudged: int = 0
    missing: int = 0
    retired: int = 0
    left_out: int = 0


@dataclass(frozen=True)
class Report:
    run: str
    track: Track
    comparisons: list[Comparison]
    """Worst first."""
    missing: list[Missing] = field(default_factory=list)
    budgets: list[BudgetResult] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    against: str | None = None
    causes: list[Cause] = field(default_factory=list)
    """From compare: the earlier run, and how its environment differs."""
    unreadable: str | None = None
    """From check: the file of a newer run, which could not be judged."""
    sides: list[str] = field(default_factory=list)
    means: list[Mean] = field(default_factory=list)
    """These two are from sides that were measured in turns."""
    commits: list[str | None] = field(default_factory=list)
    repository: str | None = None
    """These two are of sides that were built from revisions."""
    runs: list[str] = field(default_factory=list)
    retired: list[SeriesName] = field(default_factory=list)
    left_out: list[SeriesName] = field(default_factory=list)
    """From check: all the runs that were judged, and the series that they need not have."""
    gaps: list[str] = field(default_factory=list)
    """The warnings that --strict fails on, since something escaped the gate."""

    @property
    def compared(self) -> bool:
        return any(each.is_watched and each.is_judged for each in self.comparisons)

    @property
    def is_incomplete(self) -> bool:
        return bool(self.missing or self.unreadable) or any(
            each.needs_a_decision for each in self.comparisons
        )

    @property
    def coverage(self) -> Coverage:
        gated = [each for each in self.comparisons if each.is_watched]
        judged = sum(each.is_judged for each in gated)
        new = sum(each.reason_code == Reason.NO_HISTORY for each in gated)
        return Coverage(
            judged, new, len(gated) - judged - new, len(self.missing), len(self.retired), len(self.left_out)
        )

    @property
    def undecided(self) -> int:
        doubts = [each for each in self.comparisons if each.gated and each.verdict == "inconclusive"]
        return len(doubts) + sum(budget.verdict == "inconclusive" for budget in self.budgets)

    def exit_code(self, *, strict: bool = False) -> int:
        if any(each.fails for each in self.comparisons) or any(b.verdict == "over" for b in self.budgets):
            return 1
        return (
            3 if self.is_incomplete or not self.compared or (strict and (self.undecided or self.gaps)) else 0
        )


def doubt(low: float | None, high: float | None) -> Reason:
    """Explain an undecided change by its interval, which among many may well miss zero by chance."""
    misses_zero = low is not None and high is not None and (low > 0 or high < 0)
    return Reason.TOO_UNCERTAIN if misses_zero else Reason.NO_DIFFERENCE


def ratio(base: float, delta: float) -> float | None:
    if base > 0 and math.isfinite(delta / base):
        return max(1 + delta / base, 0)
    return None if delta else 1


def _reciprocal(value: float | None) -> float | None:
    """Rounded, since the gate has a tiny number stand for zero."""
    return round(1 / value, 15) if value else None


def relative(delta: float | None, before: float | None, paired: bool, doubt: float = 0) -> float | None:
    """No share of an overhead means anything if that is under 1 or within its `doubt`, or turns negative."""
    if delta is None or before is None or before <= 0 or (paired and before < max(1, doubt, -delta)):
        return None
    return delta / before if math.isfinite(delta / before) else None


def worst_first(comparisons: list[Comparison]) -> list[Comparison]:
    def order(each: Comparison) -> tuple[int, bool, float]:
        rank = ("slower", "inconclusive", "faster", "same").index(each.verdict)
        size = abs(each.delta_ns or 0) / (each.threshold or 1)
        return rank, not each.gated, 0 if each.verdict == "same" else -size

    return sorted(comparisons, key=order)


def exit_code(reports: Sequence[Report], *, strict: bool) -> int:
    """One track's first run does not fail a check of many, unless it is over a budget."""
    judged = [
        report for report in reports if report.compared or report.is_incomplete or report.exit_code() == 1
    ]
    codes = {report.exit_code(strict=strict) for report in judged or reports}
    return 1 if 1 in codes else max(codes)


def merged(reports: Sequence[Report]) -> Report:
    """Return the first report, with the series of them all."""

    def every(name: str) -> list[Any]:
        return [each for report in reports for each in getattr(report, name)]

    return replace(
        reports[0],
        comparisons=worst_first(every("comparisons")),
        unreadable=next((report.unreadable for report in reports if report.unreadable), None),
        missing=every("missing"),
        budgets=every("budgets"),
        retired=every("retired"),
        left_out=every("left_out"),
        runs=every("runs"),
        warnings=list(dict.fromkeys(every("warnings"))),
        gaps=list(dict.fromkeys(every("gaps"))),
    )


def as_json(report: Report, *, strict: bool) -> dict[str, Any]:
    return asdict(report) | {
        "coverage": asdict(report.coverage),
        "exit_code": report.exit_code(strict=strict),
    }

"""What is left to measure of a night's run. The store decides that, so a second job repeats nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from launchbench.core.series_keys import RunInfo, SeriesKey
from launchbench.core.verdicts import Comparison, Report
from launchbench.experiments import remeasure
from launchbench.gate import ab_evidence, models
from launchbench.gate.history import History
from launchbench.nightly.matrix import Cell
from launchbench.nightly.screening import ScreenRanges

_AB_PROCESSES = (None, 36, 108)
"""Of a series' first, second and third A/B. With None, the A/B's own stopping rule decides."""


@dataclass(frozen=True)
class FollowUp:
    """Why to measure, and for how long."""

    purpose: Literal["confirm", "screen", "recheck"]
    """To confirm a suspect by an A/B, to screen a noisy series by one, or to run tonight's build again."""
    processes: int | None
    good: str | None = None
    """The commit on the other side of an A/B."""


@dataclass(frozen=True)
class Batch:
    """The series of a run that need the same follow-up, and so are measured together."""

    cell: Cell
    run: RunInfo
    follow_up: FollowUp
    series: list[Comparison]

    def __str__(self) -> str:
        how = f"against {self.follow_up.good[:10]}" if self.follow_up.good else "again"
        which = "noisy" if self.follow_up.purpose == "screen" else "suspect"
        return f"{len(self.series)} {which} series of {self.cell} {how}"


_Need = tuple[FollowUp, Comparison]
Impossible = Collection[tuple[str, str | None]]
"""The run and the `good` of each follow-up that has failed in this job."""


def _deserves_another_ab(suspect: Comparison, done: list[Comparison]) -> bool:
    """A count would come out the same again, and the longest A/B is for an estimate past the threshold."""
    return suspect.metric == "time" and (len(done) == 1 or (len(done) == 2 and done[-1].lean > 0))


def _of_suspects(report: Report, past: History, impossible: Impossible) -> Iterator[_Need]:
    tried = ab_evidence.read(past.store, report.run, [])
    rechecks = Counter(SeriesKey.of(row).name for _, row in models.rechecked_rows(past.store, report.run, []))
    for each in filter(ab_evidence.is_suspect, report.comparisons):
        good, unsure = ab_evidence.good_commit(each), each.verdict == "inconclusive" and each.metric == "time"
        if each.gated and not each.cause and good and (report.run, good) not in impossible:
            done = ab_evidence.against_good_commit(each, tried)
            if not done or _deserves_another_ab(each, done):
                yield FollowUp("confirm", _AB_PROCESSES[len(done)], good), each
        elif (each.gated or each.cause) and unsure and rechecks[each.name] < remeasure.MOST_RECHECKS:
            yield FollowUp("recheck", remeasure.PROCESSES), each


def _screens(cell: Cell, report: Report, past: History) -> Iterator[_Need]:
    """Yield the subject's series in which the new commits may have hidden a regression among the noise."""
    ranges = ScreenRanges(past, report.run, cell.config)
    screened = ab_evidence.read(past.store, report.run, [], screen=True)
    tried = ab_evidence.read(past.store, report.run, [])
    for each in report.comparisons:
        ours = each.gated and each.metric == "time" and cell.subject.can_change(each.path)
        noisy = not ab_evidence.is_suspect(each) and (each.delta_high or 0) > (each.threshold or 0)
        if ours and noisy and (commits := ranges.of(each.name)):
            doubted = replace(each, onset=commits, settled=commits)
            done = ab_evidence.against_good_commit(doubted, screened)
            untried = not done and not ab_evidence.against_good_commit(doubted, tried)
            if untried or (len(done) == 1 and done[0].lean > 0):
                yield FollowUp("screen", _AB_PROCESSES[len(done)], commits.previous_commit), doubted


def batches_of(cell: Cell, report: Report, past: History, impossible: Impossible) -> list[Batch]:
    screens = _screens(cell, report, past) if cell.config.nightly.screen else ()
    series: dict[FollowUp, list[Comparison]] = defaultdict(list)
    for follow_up, each in (*_of_suspects(report, past, impossible), *screens):
        if (report.run, follow_up.good) not in impossible:
            series[follow_up].append(each)
    return [Batch(cell, past.run(report.run), follow_up, own) for follow_up, own in series.items()]

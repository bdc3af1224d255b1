"""Which runs are the latest, and which of them make one night."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from launchbench.core import dates
from launchbench.core.series_keys import RunInfo
from launchbench.support import git

_LONGEST_PAUSE = timedelta(hours=20)
"""Between two runs of a night. It is less than a day by more than a scheduler is ever late."""


def are_together(one: RunInfo, other: RunInfo) -> bool:
    """Whether two runs could be of one night."""
    one_commit = None in (one.commit, other.commit) or git.is_same(one.commit, other.commit)
    return one_commit and abs(one.moment - other.moment) < _LONGEST_PAUSE


def _repeats(run: RunInfo, own: set[int], later: RunInfo, theirs: set[int]) -> bool:
    """Whether the later run is of the same program. Two programs may still share a name or two."""
    if not (shared := len(own & theirs)) or run.track != later.track:
        return False
    return run.source is None or 2 * shared > min(len(own), len(theirs))


class Order:
    def __init__(
        self, runs: Iterable[RunInfo], ancestry: git.Ancestry, series_of: Callable[[RunInfo], set[int]]
    ) -> None:
        self.by_date = sorted(runs, key=lambda run: run.stamp)
        self._ancestry, self._series_of = ancestry, series_of
        self._ranks = ancestry.ranks()
        self._kept = [run for run in self.by_date if not run.excluded]
        self._first_seen = {
            run.commit: run.moment
            for run in reversed(self._kept)
            if run.in_baseline and git.is_hash(run.commit)
        }

    def _age(self, run: RunInfo) -> tuple[datetime, datetime, str]:
        """Where git cannot tell, a commit is as old as its first run."""
        first = self._first_seen.get(run.commit, run.moment) if run.in_baseline else run.moment
        return first, run.moment, run.id

    def arranged(self, runs: Iterable[RunInfo]) -> list[RunInfo]:
        """Put the runs of known commits in git's order, among the places that their dates gave them."""
        runs = sorted(runs, key=self._age)
        known = (run for run in runs if run.commit in self._ranks)
        in_order = iter(sorted(known, key=lambda run: self._ranks[run.commit or ""]))
        return [next(in_order) if run.commit in self._ranks else run for run in runs]

    def _successors(self, run: RunInfo) -> list[RunInfo]:
        """Return the main branch's runs of later commits, in their order."""
        if not run.in_baseline or run.commit not in self._first_seen:
            return []
        descendants, first = self._ancestry.descendants(run.commit or ""), self._first_seen[run.commit]
        series = self._series_of(run)

        def is_later(other: RunInfo) -> bool:
            if run.commit in self._ranks and other.commit in self._ranks:
                return other.commit in descendants
            # Two programs of a night may well be of two repositories.
            later = self._first_seen.get(other.commit, first) > first
            return later and not series.isdisjoint(self._series_of(other))

        return self.arranged(other for other in self._kept if other.in_baseline and is_later(other))

    @cached_property
    def last(self) -> RunInfo | None:
        """By date alone."""
        now = datetime.now(UTC)
        return next((run for run in reversed(self._kept) if not dates.is_future(run.moment, now)), None)

    @cached_property
    def heads(self) -> list[RunInfo]:
        """The newest run, then any other that may be, so that no old commit or wrong clock hides one."""
        found = []
        latest = {run.id: run for run in (self.last, *self._kept[-1:]) if run}
        for run in latest.values():
            later = self._successors(run)
            on_its_track = [each for each in later if each.track == run.track]
            found += [(on_its_track or [run])[-1], *later[-1:]]
        return list({run.id: run for run in found}.values())

    @cached_property
    def _by_commit(self) -> dict[str | None, list[RunInfo]]:
        found = defaultdict(list)
        for run in self._kept:
            found[run.commit].append(run)
        return found

    def night(self, last: RunInfo) -> list[RunInfo]:
        """Return the run and those that were made along with it, on any track, the latest first.

        Of the runs of one program, only the latest counts.
        """
        found, met = [last], [(last, self._series_of(last))]
        reached, repeats = last.moment, 0
        end = bisect_left(self._kept, last.stamp, key=lambda run: run.stamp)
        for at in reversed(range(end)):
            if reached - (run := self._kept[at]).moment >= _LONGEST_PAUSE:
                break
            if run.side_branch != last.side_branch or self._is_past(run, met):
                continue
            own = self._series_of(run)
            if any(_repeats(run, own, *later) for later in met):
                repeats += 1
                continue
            met.append((run, own))
            # A program is overdue once the others have come round more often than they did before.
            if repeats < 2 or repeats <= self._last_wait(at) + 1:
                found.append(run)
                reached = run.moment
        return found

    def _last_wait(self, at: int) -> float:
        """Return how many other runs came between the program's last two turns."""
        run, between = self._kept[at], 0
        own = self._series_of(run)
        for each in (self._kept[earlier] for earlier in reversed(range(at))):
            if not _repeats(each, self._series_of(each), run, own):
                between += 1
            elif between:
                return between
        return math.inf

    def _is_past(self, run: RunInfo, met: Sequence[tuple[RunInfo, set[int]]]) -> bool:
        """Whether its commit is one that its track's series have left behind."""
        alike = [(each, own) for each, own in met if each.commit and each.track == run.track]
        if run.commit is None or any(git.is_same(run.commit, each.commit) for each, _ in alike):
            return False
        seen = set[int]().union(*(own for _, own in alike))
        return bool(seen) and any(
            not seen.isdisjoint(self._series_of(each)) for each in self._by_commit[run.commit]
        )

"""Which runs are the latest, and which of them make one night."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from launchbench.core import dates
from launchbench.core.series_keys import RunInfo, Track
from launchbench.support import git

_LONGEST_PAUSE = timedelta(hours=20)
"""Between two runs of a night. It is less than a day by more than a scheduler is ever late."""


class Order:
    def __init__(
        self, runs: Iterable[RunInfo], ancestry: git.Ancestry, series_of: Callable[[RunInfo], set[int]]
    ) -> None:
        self.by_date = sorted(runs, key=lambda run: (run.moment, run.id))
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
        for run in filter(None, (self.last, *self._kept[-1:])):
            later = self._successors(run)
            on_its_track = [each for each in later if Track.of(each.environment) == Track.of(run.environment)]
            found += [(on_its_track or [run])[-1], *later[-1:]]
        return list({run.id: run for run in found}.values())

    @cached_property
    def _by_commit(self) -> dict[str | None, list[RunInfo]]:
        found = defaultdict(list)
        for run in self._kept:
            found[run.commit].append(run)
        return found

    def night(self, last: RunInfo) -> list[RunInfo]:
        """Return the run and those that were made along with it, on any track, the latest first."""
        found, seen = [last], self._series_of(last)
        times = Counter((Track.of(last.environment), each) for each in seen)
        earlier = (run for run in reversed(self._kept) if (run.moment, run.id) < (last.moment, last.id))
        for run in earlier:
            if found[-1].moment - run.moment >= _LONGEST_PAUSE:
                break
            same_commit = any(git.is_same(run.commit, each.commit) for each in found)
            if run.side_branch != last.side_branch or (not same_commit and self._is_past(run, found, seen)):
                continue
            series, track = self._series_of(run), Track.of(run.environment)
            repeats = max((times[track, each] for each in series), default=0)
            # A file may be imported once more after a retry. A measured run says itself what it leaves out.
            if repeats >= (1 if run.settings else len(found) + 1 if same_commit else 2):
                break
            if run.moment < last.moment - _LONGEST_PAUSE and repeats:
                break
            found.append(run)
            seen = seen | series
            times.update((track, each) for each in series)
        return found

    def _is_past(self, run: RunInfo, night: Sequence[RunInfo], seen: set[int]) -> bool:
        """Whether its commit is one that the night's series have left behind."""
        if run.commit is None or all(each.commit is None for each in night):
            return False
        return any(not seen.isdisjoint(self._series_of(each)) for each in self._by_commit[run.commit])

"""The runs of one track, and where its accepted steps fall."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from launchbench.core.series_keys import RunInfo, SeriesKey
from launchbench.core.settings.rules import Accept
from launchbench.gate.series import Series
from launchbench.support import git

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Shared:
    """What the tracks of a store have in common."""

    cells: NDArray[np.void]
    places: dict[str, range]
    """Of each run's rows among the cells, by its id."""
    keys: dict[int, SeriesKey]
    ancestry: git.Ancestry
    accepts: Sequence[Accept]

    def rows(self, run: RunInfo) -> NDArray[np.void]:
        return self.cells[self.places[run.id].start : self.places[run.id].stop]

    def numbers(self, run: RunInfo) -> NDArray[np.uint32]:
        """Return the numbers of its series, as a view that can be changed."""
        return self.rows(run)["key"]


class TrackHistory:
    def __init__(self, runs: list[RunInfo], shared: Shared) -> None:
        self.track = runs[-1].track
        self.runs = runs
        self.ancestry = shared.ancestry
        self.in_baseline = np.array([run.in_baseline for run in runs])
        self.baseline = np.flatnonzero(self.in_baseline)
        self._shared = shared
        self._positions = {run.id: at for at, run in enumerate(runs)}

        keys, places = shared.keys, [shared.places[run.id] for run in runs]
        numbers = [shared.numbers(run).copy() for run in runs]
        used = np.zeros(max(keys, default=0) + 1, bool)
        for own in numbers:
            used[own] = True
        rows = np.cumsum(used) - 1
        self.keys = [keys[number] for number in np.flatnonzero(used).tolist()]
        self._rows = {key: row for row, key in enumerate(self.keys)}
        self._places = np.full((len(self.keys), len(runs)), -1, np.int32)
        for at, (own, each) in enumerate(zip(numbers, places, strict=True)):
            self._places[rows[own], at] = np.arange(each.start, each.stop)
        self.measured: NDArray[np.bool_] = self._places >= 0
        """By key and run."""

    def with_runs(self, runs: Iterable[RunInfo]) -> Self:
        """Return one history of any runs of the store."""
        return type(self)(list(runs), self._shared)

    @cached_property
    def key_set(self) -> frozenset[SeriesKey]:
        return frozenset(self.keys)

    @cached_property
    def span(self) -> tuple[tuple[datetime, str], tuple[datetime, str]]:
        """The date and id of its first and last run, of the baseline if it has one."""
        runs = [run for run in self.runs if run.in_baseline] or self.runs
        stamps = [run.stamp for run in runs]
        return min(stamps), max(stamps)

    def position(self, run_id: str | None) -> int | None:
        return self._positions.get(run_id or "")

    def keys_at(self, position: int) -> list[SeriesKey]:
        return [self.keys[row] for row in np.flatnonzero(self.measured[:, position]).tolist()]

    @cached_property
    def cuts(self) -> "Cuts":
        """Of the baseline."""
        return Cuts(self, self.baseline, self._shared.accepts)

    def series(self, key: SeriesKey, among: Positions | None = None) -> Series:
        """Take the key's points in all runs, or in those at `among` in that order."""
        row = self._rows[key]
        positions = np.flatnonzero(self.measured[row]) if among is None else among[self.measured[row, among]]
        return Series(
            key,
            self.runs,
            self._shared.cells,
            self._places[row, positions],
            positions.astype(np.int32),
            self.in_baseline[positions],
        )


class Cuts:
    """Where the accepted steps fall in a chain of a track's runs."""

    def __init__(self, track: TrackHistory, chain: Positions, accepts: Sequence[Accept]) -> None:
        self._ranks = np.full(len(track.runs), -1)
        self._ranks[chain] = np.arange(len(chain))
        commits = {track.runs[at].commit: rank for rank, at in reversed(list(enumerate(chain.tolist())))}
        by_commit: dict[str, int] = {}
        self._cuts = []
        for accept in accepts:
            at = track.position(accept.run)
            rank = -1 if at is None else int(self._ranks[at])
            if rank < 0 and accept.commit:
                if accept.commit not in by_commit:
                    by_commit[accept.commit] = self._first_with(accept.commit, commits, track.ancestry)
                rank = by_commit[accept.commit]
            if rank > 0:
                self._cuts.append((rank, accept))
        self._cuts.sort(key=lambda cut: -cut[0])

    @staticmethod
    def _first_with(commit: str, commits: dict[str | None, int], ancestry: git.Ancestry) -> int:
        """Return the rank of the first run that contains the commit."""
        ranks = [rank for each, rank in commits.items() if git.is_same(each, commit)]
        later = () if ranks else ancestry.descendants(commit)
        return min(ranks or [commits[each] for each in later if each in commits], default=-1)

    def first(self, series: Series) -> int:
        """Return the index of the first point since the series' last accepted step."""
        rank = next((rank for rank, accept in self._cuts if accept.covers(series.key)), 0)
        return int(np.searchsorted(self._ranks[series.positions], rank)) if rank else 0

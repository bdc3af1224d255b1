"""A series of comparable measurements."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from launchbench import _stats
from launchbench.core.readings import Reading
from launchbench.core.series_keys import EDITS, INSTRUCTIONS, Cause, RunInfo, SeriesKey, causes
from launchbench.core.verdicts import Onset, Step, ratio


def onset(before: RunInfo, after: RunInfo) -> Onset:
    changed = causes(before.environment, after.environment)
    if before.environment.dirty:  # Nothing says that two runs had the same changes.
        changed.append(Cause(EDITS, "some", "some" if after.environment.dirty else None))
    return Onset(after.id, after.date, after.commit, before.id, before.commit, changed)


@dataclass(frozen=True)
class Point:
    run: RunInfo
    value: float
    low: float | None
    high: float | None
    """The 95% interval within the run. None where the run has a single value."""


@dataclass(frozen=True, eq=False)
class Series:
    """The measurements of one key. The arrays run in parallel, oldest first."""

    key: SeriesKey
    runs: list[RunInfo]
    """Every run of the track, whether or not it measured this key."""
    cells: NDArray[np.void]
    """The index's columns. To spare memory, they may be those of the whole store."""
    places: NDArray[np.int32]
    """Each point's index in `cells`."""
    positions: NDArray[np.int32]
    """Each point's index in `runs`."""
    in_baseline: NDArray[np.bool_]

    def _column(self, name: str) -> NDArray[np.float64]:
        return np.asarray(self.cells[name][self.places], float)

    @property
    def values(self) -> NDArray[np.float64]:
        """The overhead where `key.paired`, else the median."""
        return self._column("measured")

    @property
    def margins(self) -> NDArray[np.float64]:
        """Half the width of the 95% interval, or NaN."""
        return self._column("margin")

    @property
    def has_yardstick(self) -> NDArray[np.bool_]:
        return ~np.isnan(self._column("slowness"))

    @cached_property
    def offset(self) -> float:
        """The driver's usual time, which an overhead adds to. Otherwise zero."""
        latest = self.cells["driver"][self.places[-100:]].tolist()
        return _stats.median(latest) if latest else 0

    def only(self, chosen: NDArray[np.bool_]) -> Self:
        return replace(
            self,
            places=self.places[chosen],
            positions=self.positions[chosen],
            in_baseline=self.in_baseline[chosen],
        )

    def detached(self) -> Self:
        """Return it with cells of its own, which can be changed or sent to another process."""
        return replace(
            self, cells=self.cells.take(self.places), places=np.arange(len(self.places), dtype=np.int32)
        )

    def as_judged(self, model: _stats.Model) -> Self:
        """Return the series at the reference speed. `model` is of its points in the baseline."""
        judged = self.detached()
        cells = judged.cells
        for at in np.flatnonzero(~self.in_baseline).tolist():
            factor = model.factor(cells["slowness"][at], cells["skew"][at])
            cells["measured"][at] = cells["value"][at] * factor
            cells["margin"][at] *= factor
        cells["measured"][self.in_baseline], cells["margin"][self.in_baseline] = model.points().T
        return judged

    def run_at(self, index: int) -> RunInfo:
        return self.runs[int(self.positions[index])]

    def points(self) -> list[Point]:
        columns = zip(self.positions.tolist(), self.values.tolist(), self.margins.tolist(), strict=True)
        return [
            Point(self.runs[at], value, *((value - margin, value + margin) if margin >= 0 else (None, None)))
            for at, value, margin in columns
        ]

    def onset(self, index: int, good: int | None = None) -> Onset:
        """`good` is the last point at the earlier level, if that may not be the one before."""
        return onset(self.run_at(index - 1 if good is None else good), self.run_at(index))

    def step(self, index: int, before: float, after: float, *, matters: bool, accepted: bool) -> Step:
        """`index` is the first point at the new level."""
        delta = after - before
        return Step(
            *self.key.name,
            self.key.unit,
            int(self.positions[index]),
            before,
            after,
            delta,
            ratio(self.offset + before, delta),
            worse=delta > 0,
            matters=matters,
            accepted=accepted,
            onset=self.onset(index),
            paired=self.key.paired,
        )

    def trend(self, rechecks: Sequence[_stats.Recheck] = ()) -> _stats.Trend:
        kind = _stats.Kind(self.offset, exact=self.key.metric == INSTRUCTIONS)
        own = self.cells.take(self.places)
        return _stats.Trend(np.column_stack([own[name] for name in Reading._fields]), kind, rechecks)

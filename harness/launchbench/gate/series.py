"""A series of comparable measurements."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from launchbench.gate.keys import RunInfo, SeriesKey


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
    positions: NDArray[np.intp]
    """Each point's index in `runs`."""
    values: NDArray[np.float64]
    """The overhead where `key.paired`, else the median."""
    margins: NDArray[np.float64]
    """Half the width of the 95% interval, or NaN."""
    speeds: NDArray[np.float64]
    """Rises in proportion as the machine slows: the driver's time where `key.paired`. Zero if unknown."""
    in_baseline: NDArray[np.bool_]

    def only(self, chosen: NDArray[np.bool_]) -> Self:
        arrays = (getattr(self, field.name)[chosen] for field in fields(self)[2:])
        return type(self)(self.key, self.runs, *arrays)

    def run_at(self, index: int) -> RunInfo:
        return self.runs[int(self.positions[index])]

    def points(self) -> list[Point]:
        columns = zip(self.positions.tolist(), self.values.tolist(), self.margins.tolist(), strict=True)
        return [
            Point(self.runs[at], value, *((value - margin, value + margin) if margin >= 0 else (None, None)))
            for at, value, margin in columns
        ]

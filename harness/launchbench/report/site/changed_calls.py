"""The part of a regression's cause that the runs themselves record: the driver calls."""

from functools import cache

from launchbench.core import causes, run_file
from launchbench.core.verdicts import Comparison, SeriesName
from launchbench.gate.track_history import TrackHistory

_MOST_LINES = 3


class ChangedCalls:
    def __init__(self, track: TrackHistory) -> None:
        self._track = track
        self._of_run = cache(self._read)

    def _read(self, run_id: str) -> dict[SeriesName, dict[str, float] | None]:
        """The run may be of a track that this one replaces."""
        position = self._track.position(run_id)
        if position is None:
            return {}
        rows = run_file.read(self._track.runs[position].file, samples=False).results
        return {(row.case, row.path, row.metric): row.calls for row in rows}

    def of(self, each: Comparison | None) -> list[str]:
        if not (each and each.fails and (onset := each.parts[0].onset)):
            return []
        before, after = (self._of_run(run).get(each.name) for run in (onset.previous_run, onset.run))
        if before is None or after is None:
            return []
        return causes.lines(
            causes.RowChange(each.case, each.path, [], causes.differing(before, after)), _MOST_LINES
        )

"""Holding a track to the history that it replaces, so that a new history forgets no regression."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from launchbench import _stats
from launchbench.core.series_keys import SeriesKey
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Reason
from launchbench.gate import comparison, models
from launchbench.gate.series import Series
from launchbench.gate.track_history import Cuts, Positions, TrackHistory


class Handover:
    """`line` are the replaced tracks, oldest first. `chain` are the runs that `track` is judged by."""

    def __init__(
        self,
        store: Store,
        line: Sequence[TrackHistory],
        track: TrackHistory,
        chain: Positions,
        config: Config,
    ) -> None:
        self._store, self._config, self._line, self._testbed = store, config, line, track.track.testbed
        self.joined = track.with_runs(run for each in (*line, track) for run in each.runs)
        self._start = len(self.joined.runs) - len(track.runs)
        self.chain = np.append(self.joined.baseline[self.joined.baseline < self._start], chain + self._start)
        self._cuts = Cuts(self.joined, self.chain, config.accept)

    def _earlier(self, series: Series) -> int:
        """Return how many of its points are the replaced tracks'."""
        return int(np.searchsorted(series.positions, self._start))

    def _judged(self, every: Sequence[Series]) -> Iterator[tuple[Series, _stats.Judgement]]:
        if any(self._cuts.first(series) < self._earlier(series) for series in every):
            for series, model in models.of_series(
                every, self._store, self.joined, self.chain, self._config, []
            ).values():
                if (first := self._cuts.first(series)) < self._earlier(series):
                    yield series, model.judge(first)

    def _on_other_testbeds(self) -> Iterator[range]:
        """Yield the positions of each stay on a testbed that was then left."""
        begin = 0
        for testbed, tracks in groupby(self._line, lambda each: each.track.testbed):
            end = begin + sum(len(each.runs) for each in tracks)
            if end - begin > 1 and (end < self._start or testbed != self._testbed):
                yield range(begin, end)
            begin = end

    def _inherited(self, part: Series, whole: Series, found: _stats.Judgement) -> Comparison:
        each = replace(comparison.of_judgement(part, found, self._config), inherited=True)
        settled = max(found.settled, self._earlier(whole)) if part is whole else self._earlier(whole)
        each = replace(each, settled=whole.onset(settled))
        good = part.run_at(found.good)
        if each.verdict == "slower" and (part is not whole or good.track.testbed != self._testbed):
            return replace(each, verdict="inconclusive").because(Reason.OTHER_TESTBED)
        return each.because(Reason.REPLACED if each.verdict == "slower" else None)

    def rises(self, keys: Sequence[SeriesKey]) -> Iterator[tuple[Series, Comparison]]:
        """Yield what began before the track did, or with it."""
        wholes = {key: self.joined.series(key, self.chain) for key in keys}
        for series, found in self._judged([each for each in wholes.values() if self._earlier(each)]):
            if found.verdict != "same" and found.after > found.before and found.good < self._earlier(series):
                yield series, self._inherited(series, series, found)
        # A faster machine would pass for a fix.
        for stay in self._on_other_testbeds():
            parts = (
                each.only((each.positions >= stay.start) & (each.positions < stay.stop))
                for each in wholes.values()
            )
            for part, found in self._judged([part for part in parts if len(part.positions) > 1]):
                if found.verdict == "slower":
                    yield wholes[part.key], self._inherited(part, wholes[part.key], found)

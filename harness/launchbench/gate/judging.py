"""Some runs of one track against their history. Nothing here measures; remeasure.py adds to what it reads."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from launchbench.core.series_keys import INSTRUCTIONS, SeriesKey
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Comparison, Reason, worst_first
from launchbench.gate import ab_evidence, comparison, directions, models, rises, succession
from launchbench.gate.handover import Handover
from launchbench.gate.history import History
from launchbench.gate.series import Series
from launchbench.gate.track_history import Cuts, Positions, TrackHistory

_OWN_RUNS = 3
"""So many earlier runs of a branch can confirm its latest."""


def _chain(track: TrackHistory, night: Sequence[int]) -> Positions:
    """Return the baseline up to the night, and then the latest runs of the night's own branch."""
    run, last = track.runs[night[-1]], night[-1]
    baseline = track.baseline[track.baseline <= last]
    if strangers := track.ancestry.strangers(run.commit):
        related = [at in night or track.runs[at].commit not in strangers for at in baseline.tolist()]
        ancestors = baseline[related]
        baseline = ancestors if len(np.setdiff1d(ancestors, night)) else baseline
    own = {at for at in night if not track.in_baseline[at]}
    for at in range(min(own, default=0) - 1, -1, -1):
        other = track.runs[at]
        if other.side_branch == run.side_branch and not other.excluded:
            if other.in_baseline and track.measured[:, [at, min(own)]].all(1).any():
                break
            own |= set() if other.in_baseline else {at}
    return np.append(baseline, np.array(sorted(own), int))


class Judging:
    def __init__(self, history: History, track: TrackHistory, night: Sequence[int], config: Config) -> None:
        """`night` are positions in the track, rising."""
        self._history, self._track, self._night, self._config = history, track, night, config
        self.chain = _chain(track, night)
        self.warnings: list[str] = []
        self.line = list(succession.line(track, history.predecessors))[::-1]
        """The tracks that this one replaces, oldest first."""
        # A track that its first night measured too has got a neighbour, and no successor.
        beside = {run.id for run in history.order.night(track.runs[night[-1]])} if self.line else set()
        replaced = track in history.predecessors.values() and track.runs[night[-1]] not in history.order.heads
        if self.line and (replaced or beside >= {self.line[-1].span[1][1], track.span[0][1]}):
            self.line = []

    def _series(self, key: SeriesKey) -> Series:
        """A count needs no confirming, and must not be held to a level that only its branch has reached."""
        series = self._track.series(key, self.chain)
        outside = ~series.in_baseline
        wanted = 1 if key.metric == INSTRUCTIONS else 1 + _OWN_RUNS
        return series.only(~outside | (outside[::-1].cumsum()[::-1] <= wanted)) if outside.any() else series

    def _evidence(self, track: TrackHistory, chain: Positions, position: int) -> ab_evidence.Evidence:
        until = chain[: chain.tolist().index(position) + 1]
        found = ab_evidence.Evidence(self._history.store, track, until, self._config)
        self.warnings += found.warnings
        return found

    def _own(self, keys: Sequence[SeriesKey]) -> dict[SeriesKey, Comparison]:
        track, config, found, judged = self._track, self._config, {}, []
        for series in map(self._series, keys):
            if series.in_baseline[:-1].any():
                judged.append(series)
            else:
                first = comparison.build(series.key, config, "inconclusive", (None, float(series.values[-1])))
                found[series.key] = replace(first, run=series.run_at(-1).id).because(Reason.NO_HISTORY)
        if not judged:
            branches = " or ".join(config.main_branches)
            self.warnings.append(f"there is no earlier run of {branches} on {track.track} to compare with")
        cuts = Cuts(track, self.chain, config.accept)
        evidence = cache(partial(self._evidence, track, self.chain))
        for series, model in models.of_series(
            judged, self._history.store, track, self.chain, config, self.warnings
        ).values():
            run = series.run_at(-1)
            each = comparison.of_judgement(series, model.judge(cuts.first(series)), config)
            each = evidence(int(series.positions[-1])).applied_to(each, series) if run.cell else each
            each = rises.added_to(comparison.with_newest_run(each, model), series, model, config)
            found[series.key] = replace(each, run=run.id)
        return found

    def _inherit(self, found: dict[SeriesKey, Comparison]) -> None:
        handover = Handover(self._history.store, self.line, self._track, self.chain, self._config)
        evidence = cache(partial(self._evidence, handover.joined, handover.chain))
        for series, each in handover.rises([key for key, own in found.items() if own.gated]):
            if series.run_at(-1).cell:
                tried = evidence(int(series.positions[-1])).applied_to(each, series)
                each = each if tried.gated and tried.verdict == "inconclusive" else tried
            own = found[series.key]
            graver = each.fails or (each.needs_a_decision and not own.needs_a_decision)
            if not own.fails and (graver or not (own.needs_a_decision or ab_evidence.is_suspect(own))):
                found[series.key] = replace(each, run=own.run, inherited=True)

    def comparisons(self) -> list[Comparison]:
        found = self._own(list(dict.fromkeys(key for at in self._night for key in self._track.keys_at(at))))
        if self.line:
            self._inherit(found)
        return worst_first(
            [directions.unless_unknown(each, key, self._config) for key, each in found.items()]
        )

"""The series that a night lacks: each is missing, retired, or was not asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from launchbench.core import run_file
from launchbench.core.series_keys import RunInfo, SeriesKey
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Missing, SeriesName
from launchbench.gate.expected_rows import lost
from launchbench.gate.track_history import Cuts, Positions, TrackHistory


@dataclass(frozen=True)
class Absent:
    missing: list[Missing]
    retired: set[SeriesName]
    left_out: set[SeriesName]


def _missing(
    absent: Sequence[tuple[SeriesKey, RunInfo]], night: Sequence[tuple[RunInfo, set[str]]]
) -> list[Missing]:
    found: dict[SeriesName, Missing] = {}
    for run, metrics in night:
        # Nobody expects a file to hold what launchbench measured, or a run of times to hold counts.
        own = [
            (key, last)
            for key, last in absent
            if bool(last.source) == bool(run.source) and (run.source or not metrics or key.metric in metrics)
        ]
        for each in lost(own, run_file.read(run.file, samples=False)) if own else ():
            if each.name not in found or each.status == "error":
                found[each.name] = each
    return list(found.values())


def of_night(
    track: TrackHistory,
    chain: Positions,
    night: Sequence[int],
    elsewhere: Collection[SeriesName] | None,
    config: Config,
) -> Absent:
    """`elsewhere` are the series that other tracks answer for. None stands for one run by itself."""
    present = [key for at in night for key in track.keys_at(at)]
    baseline = chain[track.in_baseline[chain] & ~np.isin(chain, night)]
    names, cuts = {key.name for key in present}.union(elsewhere or ()), Cuts(track, chain, config.accept)
    latest: dict[SeriesName, tuple[SeriesKey, int]] = {}
    for row, key in enumerate(track.keys):
        if key.name in names:
            continue
        had = baseline[track.measured[row, baseline]]
        if len(had) and had[-1] >= latest.get(key.name, (key, 0))[1] and config.limits(key).gated:
            latest[key.name] = key, int(had[-1])
    retired = {
        name for name, (key, last) in latest.items() if cuts.first(track.series(key, np.array([last])))
    }
    expected = [each for name, each in latest.items() if name not in retired]
    if elsewhere is None and present and expected:
        # One program's file does not lack another's rows.
        ours = track.measured[:, night].any(1)
        expected = [
            (key, last)
            for key, last in expected
            if track.measured[ours, last].any() or not track.runs[last].source
        ]
    runs = [(track.runs[at], {key.metric for key in track.keys_at(at)}) for at in night]
    missing = _missing([(key, track.runs[last]) for key, last in expected], runs)
    return Absent(missing, retired, latest.keys() - retired - {each.name for each in missing})

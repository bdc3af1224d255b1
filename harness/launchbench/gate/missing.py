"""Rows that used to be measured, and now are absent or fail."""

from collections.abc import Iterable

import numpy as np

from launchbench import runfile
from launchbench.gate.config import Config
from launchbench.gate.history import Cuts, Positions, TrackHistory
from launchbench.gate.keys import SeriesKey
from launchbench.gate.records import Missing
from launchbench.gate.rules import Rule
from launchbench.model import Row, Settings

Name = tuple[str, str, str]


def asked_for(key: SeriesKey, settings: Settings | None) -> bool:
    """Whether a run's --filter and --paths take in the series."""
    if settings is None:
        return True
    if settings.paths is not None and key.path not in settings.paths:
        return False
    return not settings.filters or any(Rule(case=pattern).covers(key) for pattern in settings.filters)


def describe(gone: Iterable[tuple[SeriesKey, str]], rows: Iterable[Row]) -> list[Missing]:
    """Say why `rows` lack each key, which comes with the id of the last run that had it."""
    by_name = {(row.case, row.path, row.metric): row for row in rows}
    found = []
    for key, last_run in gone:
        row = by_name.get(key.name)
        if row and row.status == "error":
            found.append(Missing(*key.name, "error", row.reason or "it failed", last_run))
        else:
            reason = f"skipped: {row.reason}" if row and row.reason else "the run has no value for it"
            found.append(Missing(*key.name, "vanished", reason, last_run))
    return found


def expected(track: TrackHistory, baseline: Positions, position: int) -> dict[Name, tuple[SeriesKey, int]]:
    """Return what the run should have measured but did not, each with the last run that did."""
    run = track.runs[position]
    present = track.keys_at(position)
    names = {key.name for key in present}
    if present and run.source:
        # Files of different benchmark programs share a track, and none of them lacks the others' rows.
        baseline = baseline[track.measured[track.measured[:, position]][:, baseline].any(0)]
    elif not run.source:
        baseline = baseline[[not track.runs[at].source for at in baseline.tolist()]]
    metrics = {key.metric for key in present}
    found: dict[Name, tuple[SeriesKey, int]] = {}
    for row, key in enumerate(track.keys):
        if key.name in names or (metrics and not run.source and key.metric not in metrics):
            continue
        had = baseline[track.measured[row, baseline]]
        if len(had) and asked_for(key, run.settings) and had[-1] >= found.get(key.name, (key, 0))[1]:
            found[key.name] = key, int(had[-1])
    return found


def since(
    track: TrackHistory, baseline: Positions, position: int, cuts: Cuts, config: Config
) -> list[Missing]:
    """A row stays missing until it returns, or that is accepted."""
    gone = [
        (key, track.runs[last].id)
        for key, last in expected(track, baseline, position).values()
        if config.limits(key).gated and not cuts.first(track.series(key, np.array([last])))
    ]
    return describe(gone, runfile.read(track.runs[position].file, samples=False).results) if gone else []

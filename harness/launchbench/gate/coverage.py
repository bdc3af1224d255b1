"""The series that a night lacks: each is missing, retired, or was not asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from launchbench.core import run_file
from launchbench.core.runs import Run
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
    track: TrackHistory, chain: Positions, night: Sequence[int], config: Config, *, whole: bool
) -> Absent:
    """`whole` is False for one run by itself."""
    present = [key for at in night for key in track.keys_at(at)]
    baseline = chain[track.in_baseline[chain] & ~np.isin(chain, night)]
    names, cuts = {key.name for key in present}, Cuts(track, chain, config.accept)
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
    if not whole and present and expected:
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


def of_ended(track: TrackHistory, since: Sequence[RunInfo], config: Config) -> Absent:
    """For a track that has had none of the runs `since`. Accepting a series at any of those retires it."""
    joined = track.with_runs([*(track.runs[at] for at in track.baseline.tolist()), *since])
    cuts, missing, retired = Cuts(joined, np.arange(len(joined.runs)), config.accept), {}, set()
    for key in (key for key in track.keys if config.limits(key).gated):
        series = joined.series(key, np.arange(len(track.baseline))) if key in joined.key_set else None
        if series and cuts.first(series) < len(series.positions):
            reason = f"nothing has come from {track.track} since"
            missing[key.name] = Missing(*key.name, "vanished", reason, series.run_at(-1).id)
        elif series and len(series.positions):
            retired.add(key.name)
    return Absent(list(missing.values()), retired, set())


def failed_last(runs: Sequence[Run]) -> list[Missing]:
    """Return the rows that fail in a night's run, though an earlier one had them. The latest is first."""
    rows = [(run, row) for run in reversed(runs) for row in run.results]
    had = {SeriesKey.of(row).name: run.id for run, row in rows if row.status == "ok"}
    latest = {SeriesKey.of(row).name: row for _, row in rows}
    return [
        Missing(*name, "error", row.reason or "it failed", had[name])
        for name, row in latest.items()
        if row.status == "error" and name in had
    ]

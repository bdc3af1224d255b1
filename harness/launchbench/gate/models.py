"""The model of each series' history, from which every verdict, step and level is read."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from launchbench import _stats
from launchbench.core import readings, run_file
from launchbench.core.readings import Reading
from launchbench.core.runs import Row, Run
from launchbench.core.series_keys import INSTRUCTIONS, SeriesKey, is_measured
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.gate.series import Series
from launchbench.gate.track_history import Positions, TrackHistory
from launchbench.support.errors import InputError

Models = dict[SeriesKey, tuple[Series, _stats.Model]]
Habits = dict[tuple[SeriesKey, bool], _stats.Habits]
"""By series, and by whether they are of runs with a yardstick."""

_RECHECKED_RUNS = 16
"""The rechecks of so many latest runs are read. By then the runs themselves bear a step out."""


def rechecked_rows(store: Store, run_id: str, warnings: list[str]) -> Iterator[tuple[Run, Row]]:
    for file in store.rechecks(run_id).files():
        try:
            again = run_file.read(file, samples=False)
        except InputError as error:
            warnings.append(str(error))
        else:
            yield from ((again, row) for row in again.results if is_measured(row))


def _rechecks(
    store: Store, track: TrackHistory, chain: Positions, warnings: list[str]
) -> dict[SeriesKey, list[tuple[int, Reading, float]]]:
    """Return each one's run, reading and weight."""
    found = defaultdict(list)
    for at in chain[-_RECHECKED_RUNS:].tolist():
        run = track.runs[at]
        for again, row in rechecked_rows(store, run.id, warnings):
            weight = row.processes / run.settings.processes if run.settings and run.settings.processes else 0
            found[SeriesKey.of(row)].append((at, readings.reading(row, again), weight if weight > 0 else 1))
    return found


def of_series(
    every: Sequence[Series],
    store: Store,
    track: TrackHistory,
    chain: Positions,
    config: Config,
    warnings: list[str],
) -> Models:
    """Model series of a track together. Each has a point, and all their runs are in `chain`."""
    rechecks = _rechecks(store, track, chain, warnings)

    def trend(series: Series) -> _stats.Trend:
        own = rechecks.get(series.key, ())
        return series.trend(
            [
                _stats.Recheck(index, reading, weight)
                for at, reading, weight in own
                for index in np.flatnonzero(series.positions == at).tolist()
            ]
        )

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        trends = list(pool.map(trend, every))
    limits = [config.limits(series.key) for series in every]
    gated = sum(
        each.gated and series.key.metric != INSTRUCTIONS for each, series in zip(limits, every, strict=True)
    )
    models = _stats.model_together(trends, [each.threshold for each in limits], gated)
    return {series.key: (series, model) for series, model in zip(every, models, strict=True)}


def of_baseline(store: Store, track: TrackHistory, config: Config) -> Models:
    every = [series for key in track.keys if len((series := track.series(key, track.baseline)).positions)]
    return of_series(every, store, track, track.baseline, config, [])


def habits(models: Models) -> Habits:
    found = ((key, kind, model.habits(kind)) for key, (_, model) in models.items() for kind in (False, True))
    return {(key, kind): each for key, kind, each in found if each}

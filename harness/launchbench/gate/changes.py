"""The levels of a series, and the steps between them."""

from launchbench.gate.config import Config
from launchbench.gate.history import TrackHistory
from launchbench.gate.keys import SeriesKey
from launchbench.gate.records import Fit, Level, Step, ratio

LISTED = 0.2
"""A step is listed from this share of the threshold."""


def fit(track: TrackHistory, key: SeriesKey, config: Config) -> Fit:
    """Fit a series from the track's baseline runs."""
    series = track.series(key, track.baseline)
    found = Fit([], [])
    if not len(series.values):
        return found
    threshold = config.limits(key).threshold
    accepted = track.cuts.first(series)
    for begin, end, value, delta, gradual in series.trend().levels():
        before = found.levels[-1].value if begin else value
        position = int(series.positions[begin])
        found.levels.append(Level(position, int(series.positions[end - 1]), value))
        if delta and abs(delta) >= LISTED * threshold.at(before):
            step = Step(
                *key.name,
                key.unit,
                position,
                before,
                value,
                delta,
                ratio(series.offset + before, delta),
                worse=delta > 0,
                matters=abs(delta) >= threshold.at(before),
                accepted=begin <= accepted,
                onset=series.onset(begin),
            )
            (found.drifts if gradual else found.steps).append(step)
    return found

"""The levels of a series, and the steps between them."""

from collections.abc import Sequence
from dataclasses import replace

from launchbench import _stats
from launchbench.core.series_keys import SeriesKey, Track
from launchbench.core.settings.config import Config
from launchbench.core.settings.rules import Rule
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Fit, Level, Step
from launchbench.gate import ab_evidence, models
from launchbench.gate.history import History
from launchbench.gate.series import Series
from launchbench.gate.track_history import TrackHistory


def fit(series: Series, model: _stats.Model, accepted: int, config: Config) -> Fit:
    """`accepted` is the index of the first point since the series' last accepted step."""
    key, found = series.key, Fit([], [])
    threshold = config.limits(key).threshold
    for begin, end, value, listed, gradual in model.levels():
        before = found.levels[-1].value if begin else value
        found.levels.append(Level(int(series.positions[begin]), int(series.positions[end - 1]), value))
        if listed and config.better(key):
            matters = abs(value - before) >= threshold.at(before)
            step = series.step(begin, before, value, matters=matters, accepted=begin <= accepted)
            (found.drifts if gradual else found.steps).append(step)
    return found


def _with_size_of(ab: Comparison, step: Step) -> Step:
    """A regression has one size. Where an A/B confirmed just this step, `check` gives the A/B's."""
    if ab.verdict != "slower" or ab.before is None or ab.after is None or not (ab.onset and ab.settled):
        return step
    if not step.onset.run == ab.onset.run == ab.settled.run:
        return step
    return replace(step, before=ab.before, after=ab.after, delta=ab.after - ab.before, ratio=ab.ratio)


def of_track(
    store: Store, track: TrackHistory, fitted: models.Models, config: Config
) -> dict[SeriesKey, Fit]:
    """`fitted` are the models of the track's baseline."""
    tried = ab_evidence.read(store, track.runs[track.baseline[-1]].id, []) if fitted else {}
    found = {}
    for key, (series, model) in fitted.items():
        own = found[key] = fit(series, model, track.cuts.first(series), config)
        for ab in tried.get(key.name, [])[-1:]:
            own.steps[:] = [_with_size_of(ab, step) for step in own.steps]
    return found


def of_store(history: History, config: Config, wanted: Sequence[Rule]) -> dict[Track, Fit]:
    """Return the steps and drifts, oldest first, of each track that has a wanted series."""
    found = {}
    for track in history.tracks:
        if keys := [key for key in track.keys if any(rule.covers(key) for rule in wanted)]:
            every = of_track(history.store, track, models.of_baseline(history.store, track, config), config)
            fits = [every[key] for key in keys if key in every]
            steps = sorted((step for each in fits for step in each.steps), key=lambda step: step.position)
            drifts = sorted((step for each in fits for step in each.drifts), key=lambda step: step.position)
            found[track.track] = Fit([], steps, drifts)
    return found

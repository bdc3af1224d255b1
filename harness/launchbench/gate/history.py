"""A store's runs, sorted into tracks and put in the order of their commits."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from launchbench.core import index, run_file
from launchbench.core.runs import Run
from launchbench.core.series_keys import RunInfo, SeriesKey
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.gate import directions, identity, paired, succession
from launchbench.gate.order import Order
from launchbench.gate.track_history import Shared, TrackHistory
from launchbench.support import git
from launchbench.support.errors import InputError
from launchbench_worker.protocol import BASELINES

_CELL = np.dtype(list(index.COLUMNS.items()))


@dataclass(frozen=True)
class History:
    store: Store
    tracks: list[TrackHistory]
    """The one with the newest run comes first."""
    order: Order
    bad_files: dict[Path, str]
    sides: list[Run]
    """The runs in their order, if the store holds the sides of one A/B and nothing else."""

    @cached_property
    def predecessors(self) -> dict[TrackHistory, TrackHistory | None]:
        return {track: succession.predecessor(track, self.tracks) for track in self.tracks}

    @cached_property
    def keys(self) -> list[SeriesKey]:
        return list({key for track in self.tracks for key in track.keys})

    @property
    def problems(self) -> list[str]:
        return list(self.bad_files.values())

    def locate(self, run_id: str) -> tuple[TrackHistory, int]:
        for track in self.tracks:
            if (position := track.position(run_id)) is not None:
                return track, position
        raise InputError(f"the run {run_id} is not in the history of {self.store.folder}; `import` adds it")

    def run(self, run_id: str) -> RunInfo:
        track, position = self.locate(run_id)
        return track.runs[position]

    def find(self, reference: str) -> RunInfo:
        """Resolve what Store.find does."""
        file = self.store.find(reference)
        runs = (run for track in self.tracks for run in track.runs if run.file == file)
        if found := next(runs, None):
            return found
        try:
            run_id = run_file.read(file, samples=False).id
        except InputError as error:
            if file in self.bad_files:
                raise
            raise InputError(f"{error}. Another tool's file needs `launchbench import` first") from error
        return self.run(run_id)

    def has_run_of(self, commit: str) -> bool:
        return any(git.is_same(commit, run.commit) for track in self.tracks for run in track.runs)

    def knows(self, commit: str) -> bool:
        """Whether a run has the commit, or descends from it."""
        return self.has_run_of(commit) or any(track.ancestry.descendants(commit) for track in self.tracks)


def _describe(run: RunInfo, config: Config) -> RunInfo:
    excluded, branch = any(mark.names(run) for mark in config.exclude), run.environment.branch
    side_branch = None if branch in config.main_branches else branch
    if excluded or side_branch:
        return replace(run, excluded=excluded, in_baseline=False, side_branch=side_branch)
    return run


def _without_trials(runs: list[RunInfo]) -> list[RunInfo]:
    """The runs from before a subject was named are of no commit of it, and often of `init`'s sample."""
    trials = {run.id for run in runs if run.settings and run.settings.as_installed}
    if len(trials) == len(runs):
        return runs
    return [replace(run, excluded=True, in_baseline=False) if run.id in trials else run for run in runs]


def _without_edited(runs: list[RunInfo], shared: Shared) -> list[RunInfo]:
    """Runs with uncommitted changes are a history only until their series have a clean run."""
    if not any(run.environment.dirty for run in runs):
        return runs
    clean, found = np.zeros(max(shared.keys, default=0) + 1, bool), []
    for run in runs:
        numbers = shared.numbers(run)
        if run.in_baseline and not run.environment.dirty:
            clean[numbers] = True
        found.append(
            replace(run, in_baseline=False) if run.environment.dirty and clean[numbers].any() else run
        )
    return found


def _sides(infos: list[RunInfo]) -> list[Run]:
    if len(infos) < 2 or any(run.excluded or run.date != infos[0].date for run in infos):
        return []
    sides: dict[int, Run] = {}
    for info in infos:
        run = run_file.read(info.file, samples=False)
        if run.turns is None or not all(paired.took_turns(other, run) for other in sides.values()):
            return []
        sides[run.turns.side] = run
    return [sides[side] for side in sorted(sides)]


def load(store: Store, config: Config, slow: Callable[[int], None] = lambda _files: None) -> History:
    """Read a store, passing over the files that are damaged. `slow` is told if many must be indexed first."""
    contents = index.read(store.folder, store.files(), slow)
    bad_files, keys = dict(contents.problems), contents.keys
    described, places = {}, {}
    for stored, own in contents.runs:
        try:
            datetime.fromisoformat(stored.date)
        except ValueError as error:
            bad_files[stored.file] = f"{stored.file} cannot be read as a run file: {error}"
        else:
            described[stored.id], places[stored.id] = _describe(stored, config), own
    runs = sorted(described.values(), key=lambda run: run.stamp)
    runs = _without_trials(runs) if config.subject else runs
    sides = [] if bad_files else _sides(runs)
    if sides:  # They follow each other, whatever their commits and branches are.
        runs = [replace(described[side.id], in_baseline=True) for side in sides]

    ancestry = git.Ancestry(config.repositories(), (run.commit for run in runs))
    shared = Shared(np.frombuffer(contents.cells, _CELL), places, keys, ancestry, config.accept)
    # Runs of different paths all have the driver's rows.
    baselines = {number for number, key in keys.items() if key.path in BASELINES}

    def series_of(run: RunInfo) -> set[int]:
        every = set(shared.numbers(run).tolist())
        return every - baselines or every

    order = Order(runs, ancestry, series_of)
    identity.carry_on(runs, shared)
    identity.tell_programs_apart(runs, shared)
    directions.turn_cells(shared.cells, keys, config)

    by_track = defaultdict(list)
    for run in reversed(runs):
        by_track[run.track].append(run)
    tracks = [
        TrackHistory(
            newest_first[::-1] if sides else _without_edited(order.arranged(newest_first), shared), shared
        )
        for newest_first in by_track.values()
    ]
    return History(store, tracks, order, bad_files, sides)

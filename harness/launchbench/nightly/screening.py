"""Where a screen starts: at the last run that a job judged to the end, so that no commit goes unscreened."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Onset, SeriesName
from launchbench.gate.history import History
from launchbench.gate.series import onset
from launchbench.gate.track_history import Cuts
from launchbench.support import git
from launchbench.support.errors import InputError
from launchbench.support.files import write_atomically


def _mark(store: Store, run_id: str) -> Path:
    return store.rechecks(run_id).folder / "judged.json"


def note_judged(store: Store, run_id: str) -> None:
    """Without the note, the next screen only starts earlier."""
    if not (file := _mark(store, run_id)).exists():
        with suppress(InputError, OSError):
            store.rechecks(run_id).check_writable()
            write_atomically(file, b"{}\n")


class ScreenRanges:
    def __init__(self, past: History, run_id: str, config: Config) -> None:
        track, position = past.locate(run_id)
        earlier = track.baseline[track.baseline < position].tolist()
        strangers = track.ancestry.strangers(track.runs[position].commit)
        ancestors = [at for at in earlier if track.runs[at].commit not in strangers]
        self._store, self._track = past.store, track
        self._chain = np.array([*(ancestors or earlier[-1:]), position])
        self._cuts = Cuts(track, self._chain, config.accept)
        self._keys = {key.name: key for key in track.keys_at(position)}

    def of(self, name: SeriesName) -> Onset | None:
        """Return the two runs between which a series is screened. None if no commit lies between them."""
        series = self._track.series(self._keys[name], self._chain)
        newest, accepted = len(series.positions) - 1, self._cuts.first(series)
        if accepted >= newest:
            return None
        newest_first = range(newest - 1, accepted - 1, -1)
        judged = (at for at in newest_first if _mark(self._store, series.run_at(at).id).exists())
        # No job has judged the runs that a first job filled in.
        filled = (at for at in range(newest) if series.run_at(at).cell)
        start, end = series.run_at(next(judged, accepted or next(filled, newest - 1))), series.run_at(newest)
        return onset(start, end) if start.commit and not git.is_same(start.commit, end.commit) else None

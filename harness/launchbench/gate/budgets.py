"""A run's overheads against the limits in the settings."""

from typing import Literal

import numpy as np

from launchbench.core.settings.config import Config
from launchbench.core.verdicts import BudgetResult
from launchbench.gate.track_history import TrackHistory


def of_run(track: TrackHistory, position: int, config: Config) -> list[BudgetResult]:
    """A budget fails once the whole interval is above it."""
    found = []
    for key in track.keys_at(position):
        if (limit := config.budget_of(key)) is not None:
            (point,) = track.series(key, np.array([position])).points()
            verdict: Literal["within", "over", "inconclusive"] = "within"
            if point.value > limit:
                verdict = "over" if point.low is None or point.low > limit else "inconclusive"
            found.append(BudgetResult(*key.name, key.unit, point.value, limit, verdict))
    return found

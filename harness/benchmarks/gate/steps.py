"""The step detector beside asv's and Otava's, on made-up histories and on Firefox's."""

import importlib
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from launchbench import _stats
from launchbench.core.readings import Reading
from launchbench.core.series_keys import SeriesKey
from launchbench.core.settings.config import Config

Values = NDArray[np.float64]
Detector = Callable[[Values], list[int]]
"""Returns the index of the first value at each new level."""

NIGHTS = 200
SIGMA = 0.02
TOLERANCE = 2
SCORED = ("normal", "heavy-tailed", "spiky", "correlated")
AWKWARD = ("repeated values", "two modes", "drift", "changing noise", "strongly correlated")
_THRESHOLD = Config().limits(SeriesKey("", "", "time", "ns", 1, paired=False)).threshold


def launchbench(values: Values) -> list[int]:
    """What `changes` lists."""
    readings = np.tile(Reading(0, 0, 0), (len(values), 1))
    readings[:, 0] = values
    (model,) = _stats.model_together([_stats.Trend(readings, _stats.Kind(0, False), [])], [_THRESHOLD], 1)
    return [begin for begin, _, _, listed, gradual in model.levels() if listed and not gradual]


def asv(values: Values) -> list[int]:
    return [step[0] for step in importlib.import_module("asv.step_detect").detect_steps(values.tolist())[1:]]


def otava(values: Values) -> list[int]:
    found, _ = importlib.import_module("otava.analysis").compute_change_points(values.tolist())
    return [int(point.index) for point in found]


DETECTORS: dict[str, Detector] = {"launchbench": launchbench, "asv": asv, "otava": otava}


def noise(kind: str, random: np.random.Generator, nights: int = NIGHTS) -> Values:
    """In units of sigma."""
    normal = random.normal(size=nights)
    match kind:
        case "heavy-tailed":
            return random.standard_t(3, nights) / 3**0.5
        case "spiky":
            return normal + (random.random(nights) < 0.05) * random.uniform(5, 15, nights)
        case "correlated" | "strongly correlated":
            carried = 0.5 if kind == "correlated" else 0.8
            for night in range(1, nights):
                normal[night] = carried * normal[night - 1] + (1 - carried**2) ** 0.5 * normal[night]
        case "repeated values":
            return (normal / 3).round() * 3
        case "two modes":
            return normal / 4 + (random.random(nights) < random.uniform(0.1, 0.5)) * 2.0
        case "drift":
            return normal + np.linspace(0, random.uniform(-6, 6), nights)
        case "changing noise":
            return normal * np.where(np.arange(nights) < random.integers(50, 150), 0.3, 1)
    return normal


def history(kind: str, random: np.random.Generator, steps: int) -> tuple[Values, list[int]]:
    """Steps of 3 to 8 sigma go up or down, at least 15 nights from each other and from the ends."""
    while True:
        places = np.sort(random.integers(15, NIGHTS - 14, steps))
        if (np.diff(places) >= 15).all():
            break
    moves = np.zeros(NIGHTS)
    moves[places] = random.uniform(3, 8, steps) * random.choice([-1, 1], steps)
    return 1000 * np.exp(SIGMA * (moves.cumsum() + noise(kind, random))), places.tolist()


def hits(found: Sequence[int], planted: Sequence[int], tolerance: int = TOLERANCE) -> int:
    return sum(any(abs(each - place) <= tolerance for each in found) for place in planted)


def score(detector: Detector, kind: str, histories: int, seed: int) -> dict[str, float]:
    random = np.random.default_rng([seed, (*SCORED, *AWKWARD).index(kind)])
    right = listed = planted = alarmed = 0
    for number in range(histories):
        values, places = history(kind, random, 1 + number % 3)
        found = detector(values)
        right, listed, planted = right + hits(found, places), listed + len(found), planted + len(places)
        alarmed += bool(detector(history(kind, random, 0)[0]))
    return {"f1": round(2 * right / (listed + planted), 4), "flat_with_alarm": alarmed / histories}


def _milliseconds(detector: Detector) -> float:
    values = 1000 + 20 * np.random.default_rng(0).normal(size=3650) + 100 * (np.arange(3650) // 1000)
    start = time.process_time()
    detector(values)
    return round(1000 * (time.process_time() - start), 2)


def simulated(histories: int, seed: int) -> dict[str, Any]:
    found: dict[str, Any] = {"histories_of_each_kind": histories, "seed": seed}
    for name, detector in DETECTORS.items():
        kinds = {kind: score(detector, kind, histories, seed) for kind in (*SCORED, *AWKWARD)}
        means = {
            key: round(float(np.mean([kinds[kind][key] for kind in SCORED])), 4) for key in kinds["normal"]
        }
        found[name] = {**means, "kinds": kinds, "cpu_ms_for_3650_nights": _milliseconds(detector)}
    return found


def firefox_series(folder: Path) -> dict[str, tuple[Values, list[int]]]:
    """Mozilla's developers pinned these changes in the tests of Treeherder and of perfherder2."""
    found = {}
    pinned = {"runs2": [1357704596, 1358971894, 1365014104], "a11y": [1366197637, 1367799757]}
    for name, times in pinned.items():
        runs = json.loads((folder / f"series_mozilla_talos_{name}.json").read_text())["test_runs"]
        dates, values = np.array(sorted((run[2], run[3]) for run in runs)).T
        found[f"talos {name}"] = values, np.searchsorted(dates, times).tolist()
    document = json.loads((folder / "series_perfherder_speedometer3_wandering.json").read_text())
    found["speedometer3"] = np.array(document["means"]), [document["alertedStepIndex"]]
    return found


def firefox(folder: Path) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for series, (values, listed) in firefox_series(folder).items():
        found[series] = {"values": len(values), "listed": listed}
        for name, detector in DETECTORS.items():
            steps = detector(values)
            right = hits(steps, listed, 5)
            found[series][name] = {"found": right, "extra": len(steps) - right, "steps": steps}
    return found

"""The gate on real `--quick` runs of the null driver, beside a load that comes and goes.

Each night is judged by the ten unchanged nights before it. A trial is a night on which one series really does
more work. It is measured again as `check` does it, and then left out of the history.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import repeats

from launchbench.core import run_file
from launchbench.core.runs import Run
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Report, SeriesName
from launchbench.experiments import remeasure
from launchbench.gate import check, compare, history
from launchbench.measure import selection, session
from launchbench.measure.probe import DriverChoice
from launchbench.support.progress import ignore

HISTORY = 10
SIZES = (0.1, 0.2, 0.5)
CONFIG = Config()
_CASES = (
    *("ctx_get_current", "ctx_get_device", "event_query", "event_record", "stream_query"),
    *(
        "launch_empty_kernel",
        "launch_small_kernel",
        "launch_16_args",
        "stream_create_destroy",
        "mem_alloc_free",
    ),
)
_PATHS = "py-my-culite,py-my-ctypes,py-my-cuda-bindings"
_PLUGINS = [Path(__file__).with_name("slowed_paths.py")]
_LEAST_OVERHEAD = 100
"""Of a series that is slowed. Below it, the default threshold of 5 ns is more than 5%."""
_EMPTY_LOOP = 8
"""About the nanoseconds of one turn of a Python loop, which a further call takes too."""


@dataclass(frozen=True)
class Night:
    run: Run
    check: Report
    compare: Report
    """With the night before, in a store with the history."""
    compare_alone: Report
    rechecks: int


def _run() -> Run:
    chosen = selection.select(_CASES, _PATHS, _PLUGINS)
    return session.measure(session.Request(chosen, DriverChoice.NULL, quick=True, branch="main"), ignore)


def judged(store: Store, run: Run, previous: Run, measurer: remeasure.Measurer) -> Night:
    past = history.load(store, CONFIG)
    pair = partial(compare.compare, previous, run, CONFIG)
    with_history = pair(compare.habits_of(previous, store, CONFIG))
    report = remeasure.settle(check.check(past, CONFIG, run.id), past, CONFIG, measurer)
    return Night(run, report, with_history, pair(), len(store.rechecks(run.id).files()))


def _night(folder: Path, kept: Store, earlier: Sequence[Run]) -> Night:
    """Measure and judge in a store of its own, which holds the last ten of the kept nights."""
    store = Store(folder)
    store.check_writable()
    for run in earlier[-HISTORY:]:
        (folder / (run.id + run_file.SUFFIX)).hardlink_to(kept.folder / (run.id + run_file.SUFFIX))
        if (rechecks := kept.rechecks(run.id).folder).exists():
            shutil.copytree(rechecks, store.rechecks(run.id).folder)
    store.add(run := _run())
    return judged(store, run, earlier[-1], partial(remeasure.here, CONFIG, _PLUGINS, ignore))


def _usual(runs: Sequence[Run]) -> dict[SeriesName, tuple[float, float]]:
    """Return each path's median overhead and driver time."""
    found = defaultdict(list)
    for row in (row for run in runs for row in run.results):
        if row.overhead and row.path in _PATHS.split(","):
            found[row.case, row.path, row.metric].append((row.overhead.value, row.driver_time or 0))
    return {name: tuple(np.median(pairs, 0).tolist()) for name, pairs in found.items()}


def _of(report: Report, name: SeriesName) -> Comparison:
    return next(each for each in report.comparisons if each.name == name)


def _intervals(reports: Sequence[Report]) -> dict[str, float]:
    """The true change is zero. The width is against that which the changes' own spread implies."""
    by_name = defaultdict(list)
    for each in (each for report in reports for each in report.comparisons if each.gated):
        by_name[each.name].append((each.delta_ns, each.delta_low, each.delta_high))
    tables = [np.array(rows, float).T for rows in by_name.values()]
    widths = [np.mean(high - low) / (2 * 1.96 * np.sqrt(np.mean(delta**2))) for delta, low, high in tables]
    return {
        "coverage": round(float(np.mean([(low <= 0) & (high >= 0) for _, low, high in tables])), 3),
        "width_over_implied": round(float(np.median(widths)), 2),
        "widest_over_implied": round(float(max(widths)), 2),
    }


def summary(
    kept: Store, unchanged: Sequence[Night], trials: dict[float, list[tuple[SeriesName, Night]]]
) -> dict[str, Any]:
    kinds = ("check", "compare", "compare_alone")
    speeds = [statistics.median(row.yardsticks) for night in unchanged for row in night.run.results[-1:]]
    found: dict[str, Any] = {
        "track": str(unchanged[0].check.track),
        "series": len(unchanged[0].check.comparisons),
        "gated_series": sum(each.gated for each in unchanged[0].check.comparisons),
        "slowest_yardstick_over_fastest": round(max(speeds) / min(speeds), 2),
        "unchanged": {
            "nights": len(unchanged),
            "nights_measured_again": sum(n.rechecks > 0 for n in unchanged),
        },
        "overheads": repeats.intervals(kept),
    }
    for kind in kinds:
        reports = [getattr(night, kind) for night in unchanged]
        found["unchanged"][kind] = {
            "failed": sum(report.exit_code() != 0 for report in reports),
            "with_an_inconclusive": sum(report.undecided > 0 for report in reports),
            **_intervals(reports),
        }
    for size, nights in trials.items():
        rises = [_of(night.check, name).relative or 0 for name, night in nights]
        own = found[f"+{size:.0%}"] = {
            "trials": len(nights),
            "median_rise": round(statistics.median(rises), 3),
        }
        own["series"] = len({name for name, _ in nights})
        for kind in kinds:
            own[kind] = sum(_of(getattr(night, kind), name).fails for name, night in nights)
    return found


def measure(nights: int, seed: int, keep: Path | None) -> dict[str, Any]:
    command = [sys.executable, str(Path(__file__).with_name("load.py")), str(seed)]
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(command) as load:
        try:
            return _measure(nights, seed, keep or Path(scratch)) | {"seed": seed}
        finally:
            load.kill()


def _measure(nights: int, seed: int, folder: Path) -> dict[str, Any]:
    kept = Store(folder / "unchanged")
    kept.check_writable()
    runs = [_run() for _ in range(HISTORY)]
    for run in runs:
        kept.add(run)
    usual = _usual(runs)
    eligible = sorted(name for name, (overhead, _) in usual.items() if overhead >= _LEAST_OVERHEAD)
    targets = cycle(random.Random(seed).sample(eligible, len(eligible)))
    unchanged: list[Night] = []
    trials: dict[float, list[tuple[SeriesName, Night]]] = {size: [] for size in SIZES}
    for number in range(nights):
        if number % 5 in (1, 3):
            case, path, _ = name = next(targets)
            overhead, driver = usual[name]
            for size in SIZES:
                os.environ["LAUNCHBENCH_SLOWED"] = (
                    f"{path} {case} {size * overhead / (overhead + driver + _EMPTY_LOOP)}"
                )
                trials[size].append((name, _night(folder / f"{number} {size} {path} {case}", kept, runs)))
            del os.environ["LAUNCHBENCH_SLOWED"]
        unchanged.append(night := _night(folder / str(number), kept, runs))
        runs.append(night.run)
        kept.add(night.run)
        if night.rechecks:
            shutil.copytree(
                Store(folder / str(number)).rechecks(night.run.id).folder, kept.rechecks(night.run.id).folder
            )
    return summary(kept, unchanged, trials)

"""Repeated runs of one build: whether the intervals hold, and what best tells the machine's speed."""

import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from launchbench.core import run_file
from launchbench.core.runs import Row, Run
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Report
from launchbench.gate import check, compare, history, models

CONFIG = Config()
_SPEEDS: dict[str, Callable[[Row], float]] = {
    "nothing": lambda _row: 1,
    "the_drivers_time": lambda row: row.driver_time or 1,
    "the_native_yardstick": lambda row: statistics.geometric_mean(row.other_yardsticks),
    "the_python_yardstick": lambda row: statistics.geometric_mean(row.yardsticks),
}


def intervals(store: Store) -> dict[str, Any]:
    """How often a run's interval holds the mean of all runs, as measured and at the reference speed."""
    (track,) = history.load(store, CONFIG).tracks
    found = defaultdict(list)
    for key, (series, model) in models.of_baseline(store, track, CONFIG).items():
        for name, each in (("as_measured", series), ("at_reference_speed", series.as_judged(model))):
            if CONFIG.limits(key).gated:
                values, margins = each.values, each.margins
                covered = np.mean(np.abs(values - values.mean()) <= margins)
                scatter = values.std() / abs(values.mean())
                found[name].append((covered, scatter, margins.mean() / 1.96 / values.std()))
    return {
        name: {
            "coverage": round(statistics.fmean(row[0] for row in rows), 3),
            "median_scatter": round(statistics.median(row[1] for row in rows), 4),
            "width_over_implied": round(statistics.median(row[2] for row in rows), 2),
            "widest_over_implied": round(max(row[2] for row in rows), 2),
        }
        for name, rows in found.items()
    }


def _scatter_divided_by(runs: Sequence[Run]) -> dict[str, float]:
    """Of the median Python series, once each run's overhead is divided by a measure of its speed."""
    series = defaultdict(list)
    for row in (row for run in runs for row in run.results if row.overhead and row.path.startswith("py-")):
        series[row.case, row.path].append(row)

    def scatter(rows: Sequence[Row], speed: Callable[[Row], float]) -> float:
        values = [statistics.fmean(row.overheads) / speed(row) for row in rows]
        return statistics.stdev(values) / statistics.fmean(values)

    return {
        name: round(statistics.median(scatter(rows, speed) for rows in series.values()), 4)
        for name, speed in _SPEEDS.items()
    }


def _called_different(reports: Sequence[Report]) -> dict[str, int]:
    called = [
        sum(each.gated and each.verdict in ("slower", "faster") for each in report.comparisons)
        for report in reports
    ]
    return {"tried": len(called), "with_a_row_called_slower_or_faster": sum(map(bool, called))}


def measure(hosts: Sequence[Path]) -> dict[str, Any]:
    first, second = ([run_file.read(file) for file in Store(host).files()] for host in hosts)
    runs = first + second
    speeds = [statistics.geometric_mean(run.results[-1].yardsticks) for run in runs]
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        for run in runs:
            store.add(run)
        past = history.load(store, CONFIG)
        return {
            "track": str(past.tracks[0].track),
            "runs": [len(first), len(second)],
            "slowest_yardstick_over_fastest": round(max(speeds) / min(speeds), 2),
            "overheads": intervals(store),
            "scatter_divided_by": _scatter_divided_by(runs),
            "compare_across_hosts": _called_different(
                [compare.compare(old, new, CONFIG) for old, new in product(first, second)]
            ),
            "check_after_the_move": _called_different([check.check(past, CONFIG, run.id) for run in second]),
        }

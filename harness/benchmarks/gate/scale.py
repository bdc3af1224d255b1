"""The time and memory of `check` and `changes` on long histories."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from launchbench import index
from launchbench.gate import synthetic
from launchbench.store import Store

SERIES = 500


def _cost(command: str, store: Path) -> dict[str, float]:
    start = time.monotonic()
    arguments = [sys.executable, "-m", "launchbench", command, "--store", str(store)]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise RuntimeError(f"{command} failed on {store}")
    return {
        "seconds": round(time.monotonic() - start, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "megabytes": round(usage.ru_maxrss * 1024 / 1e6),
    }


def _middle(command: str, store: Path) -> dict[str, float]:
    costs = [_cost(command, store) for _ in range(3)]
    return {key: sorted(cost[key] for cost in costs)[1] for key in costs[0]}


def measure(sizes: list[int]) -> dict[str, Any]:
    """One store grows through the sizes. Each figure is the median of three fresh processes."""
    found: dict[str, Any] = {"series": SERIES}
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        for nights, run in enumerate(synthetic.runs(max(sizes), SERIES), 1):
            store.add(run)
            if nights not in sizes:
                continue
            costs = found[f"{nights} nights"] = {
                name: _middle(name, store.folder) for name in ("check", "changes")
            }
            if nights == min(sizes) and (file := index.location(store.folder)):
                file.unlink()
                costs["check with no index"] = _cost("check", store.folder)
    return found

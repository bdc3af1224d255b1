"""Tries each stated limit of an input's size from both sides, with 2 GB of memory. Prints JSON.

Usage: python scripts/bench_limits.py > results/reference/limits.json
"""

import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from launchbench.core import records, run_file
from launchbench.formats import csv_table, interface, json_nodes, scalars
from launchbench.formats.kinds import history_csv
from launchbench.measure.machine import cpu

MEMORY = 2_000_000_000
_HISTORY = "date,commit,benchmark,value,unit\n"
_RUN = (
    '{"format":"launchbench-run","version":1,"id":"20260101-000000-0","date":"2026-01-01","seconds":1,'
    '"environment":{"driver_kind":null,"gpu":null},"settings":null,"controls":[],"results":[%s],"samples":[%s]}'
)


def _joined(item: Callable[[int], str], count: int, separator: str = ",") -> str:
    return separator.join(map(item, range(count)))


def _padded(text: str, size: int) -> str:
    return text + " " * (size - len(text)) if size > len(text) else text


def _gbench(rows: int, more: str = "") -> str:
    listed = _joined(lambda at: f'{{"name":"BM_{at}","real_time":1.5,"iterations":9{more}}}', rows)
    return f'{{"context":{{}},"benchmarks":[{listed}]}}'


def _pyperf(runs: int, values: int) -> str:
    listed = _joined(lambda _at: f'{{"values":[{_joined(lambda _at: "0.1", values)}]}}', runs)
    return f'{{"benchmarks":[{{"metadata":{{"name":"a"}},"runs":[{listed}]}}]}}'


def _long_history(size: int) -> str:
    night = _joined(lambda at: f"2026-01-01,COMMIT,group.case_{at:04},3880.25,ns\n", 1000, "")
    nights = _joined(lambda at: night.replace("COMMIT", f"{at:06}"), (size - 100) // len(night), "")
    return _HISTORY + nights + "\n" * (size - len(nights) - len(_HISTORY))


def _run_of_samples(size: int) -> str:
    sample = (
        f'{{"case":"a","path":"b","batch":1,"times":{{"b":[{_joined(lambda at: str(1000 + at), 400)}]}}}}'
    )
    row = '{"case":"a","path":"b","status":"ok","median":1}'
    return _padded(_RUN % (row, _joined(lambda _at: sample, (size - 400) // (len(sample) + 1))), size)


def _run_of_rows(count: int) -> str:
    return _RUN % (_joined(lambda at: f'{{"case":"a{at}","path":"b","status":"ok"}}', count), "")


LIMITS: dict[str, tuple[int, Callable[[int], str]]] = {
    "bytes of a history CSV": (run_file.LARGEST, _long_history),
    "bytes of a run file": (run_file.LARGEST, _run_of_samples),
    "objects and lists of a run file": (records.MOST_CONTAINERS, lambda count: _run_of_rows(count - 3)),
    "bytes of JSON": (
        json_nodes.LARGEST,
        lambda size: _padded(_gbench(240_000, f',"label":"{"x" * 200}"'), size),
    ),
    "objects and lists of JSON": (
        records.MOST_CONTAINERS,
        lambda count: _pyperf((count - 5) // 2 + count % 2, 1),
    ),
    "values of JSON": (records.MOST_VALUES, lambda count: _pyperf(1, count)),
    "depth of JSON": (
        json_nodes.DEEPEST,
        lambda depth: _gbench(1, f',"x":{"[" * (depth - 3)}{"]" * (depth - 3)}'),
    ),
    "benchmarks of JSON": (interface.MOST_ROWS, _gbench),
    "rows of a Google Benchmark CSV": (
        interface.MOST_ROWS,
        lambda rows: (
            "name,iterations,real_time,time_unit\n" + _joined(lambda at: f"BM_{at},9,1.5,ns\n", rows, "")
        ),
    ),
    "runs of a history CSV": (
        history_csv.MOST_RUNS,
        lambda runs: _HISTORY + _joined(lambda at: f"2026-01-01,c{at},a,1,ns\n", runs, ""),
    ),
    "series of a history CSV": (
        history_csv.MOST_SERIES,
        lambda series: _HISTORY + _joined(lambda at: f"2026-01-01,c,a{at},1,ns\n", series, ""),
    ),
    "characters of a line": (
        csv_table.LONGEST_LINE,
        lambda size: _HISTORY + _padded("2026-01-01,c,a,1,ns", size - 1) + "\n",
    ),
    "characters of a name": (
        scalars.LONGEST_NAME,
        lambda size: f"{_HISTORY}2026-01-01,c,{'a' * size},1,ns\n",
    ),
}


def _imported(text: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "input.gz")).write_bytes(gzip.compress(text.encode(), 1))
        command = [sys.executable, "-m", "launchbench", "import", str(file), "--store", f"{folder}/store"]
        start = time.monotonic()
        done = subprocess.run(
            command,
            env=os.environ | {"LAUNCHBENCH_INDEX_DIR": folder},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
            capture_output=True,
            text=True,
            check=False,
        )
    said = done.stderr.rpartition("input.gz: ")[2].strip() if done.returncode else None
    return {"exit_code": done.returncode, "seconds": round(time.monotonic() - start, 1), "said": said}


def main() -> None:
    found = {
        name: {"limit": limit, "at_it": _imported(make(limit)), "over_it": _imported(make(limit + 1))}
        for name, (limit, make) in LIMITS.items()
        if not sys.argv[1:] or name in sys.argv[1:]
    }
    print(json.dumps({"cpu": cpu.model(), "memory": MEMORY, "limits": found}, indent=1))


if __name__ == "__main__":
    main()

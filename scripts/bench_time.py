"""Time the suite's saxpy calls with `launchbench time`, beside their rows in a run. Prints JSON.

Usage: python scripts/bench_time.py RUN_FILE. It needs the GPU of that run, torch, CuPy and Triton.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

LAUNCHBENCH = (sys.executable, "-m", "launchbench")
PROGRAMS = Path(__file__).with_name("profiled")
STATEMENTS = {
    "py-culite": "with_culite[blocks, threads](a, x, y, n)",
    "py-triton": "with_triton[(blocks,)](a, x, y, n, BLOCK_SIZE=threads)",
    "py-torch": "y.add_(x, alpha=a)",
    "py-cupy": "with_cupy((blocks,), (threads,), (float32(a), cupy_x, cupy_y, int32(n)))",
}


def answer(*arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([*LAUNCHBENCH, *arguments, "--json"], cwd=PROGRAMS))


def main(file: Path) -> None:
    run = answer("show", file.resolve())
    rows = {row["path"]: row for row in run["results"] if row["case"] == "everyday.saxpy"}
    timed = answer("time", "--driver", "gpu", "-s", "from saxpy_setup import *", *STATEMENTS.values())
    paths = {
        path: {"time": found, "suite": {key: rows[path][key] for key in ("median", "overhead")}}
        for path, found in zip(STATEMENTS, timed["statements"], strict=True)
    }
    print(json.dumps({"run": run["id"], "environment": timed["environment"], "paths": paths}, indent=2))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

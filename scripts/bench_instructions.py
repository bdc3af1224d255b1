"""How closely instruction counts repeat, and whether `check` catches 2% more. Prints JSON.

Usage: python scripts/bench_instructions.py > results/reference/instructions.json
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

REPEATS = 4
CASES = ("ctx_get_current", "launch_empty_kernel", "launch_16_args", "launch_512_args", "event", "memory")
PLANTED_CASE = "launch.launch_512_args"
PLANTED_SHARE = 0.02

# py-culite's launch, with as many idle statements after it as PLANTED says.
PLUGIN = """
import os
from launchbench_worker.api import timed
from launchbench_worker.paths.py_culite import PyCulite

class Planted(PyCulite):
    name = "planted"

    def _launch_loop(self, launch, sets):
        idle = int(os.environ["PLANTED"]) if launch.count == 512 else 0
        return timed("kernel(*values)" + "\\nother = values" * idle, kernel=self._launcher(launch))
"""


def launchbench(folder: Path, *arguments: str, planted: int = 0, padding: int = 0) -> tuple[int, Any]:
    command = [sys.executable, "-m", "launchbench", *arguments, "--store", "store", "--json"]
    # The size of the environment moves the stack and the heap, as another machine's would.
    variables = {**os.environ, "PLANTED": str(planted), "PADDING": "x" * padding}
    done = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, check=False)
    return done.returncode, json.loads(done.stdout)


def count(folder: Path, paths: str, cases: tuple[str, ...], planted: int = 0, padding: int = 0) -> Any:
    filters = [part for case in cases for part in ("--filter", case)]
    options = ["--metric", "instructions", "--plugin", "plugin.py", "--paths", paths, "--branch", "main"]
    return launchbench(folder, "run", *options, *filters, planted=planted, padding=padding)[1]


def counts_of(run: Any) -> dict[tuple[str, str], float]:
    return {(row["case"], row["path"]): row["median"] for row in run["results"] if row["status"] == "ok"}


def new_folder(parent: str, name: str) -> Path:
    folder = Path(parent, name)
    folder.mkdir()
    (folder / "plugin.py").write_text(PLUGIN)
    return folder


def main() -> None:
    with tempfile.TemporaryDirectory() as parent:
        folder, seen, exit_codes = new_folder(parent, "history"), defaultdict(list), []
        for repeat in range(REPEATS):
            run = count(folder, "culite,planted,py-cuda-bindings", CASES, padding=repeat * 1001)
            for key, value in counts_of(run).items():
                seen[key].append(value)
            if repeat:
                exit_codes.append(launchbench(folder, "check", "--plugin", "plugin.py")[0])
        spreads = sorted(((max(values) / min(values) - 1, key) for key, values in seen.items()), reverse=True)

        key = (PLANTED_CASE, "planted")
        trial = counts_of(count(new_folder(parent, "trial"), "planted", (PLANTED_CASE,), planted=100))
        usual = seen[key][0]
        idle = round(100 * PLANTED_SHARE * usual / (trial[key] - usual))
        planted = counts_of(count(folder, "culite,planted,py-cuda-bindings", CASES, planted=idle))
        exit_code, report = launchbench(folder, "check", "--plugin", "plugin.py", planted=idle)

    slower = [[row["case"], row["path"]] for row in report["comparisons"] if row["verdict"] == "slower"]
    result = {
        "environment": run["environment"],
        "runs": REPEATS,
        "rows": len(spreads),
        "rows_within_a_thousandth": sum(spread <= 0.001 for spread, _ in spreads),
        "widest_spreads": [{"case": c, "path": p, "spread": round(s, 5)} for s, (c, p) in spreads[:5]],
        "exit_codes_unchanged": exit_codes,
        "planted": {"share": round(planted[key] / usual - 1, 4), "exit_code": exit_code, "slower": slower},
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()

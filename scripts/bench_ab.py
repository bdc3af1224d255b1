"""How often `ab` cries wolf, and whether it sees a small planted cost. Each command prints JSON."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from launchbench import _stats
from launchbench.core import run_file
from launchbench.experiments.builds import cache

app = typer.Typer(help=__doc__)

ROOT = Path(__file__).resolve().parent.parent
CASES = ("launch_empty_kernel", "launch_16_args", "ctx_get_current", "event_create_destroy", "event_record")
PLANTED_IN = "cpp/include/culite/function.hpp"
PLANTED_ABOVE = "    detail::PackedArguments packed{arguments, bytes};\n"
# A fence holds up what follows it, so the processor cannot hide the cost behind the driver's work.
FENCES = 'asm volatile(".rept {}; lfence; .endr");'
CALIBRATION = f"""
#include <chrono>
#include <cstdio>
int main() {{
  for (int trial = 0; trial < 51; ++trial) {{
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < 10000; ++i) {FENCES.format(10)}
    std::printf("%f\\n", (std::chrono::steady_clock::now() - start).count() / 1e5);
  }}
}}
"""


def ab(folder: Path, *arguments: str) -> Any:
    command = [sys.executable, "-m", "launchbench", "ab", *arguments, "--store", f"{folder}/store", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return json.loads(done.stdout)


@app.command()
def itself(
    side: Annotated[str, typer.Argument(help="As for ab.")] = "HEAD",
    runs: Annotated[int, typer.Option(min=1)] = 100,
    python: str = sys.executable,
) -> None:
    """Compare a build with itself in many short runs on the null driver."""
    options = ["--quick", "--driver", "null", "--paths", "culite,py-culite", "--python", python]
    options += [part for case in CASES for part in ("--filter", case)]
    with tempfile.TemporaryDirectory() as folder:
        reports = [ab(Path(folder), side, side, *options) for _ in range(runs)]
    rows = [row for report in reports for row in report["comparisons"]]
    verdicts = [{each["verdict"] for each in report["comparisons"] + report["means"]} for report in reports]
    result = {
        "track": reports[0]["track"],
        "load_average": round(os.getloadavg()[2], 1),
        "runs": runs,
        "runs_with_a_difference": sum(bool(found & {"slower", "faster"}) for found in verdicts),
        "rows": Counter(row["verdict"] for row in rows),
        "intervals_that_hold_zero": sum(row["delta_low"] <= 0 <= row["delta_high"] for row in rows),
    }
    print(json.dumps(result, indent=2))


def _recorded_differences(folder: Path) -> list[list[float]]:
    """Of the first twelve rounds of each row, between the two runs in a folder."""
    runs = [run_file.read(file, samples=False) for file in sorted(folder.glob(f"*{run_file.SUFFIX}"))[:2]]
    old, new = ({(row.case, row.path): row.overheads[:12] for row in run.results} for run in runs)
    pairs = [
        (values, new[name]) for name, values in old.items() if len(values) == len(new.get(name, ())) == 12
    ]
    return [[after - before for before, after in zip(*pair, strict=True)] for pair in pairs]


def _judged(differences: list[float]) -> tuple[float, float]:
    ((_, delta, margin),) = _stats.compare_interleaved([_stats.Interleaved(differences, 0)], 0.05)
    return delta, margin or 0


@app.command()
def stalls(folders: Annotated[list[Path], typer.Argument(help="Each holds the runs of an A/B.")]) -> None:
    """Add a stall of 20 standard deviations to each recorded round in turn. How does the interval widen?"""
    chance, result = random.Random(1), {}
    for folder in folders:
        rows, widenings, narrowings, held = _recorded_differences(folder), [], [], []
        for row in rows:
            margin, stall, centre = _judged(row)[1], 20 * statistics.stdev(row), statistics.median(row)
            mean, low, _ = _stats.mean_interval(row)
            narrowings.append(margin / (mean - low))
            for at in range(len(row)):
                widenings.append(_judged([*row[:at], row[at] + stall, *row[at + 1 :]])[1] / margin)
            # With random signs the true difference is zero, and the recorded noise stays.
            flipped = (
                _judged([(each - centre) * chance.choice((-1, 1)) for each in row]) for _ in range(200)
            )
            held += [abs(delta) <= half_width for delta, half_width in flipped]
        result[folder.as_posix()] = {
            "rows": len(rows),
            "width_over_the_plain_mean": round(statistics.geometric_mean(narrowings), 2),
            "median_widening": round(statistics.median(widenings), 2),
            "widened_by_at_most_a_fifth": round(statistics.fmean(each <= 1.2 for each in widenings), 3),
            "intervals_that_hold_zero": round(statistics.fmean(held), 3),
        }
    print(json.dumps(result, indent=2))


def fences_for(nanoseconds: float, folder: Path) -> tuple[int, float]:
    """Return how many come nearest, and what each takes by itself."""
    compiler = [os.environ.get("CXX", "c++"), "-O2", "-x", "c++", "-", "-o", f"{folder}/calibration"]
    subprocess.run(compiler, input=CALIBRATION, text=True, check=True)
    each = sorted(map(float, subprocess.check_output([folder / "calibration"]).split()))[25]
    return max(round(nanoseconds / each), 1), each


@app.command()
def planted(
    nanoseconds: float = 50, driver: str = "gpu", runs: Annotated[int, typer.Option(min=1)] = 3
) -> None:
    """Add a cost to culite's launch in a scratch clone, on x86-64. The null driver shows its true size."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        count, each = fences_for(nanoseconds, folder)
        subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
        os.chdir(folder / "clone")
        os.environ[cache.VARIABLE] = str(folder / "builds")
        text = Path(PLANTED_IN).read_text()
        if text.count(PLANTED_ABOVE) != 1:
            sys.exit(f"{PLANTED_IN} no longer has the line to plant the cost above")
        Path(PLANTED_IN).write_text(text.replace(PLANTED_ABOVE, f"{FENCES.format(count)}\n{PLANTED_ABOVE}"))
        options = ("HEAD", ".", "--paths", "culite", "--filter", CASES[0], "--filter", "event_record")
        on_null = ab(folder, *options, "--driver", "null", "--processes", "12")
        reports = []
        for _ in range(runs):
            start = time.monotonic()
            reports.append(ab(folder, *options, "--driver", driver, "--max-time", "50"))
            reports[-1]["seconds"] = round(time.monotonic() - start, 1)

    def rows(report: Any) -> list[dict[str, Any]]:
        keys = ("case", "verdict", "before", "delta_ns", "delta_low", "delta_high", "ratio")
        return [{key: row[key] for key in keys} for row in report["comparisons"]]

    result = {
        "track": reports[0]["track"],
        "planted_ns": round(count * each, 1),
        "on_the_null_driver": rows(on_null),
        "runs": [
            {"exit_code": each["exit_code"], "seconds": each["seconds"], "rows": rows(each)}
            for each in reports
        ],
    }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    app()

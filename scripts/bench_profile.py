"""Check `launchbench profile` on a program of each kind, and against torch.profiler and a real graph.

Usage: python scripts/bench_profile.py FOLDER. It needs a GPU, nvcc and torch. FOLDER gets profile.json, and
the screen and the timeline of the decoding loop.
"""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from rich.console import Console

from launchbench.cli.progress_bar import notify
from launchbench.measure import session, statements
from launchbench.measure.build import INSTALLED
from launchbench.measure.probe import DriverChoice
from launchbench.measure.profile import program
from launchbench.report.charts import timeline
from launchbench.report.terminal import profile_table
from launchbench.report.terminal.printer import Printer

PROGRAMS = Path(__file__).with_name("profiled")
DECODING = [sys.executable, str(PROGRAMS / "decoding.py")]
KINDS = ("launch-bound", "gpu-bound", "wait-bound", "host-bound")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with statements.bench(DriverChoice.GPU, INSTALLED, session.DEFAULT_TIMEOUT, notify) as bench:
        built = str(bench.work / "kinds")
        subprocess.run(["nvcc", "-O2", "-arch=native", PROGRAMS / "kinds.cu", "-o", built], check=True)
        kinds = {
            kind: program.run(bench, [built, kind], notify, output_to_errors=True).profile for kind in KINDS
        }
        theirs = json.loads(subprocess.check_output([*DECODING, "--compare"]))
        outcome = program.run(bench, DECODING, notify, output_to_errors=True)
    ours, plain = outcome.profile, theirs["plain_ns_a_token"]
    assert outcome.trace
    assert ours.length
    found = {
        "environment": asdict(outcome.environment),
        "kinds": {kind: {"verdict": each.verdict, "gpu_busy": each.gpu_busy} for kind, each in kinds.items()},
        "decoding": {
            "verdict": ours.verdict,
            "gpu_busy": ours.gpu_busy,
            "gpu_busy_under_the_tracer": ours.gpu_busy_traced,
            "gpu_busy_by_torch_profiler": theirs["gpu_busy"],
            "gpu_time_by_torch_profiler_over_untraced_time": theirs["gpu_ns_a_token"] / plain,
            "most_saving_predicted": (ours.graph_saving or 0) / ours.length,
            "saving_measured": 1 - theirs["graph_ns_a_token"] / plain,
            "ns_a_token": {"plain": plain, "graph": theirs["graph_ns_a_token"]},
        },
    }
    (folder / "profile.json").write_text(json.dumps(found, indent=2) + "\n")
    with (folder / "screen.txt").open("w") as screen:
        profile_table.print_profile(ours, outcome.environment, Printer(Console(file=screen, width=80)))
    timeline.save(ours, outcome.trace, outcome.environment, folder / "timeline.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

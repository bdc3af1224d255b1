"""Whether the stated intervals agree with the spread between repeated runs. Prints a Markdown table.

Usage: python scripts/bench_intervals.py FOLDER, which holds ten or more runs of the same cases.
"""

import math
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from launchbench import runfile
from launchbench.model import Estimate

LEAST_RUNS = 10

Seen = list[tuple[Estimate, float]]
"""Each run's overhead, and the standard error that it stated."""


def read(folder: Path) -> dict[tuple[str, str], Seen]:
    rows: dict[tuple[str, str], Seen] = defaultdict(list)
    for file in sorted(folder.glob("*" + runfile.SUFFIX)):
        for row in runfile.read(file).results:
            if row.overhead:
                error = statistics.stdev(row.overheads) / math.sqrt(len(row.overheads))
                rows[row.case.partition(".")[2], row.path].append((row.overhead, error))
    return {key: seen for key, seen in rows.items() if len(seen) >= LEAST_RUNS}


def main(folder: Path) -> None:
    if not (rows := read(folder)):
        sys.exit(f"{folder} does not hold {LEAST_RUNS} runs of any one case")
    print("| case | path | overhead | half-width | spread / stated | intervals that hold the mean |")
    print("|---|---|--:|--:|--:|--:|")
    ratios, held = [], 0
    for (case, path), seen in rows.items():
        values = [found.value for found, _ in seen]
        mean, stated = statistics.mean(values), math.sqrt(statistics.mean(error**2 for _, error in seen))
        width = statistics.median(found.high - found.value for found, _ in seen)
        holding = sum(found.low <= mean <= found.high for found, _ in seen)
        ratios.append(statistics.stdev(values) / stated)
        held += holding
        print(
            f"| `{case}` | `{path}` | {mean:+,.1f} | ±{width:,.1f} "
            f"| {ratios[-1]:.2f} | {holding} of {len(seen)} |"
        )
    total = sum(map(len, rows.values()))
    print(
        f"| all | | | | {statistics.median(ratios):.2f} (median) | {held} of {total} ({held / total:.0%}) |"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

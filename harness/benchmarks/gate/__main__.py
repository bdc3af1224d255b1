"""Measures the figures in docs/validation.md: python harness/benchmarks/gate PART."""

import argparse
import importlib.metadata
import json
import os
import platform
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import alarms
import live
import releases
import repeats
import scale
import steps
from suite import MACHINES

from launchbench.measure.machine import cpu, environment
from launchbench.support.files import write_atomically

PEERS = ("asv", "apache-otava")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("results/reference/gate"), help="the folder for PART.json"
    )
    parts = parser.add_subparsers(dest="part", required=True)
    part = parts.add_parser("steps", help=f"planted steps; needs {' and '.join(PEERS)}")
    part.add_argument("--histories", type=int, default=100)
    part.add_argument("--seed", type=int, default=2026)
    part.set_defaults(measure=lambda given: steps.simulated(given.histories, given.seed))
    part = parts.add_parser("firefox", help="Mozilla's series; needs the same")
    part.add_argument("folder", type=Path)
    part.set_defaults(measure=lambda given: steps.firefox(given.folder))
    for name in MACHINES:
        part = parts.add_parser(
            name, help=f"false alarms and detection in a made-up suite on a {name} machine"
        )
        part.add_argument("--stores", type=int, default=2)
        part.add_argument("--seed", type=int, default=2026)
        part.set_defaults(
            measure=lambda given: alarms.simulated(MACHINES[given.part], given.stores, given.seed)
        )
    part = parts.add_parser("live", help="false alarms, detection and intervals in real runs beside a load")
    part.add_argument(
        "--nights", type=int, default=100, help="unchanged ones; two in five bring a trial of each size"
    )
    part.add_argument("--seed", type=int, default=2026)
    part.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the runs there")
    part.set_defaults(measure=lambda given: live.measure(given.nights, given.seed, given.keep))
    part = parts.add_parser(
        "releases", help="`nightly --since` over six releases of cuda-bindings; needs pip"
    )
    part.add_argument("--stores", type=int, default=5)
    part.set_defaults(measure=lambda given: releases.measure(given.stores))
    part = parts.add_parser("repeats", help="intervals and false alarms in repeated runs on two hosts")
    part.add_argument("hosts", type=Path, nargs=2, metavar="FOLDER", help="the runs of one host")
    part.set_defaults(measure=lambda given: repeats.measure(given.hosts))
    part = parts.add_parser("scale", help="time and memory")
    part.add_argument("nights", type=int, nargs="*", default=[365, 1825, 3650])
    part.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="build the stores there once, and reuse them"
    )
    part.set_defaults(measure=lambda given: scale.measure(given.nights, given.keep))
    given = parser.parse_args()

    document = {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": environment.head(),
        "cpu": cpu.model(),
        "cores": os.cpu_count(),
        "python": platform.python_version(),
        "peers": {
            name: importlib.metadata.version(name) for name in PEERS if given.part in ("steps", "firefox")
        },
    }
    with tempfile.TemporaryDirectory() as indexes:
        os.environ["LAUNCHBENCH_INDEX_DIR"] = indexes
        result = given.measure(given)
    text = json.dumps(document | {"load": round(os.getloadavg()[0], 1), "result": result}, indent=1) + "\n"
    given.out.mkdir(parents=True, exist_ok=True)
    write_atomically(given.out / f"{given.part}.json", text.encode())
    print(text, end="")


main()

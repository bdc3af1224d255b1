"""Runs clang-tidy on the sources named, in the batches that the build compiles them in.

Most of its time goes on the headers, which a batch parses once. Usage: tidy.py BUILD_DIR SOURCE...
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def batches(build: Path, sources: set[Path]) -> dict[Path, set[Path]]:
    """Return each file to check, with the sources that it holds."""
    files = {Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_text())}
    found = {
        file: {Path(name).resolve() for name in re.findall(r'#include "(.+)"', file.read_text())}
        for file in files
        if file.parent.name == "Unity"
    }
    found = {file: held for file, held in found.items() if held & sources}
    return found | {source: {source} for source in sources.difference(*found.values())}


def check(build: Path, file: Path, held: set[Path]) -> bool:
    config = next(rules for folder in min(held).parents if (rules := folder / ".clang-tidy").exists())
    root = Path(".clang-tidy").resolve()
    # A batch lies in the build folder, where a source folder's own settings would not be found.
    options = [] if config == root or file in held else [f"--config-file={config}"]
    return subprocess.run(["clang-tidy", "-p", build, "--quiet", *options, file], check=False).returncode == 0


def main(build: Path, sources: set[Path]) -> int:
    work = sorted(batches(build, sources).items(), key=lambda item: -len(item[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return int(not all(list(pool.map(lambda item: check(build, *item), work))))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), {Path(name).resolve() for name in sys.argv[2:]}))

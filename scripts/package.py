"""Builds the sdist, and from it the wheel, in dist/. Then installs each, and the last commit by its
git+file address, into a clean environment outside the checkout, and measures, checks and reports there.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WAYS = ("wheel", "sdist", "git")
NATIVE = "launchbench/_native"
NULL_DRIVER = f"{NATIVE}/null/libcuda.so.1"
SYSTEM_LIBRARY = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
MOST_SDIST_BYTES = 1_500_000
MEASURE = ("run", "--quick", "--driver", "null", "--filter", "launch_16_args", "--paths", "culite,py-culite")


def require(holds: object, otherwise: str) -> None:
    if not holds:
        sys.exit(f"package: {otherwise}")


def run(
    *command: str | Path, folder: Path, variables: dict[str, str] | None = None, codes: tuple[int, ...] = (0,)
) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    said = "\n".join((done.stdout + done.stderr).splitlines()[-40:])
    require(done.returncode in codes, f"{' '.join(map(str, command))} ended with {done.returncode}:\n{said}")
    return done


class Environment:
    """A fresh virtual environment, in a folder of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.bin = folder / "venv" / "bin"
        venv.create(folder / "venv", symlinks=True, with_pip=True)

    def python(self, *words: str | Path) -> str:
        return run(self.bin / "python", "-I", *words, folder=self.folder).stdout

    def install(self, requirement: str) -> None:
        self.python("-m", "pip", "install", requirement)

    def use(
        self, program: str | Path, *words: str, codes: tuple[int, ...] = (0,), **variables: str
    ) -> subprocess.CompletedProcess[str]:
        """Run it with no compiler on PATH, and none of the caller's settings."""
        bare = {"PATH": str(self.bin), "HOME": str(self.folder), **variables}
        return run(self.bin / program, *words, folder=self.folder, variables=bare, codes=codes)


def build(scratch: Path) -> dict[str, Path]:
    tools = Environment(scratch / "build")
    tools.install("build")
    tools.python("-m", "build", "--outdir", tools.folder, ROOT)
    (ROOT / "dist").mkdir(exist_ok=True)
    return {
        way: Path(shutil.copy(next(tools.folder.glob(pattern)), ROOT / "dist"))
        for way, pattern in (("wheel", "*.whl"), ("sdist", "*.tar.gz"))
    }


def check_sdist(file: Path) -> None:
    with tarfile.open(file) as archive:
        tops = {Path(name).parts[1] for name in archive.getnames()}
    require("LICENSE" in tops and "results" not in tops, f"the sdist holds {sorted(tops)}")
    require(file.stat().st_size < MOST_SDIST_BYTES, f"the sdist has {file.stat().st_size:,} bytes")


def check_wheel(file: Path, scratch: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        archive.extractall(scratch)
        names = set(archive.namelist())
    groups = json.loads((ROOT / "benchmarks/catalogue.json").read_text(encoding="utf-8"))["groups"]
    programs = {f"{NATIVE}/bench_{group['name']}" for group in groups if group["name"] != "enum"}
    suite = {f"{NATIVE}/catalogue.json", f"{NATIVE}/paths.json"}
    pages = {
        str(page.relative_to(ROOT / "harness"))
        for page in ROOT.glob("harness/launchbench/report/**/*")
        if page.is_file() and page.suffix != ".pyc"
    }
    lacking = {NULL_DRIVER, "culite/_core.pyi", *suite, *programs, *pages} - names
    require(not lacking, f"the wheel lacks {sorted(lacking)}")
    require(any(name.endswith("licenses/LICENSE") for name in names), "the wheel lacks the licence")
    require(
        [name for name in names if "libcuda." in name] == [NULL_DRIVER], "a second libcuda is in the wheel"
    )
    for binary in (scratch / name for name in names):
        if not binary.is_file() or not binary.read_bytes().startswith(b"\x7fELF"):
            continue
        table = run("readelf", "--dynamic", binary, folder=scratch).stdout
        for folders in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", table):
            require(folders in ("$ORIGIN", "$ORIGIN/."), f"{binary.name} searches {folders}")
        for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", table):
            carried = binary.with_name(needed).exists()
            require(carried or SYSTEM_LIBRARY.match(needed), f"{binary.name} needs the system's {needed}")


def check_installed(place: Environment) -> None:
    refusal = place.use("launchbench", *MEASURE, codes=(3,), CULITE_LIBRARY_PATH=str(place.folder)).stderr
    require("pip install" in refusal, f"without NVRTC, run says: {refusal}")
    place.install("launchbench[cu13]")
    for _ in range(2):
        rows = json.loads(place.use("launchbench", *MEASURE, "--json").stdout)["results"]
        measured = {row["path"] for row in rows if row["status"] == "ok"}
        require(measured >= {"driver", "culite", "py-culite"}, f"run measured only {sorted(measured)}")
    # On a busy machine the second run may well be slower.
    verdicts = json.loads(place.use("launchbench", "check", "--no-remeasure", "--json", codes=(0, 1)).stdout)
    require(verdicts["comparisons"], "check compared nothing")
    place.use("launchbench", "report", "--out", "site")
    pages = (page.read_text() for page in place.folder.glob("site/**/*.html"))
    require(any("launch_16_args" in page for page in pages), "the report lacks the case")

    native = next(place.folder.glob(f"venv/lib/*/site-packages/{NATIVE}"))
    options = (
        "--benchmark_filter=launch_16_args/culite",
        "--benchmark_min_time=0.001",
        "--benchmark_format=json",
    )
    variables = {"LD_LIBRARY_PATH": str(native / "null"), "VIRTUAL_ENV": str(place.bin.parent)}
    timings = json.loads(place.use(native / "bench_launch", *options, codes=(0,), **variables).stdout)[
        "benchmarks"
    ]
    require(timings and not any(row.get("error_occurred") for row in timings), f"bench_launch gave {timings}")
    opened = "import contextlib, culite\nwith contextlib.suppress(culite.Error): culite.Device(0)\n"
    maps = place.use("python", "-c", opened + "print(open('/proc/self/maps').read())").stdout
    require(NULL_DRIVER not in maps, "culite loads the null driver unasked")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/package", description=__doc__)
    parser.add_argument("--only", action="append", choices=WAYS, help="check just this way; may be repeated")
    ways = parser.parse_args().only or WAYS
    with tempfile.TemporaryDirectory(prefix="launchbench-package-") as name:
        scratch = Path(name)
        sources = {"git": f"git+{ROOT.as_uri()}"}
        if set(ways) - {"git"}:
            print("package: building", flush=True)
            files = build(scratch)
            check_sdist(files["sdist"])
            check_wheel(files["wheel"], scratch / "unpacked")
            for way, file in files.items():
                sources[way] = str(file)
                print(f"package: {os.path.relpath(file)} has {file.stat().st_size:,} bytes", flush=True)
        for way in ways:
            print(f"package: installing {sources[way]}", flush=True)
            place = Environment(scratch / way)
            place.install(sources[way])
            check_installed(place)
            print(f"package: {way} passed", flush=True)


if __name__ == "__main__":
    main()

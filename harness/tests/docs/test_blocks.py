"""Every fenced block of the manual is run, compiled or loaded, unless it is marked with a reason."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import matplotlib
import pytest
import yaml

from launchbench.core.settings import config
from launchbench.measure import selection, worker

ROOT = Path(__file__).parents[3]
# A block finds no other program, so one that lacks its mark cannot build, install or submit anything.
PROGRAMS = ("cat", "cp", "date", "env", "git", "grep", "gzip", "head", "ls", "mkdir", "mv", "tee", "touch")
# `run` is cut down to seconds. Timings decide whether a command finds a regression, so 1 is no failure.
# Others are noted in a file, since `bash -e` overlooks one on the left of &&.
LAUNCHBENCH = """
if [ "$1" = run ]; then
  [[ "$*" = *--filter* ]] || set -- "$@" --filter launch_16_args
  set -- "$@" --quick --branch main
fi
[[ ! "$1" =~ ^(run|explain)$ || "$*" = *--paths* ]] || set -- "$@" --paths culite
PATH=$WHOLE_PATH timeout 250 "$PYTHON" -m launchbench "$@" ||
  { status=$?; [ $status = 1 ] || echo "$* gave $status" >>"$HOME/failures"; }
"""
SHIMS = {
    "launchbench": LAUNCHBENCH,
    "python": 'exec "$PYTHON" "$@"',
    "python3": 'exec "$PYTHON" "$@"',
    "pyperf": 'exec "$PYTHON" -m pyperf "$@"',
}
BASH = shutil.which("bash")


class Reader:
    """Follows a page in a folder that looks like a checkout."""

    def __init__(self, home):
        self.home, self.folder = home, home / "project"
        programs = self.folder / ".venv" / "bin"
        programs.mkdir(parents=True)
        (programs / "activate").touch()
        for name, text in SHIMS.items():
            (programs / name).write_text(f"#!{BASH}\n{text}\n")
            (programs / name).chmod(0o755)
        for name in PROGRAMS:
            (programs / name).symlink_to(shutil.which(name))
        for name in ("benchmarks/examples", "cpp/examples", "results/reference", "scripts/plot.py"):
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).symlink_to(ROOT / name)
        self.variables = os.environ | {
            "PATH": str(programs),
            "WHOLE_PATH": os.environ["PATH"],
            "PYTHON": sys.executable,
            "HOME": str(home),
            "MPLCONFIGDIR": matplotlib.get_cachedir(),
            # Else `doctor` would compile its launchers anew.
            "TVM_FFI_CACHE_DIR": os.environ.get("TVM_FFI_CACHE_DIR", str(Path.home() / ".cache/tvm-ffi")),
            "CUDA_VISIBLE_DEVICES": "",
            "PIP_NO_INDEX": "1",
        }

    def run(self, *command, text="", **variables):
        done = subprocess.run(
            command,
            input=text,
            cwd=self.folder,
            env=self.variables | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        self.output = done.stdout
        failures = self.home / "failures"
        assert not failures.exists(), failures.read_text() + done.stderr
        assert done.returncode == 0, done.stderr
        assert not re.search("Traceback|command not found", done.stderr), done.stderr

    def sh(self, text):
        self.run(BASH, "-e", "-o", "pipefail", "-c", text)

    def python(self, text):
        null_driver = worker.variables_for(null_driver=True)["LD_LIBRARY_PATH"]
        self.run(sys.executable, "-", text=text, LD_LIBRARY_PATH=null_driver, CUDA_VISIBLE_DEVICES="0")

    def cpp(self, text):
        flags = ["-std=c++20", "-fsyntax-only", f"-I{ROOT}/cpp/include", f"-isystem{cuda_headers()}"]
        self.run(os.environ.get("CXX", "c++"), *flags, "-xc++", "-", text=text, PATH=os.environ["PATH"])

    def toml(self, text):
        if project := tomllib.loads(text).get("project"):
            assert list(project["entry-points"]) == [selection.ENTRY_POINTS]
        else:
            config.parse(text, self.folder / config.DEFAULT_FILE)

    def csv(self, text):
        (self.home / "block.csv").write_text(text, encoding="utf-8")
        self.run("launchbench", "import", self.home / "block.csv", "--store", self.home / "imported")

    def cmake(self, text):
        """It must be an excerpt of the project that the C++ tests build against an installed culite."""
        built = (
            (ROOT / "cpp/examples/CMakeLists.txt").read_text(encoding="utf-8").replace("${example}", "app")
        )
        assert [line for line in text.splitlines() if line not in built] == []

    def follow(self, block):
        if block.file:
            (self.folder / block.file).write_text(block.text, encoding="utf-8")
        if block.shows:
            self.run("launchbench", *block.shows.split(), COLUMNS="80")
            assert block.text in self.output, f"{block.place} is not what the command prints"
        ways = {"sh": self.sh, "bash": self.sh, "python": self.python, "cpp": self.cpp, "toml": self.toml}
        ways |= {
            "cmake": self.cmake,
            "csv": self.csv,
            "json": json.loads,
            "yaml": yaml.safe_load,
            "text": str,
        }
        try:
            if block.language == "python":
                ast.parse(block.text)
            if not block.not_run or block.language in ("toml", "json", "yaml"):
                assert block.language in ways, "give it a known language, or mark it <!-- not run: REASON -->"
                ways[block.language](block.text)
        except Exception as error:
            raise AssertionError(f"{block.place}: {error}") from error


def cuda_headers():
    homes = [
        *filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"))),
        "/usr/local/cuda",
        "/usr",
    ]
    homes += [wheel for folder in sys.path for wheel in Path(folder).glob("nvidia/*")]
    found = (
        file
        for home in homes
        for pattern in ("", "targets/*/")
        for file in Path(home).glob(f"{pattern}include/cuda.h")
    )
    return next(found).parent


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """A reader of any page has a repository, and has measured once."""
    reader = Reader(tmp_path_factory.mktemp("first-run"))
    reader.sh(
        "git init -q -b main && git config user.name test && git config user.email test@example.org\n"
        "git commit -q --allow-empty -m first && launchbench run"
    )
    return reader.folder


def test_a_page_can_be_followed(page, on_gpu, request, tmp_path):
    if on_gpu:
        pytest.skip("the manual is followed on the null driver")
    reader = Reader(tmp_path)
    if any(block.language in ("sh", "bash") and not block.not_run for block in page.blocks):
        earlier = request.getfixturevalue("first_run")
        shutil.copytree(earlier / ".git", reader.folder / ".git")
        for file in earlier.glob("results/*.json.gz"):
            shutil.copy(file, reader.folder / "results")
    for block in page.blocks:
        reader.follow(block)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```\nls\n```", "known language"),
        ("    ls", "known language"),
        ("<!-- not run:  -->\n```rust\nfn f() {}\n```", "known language"),
        ("```cmake\nfind_package(Culite)\n```", "Culite"),
        ("<!-- not run: far above -->\n\nText.\n\n```sh\nfalse\n```", "made-up.md:5"),
        ("```sh\nlaunchbench show nothing && true\ntrue\n```", "show nothing gave 2"),
        ("```sh\nscripts/setup\n```", "No such file"),
        ("```sh\ncmake --version && true\ntrue\n```", "command not found"),
        ("```python\nundefined\n```", "NameError"),
        ("```cpp\nint main() { return x; }\n```", "error"),
        ("<!-- not run: a test -->\n```python\ndef (\n```", "syntax"),
        ("<!-- not run: a test -->\n```toml\nmain_branch = 'trunk'\n```", "main_branch"),
    ],
)
def test_a_wrong_block_fails(made_up_page, tmp_path, text, message):
    (block,) = made_up_page(text).blocks
    with pytest.raises(AssertionError, match=message):
        Reader(tmp_path).follow(block)

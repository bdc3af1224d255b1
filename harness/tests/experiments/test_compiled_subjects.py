"""A C++ library and Google Benchmark programs as the subject, with real builds and workers."""

import shutil
import subprocess
from pathlib import Path

import pytest
from commands import Commands
from repository import commit, git

from launchbench.experiments.builds import cache, layouts

EXAMPLE = Path(__file__).parents[3] / "benchmarks/examples/tinylaunch"
EMPTY = "launch.launch_empty_kernel"
BRIEFLY = ("--driver", "null", "--quick", "--max-time", "0.1")
needs_valgrind = pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
launchbench = Commands()


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "my library").mkdir()
    monkeypatch.chdir(tmp_path / "my library")
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "builds"))
    monkeypatch.setattr(layouts, "LAYOUTS", 2)


@pytest.fixture
def tinylaunch():
    subprocess.run([EXAMPLE / "make_history.sh"], check=True)
    written = launchbench.json("init", "--language", "cpp")["files"]
    for name in written:
        shutil.copy(EXAMPLE / name, name)
    return written


@needs_valgrind
def test_the_example_leads_from_init_to_the_commit_that_adds_a_call(tinylaunch):
    assert git("rev-list", "--count", "HEAD") == "10"
    assert sum(len(Path(name).read_text().splitlines()) for name in tinylaunch) <= 30
    found = launchbench.json("bisect", "launch_empty_kernel", "--good", "v1.0", "--metric", "instructions")
    assert git("show", "-s", "--format=%s", found["commit"]) == "Explain a launch with no context"

    (row,) = (
        each
        for each in launchbench.json("run", *BRIEFLY)["results"]
        if each["case"] == EMPTY and each["path"] != "driver"
    )
    assert (row["path"], row["calls"]) == ("my-binding", {"cuCtxGetCurrent": 1, "cuLaunchKernel": 1})
    assert len(row["overheads"]) == row["processes"] > 1


def test_flags_that_lead_to_the_working_tree_are_refused(tinylaunch):
    settings = Path("launchbench.toml")
    settings.write_text(settings.read_text().replace("-Iinclude", f"'-I{Path.cwd()}/include'"))
    assert "of your working tree" in launchbench("ab", "v1.0", "main", *BRIEFLY, code=2)


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang is not installed")
def test_a_library_with_a_build_of_its_own_is_built_by_each_compiler(tinylaunch):
    Path("extra.cpp").write_text("int tiny_extra() { return 1; }\n")
    git("add", "extra.cpp")
    commit()
    settings = Path("launchbench.toml")
    build = '[subject]\nbuild = "$CXX $CXXFLAGS -fPIC -c extra.cpp && ar rc libextra.a extra.o"'
    settings.write_text(
        settings.read_text().replace("[subject]", build).replace("-Iinclude", "-Iinclude libextra.a")
    )
    found = launchbench.json(
        "compilers", "g++", "clang++", "--filter", "launch_empty_kernel", "--no-instructions", *BRIEFLY
    )
    assert [each["compiler"]["family"] for each in found["builds"]] == ["gcc", "clang"]
    assert [(each["case"], each["path"]) for each in found["comparisons"]] == [(EMPTY, "my-binding")]
    assert not [each for each in found["warnings"] if "was made by" in each]


def test_a_copy_on_the_library_path_never_stands_in_for_a_commits_own(monkeypatch):
    git("init", "-q", "-b", "main")
    build = "c++ -shared -fPIC mine.cpp -lcuda -o libmine.so"
    Path("launchbench.toml").write_text(
        f'cpp_flags = "-L. -lmine"\n[subject]\nbuild = "{build}"\nplugins = ["bench.cpp"]'
    )
    Path("bench.cpp").write_text(
        "#include <launchbench/plugin.hpp>\nint device();\nLAUNCHBENCH_PATH(path) { "
        'path.add("ctx_device.device_get", '
        "[](CUstream) { return launchbench::repeat([] { return device(); }); }); }"
    )
    Path("mine.cpp").write_text("#include <cuda.h>\nint device() { int d; cuDeviceGet(&d, 0); return d; }")
    git("add", "mine.cpp")
    commit()
    Path("old").mkdir()
    subprocess.run(
        ["c++", "-shared", "-xc++", "-", "-o", "old/libmine.so"],
        input=b"int device() { return 0; }",
        check=True,
    )
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path("old").resolve()))
    *_, own = launchbench.json("explain", "device_get", "--driver", "null", "--no-functions")["results"]
    assert own["calls"] == {"cuDeviceGet": 1}

    Path("launchbench.toml").write_text(
        f'[subject]\nbuild = "{build}; cp libmine.so bench"\nprograms = ["bench"]'
    )
    assert "out of LD_LIBRARY_PATH" in launchbench("run", *BRIEFLY, code=2)


PROGRAM = """#!/bin/sh
for word; do case $word in
  --benchmark_list_tests*) printf 'copy/driver\\ncopy/mine\\n'; exit;;
  --benchmark_out=*) out=${word#*=};;
esac; done
drift=$(( $$ %% 7 * 100 + 3000 ))
row() { printf '{"name": "%%s", "iterations": 9, "real_time": %%s, "time_unit": "ns"}' "$@"; }
mine=$((drift + %d + $$ %% 3))
echo "{\\"context\\": {}, \\"benchmarks\\": [$(row copy/driver $drift), $(row copy/mine $mine)]}" >"$out"
"""


def test_programs_are_built_paired_gated_and_bisected():
    git("init", "-q", "-b", "main")
    Path("launchbench.toml").write_text(
        '[subject]\nbuild = "install -m 755 source.sh bench"\nprograms = ["bench"]\n'
        "[nightly]\nquick = true\nbisect = true\n"
    )
    commits = []
    for overhead in (200, 200, 600, 600):
        Path("source.sh").write_text(PROGRAM % overhead + f"# {len(commits)}\n")
        git("add", "source.sh")
        commits.append(commit())
    night = ("nightly", "--driver", "null", "--no-dashboard")
    launchbench(*night, "--revision", commits[0], code=3)
    outcome = launchbench.json(*night, code=1)
    (slower,) = (each for each in outcome["comparisons"] if each["gated"] and each["verdict"] == "slower")
    assert (slower["case"], slower["path"], slower["paired"]) == ("copy", "mine", True)
    assert slower["delta_ns"] == pytest.approx(400, abs=3)
    assert [each["commit"] for each in outcome["culprits"]] == [commits[2]]

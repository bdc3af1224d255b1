"""A new C++ path is one file. The manual's examples are built here, against the installed baseline."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from launchbench.core.cases import NATIVE_DIR
from launchbench_worker import plugins

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```cpp\n// benchmarks/cpp/paths/(\S+)\n(.*?)```", MANUAL, re.DOTALL))
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(new_path CXX)
set(CMAKE_CXX_STANDARD 20)
set(LAUNCHBENCH_WERROR ON)
include("{root}/cmake/CudaFiles.cmake")
include("{root}/cmake/CompilerFlags.cmake")
add_library(launchbench_baseline SHARED IMPORTED)
set_target_properties(launchbench_baseline PROPERTIES IMPORTED_LOCATION "{native}/liblaunchbench_baseline.so")
target_include_directories(launchbench_baseline INTERFACE "{native}/include")
target_include_directories(launchbench_baseline INTERFACE "{root}/benchmarks/cpp")
target_link_libraries(launchbench_baseline INTERFACE launchbench_cuda_headers)
set(paths_folder ${{CMAKE_CURRENT_SOURCE_DIR}}/paths)
include("{root}/benchmarks/Paths.cmake")
"""
# The command, with the new build in place of the installed one.
LAUNCHBENCH = """
import pathlib, sys
from launchbench.core import cases
cases.NATIVE_DIR = pathlib.Path(sys.argv.pop(1))
from launchbench.cli import main
main()
"""


class Project:
    def __init__(self, folder):
        self.folder, self.native = folder, folder / "build"
        (folder / "paths").mkdir()
        (folder / "CMakeLists.txt").write_text(PROJECT.format(root=ROOT, native=NATIVE_DIR))

    def build(self, files, **variables):
        """Return the exit code and what was printed."""
        for name, text in files.items():
            (self.folder / "paths" / name).write_text(text)
        path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        done = subprocess.run(
            f"cmake -S . -B build -G Ninja -DPython_EXECUTABLE='{sys.executable}' && cmake --build build",
            shell=True,
            cwd=self.folder,
            env=os.environ | {"PATH": path} | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        for name in ("catalogue.json", "liblaunchbench_baseline.so", "liblaunchbench_yardstick.so", "null"):
            if not (self.native / name).exists():
                (self.native / name).symlink_to(NATIVE_DIR / name)
        return done.returncode, done.stdout + done.stderr

    def json(self, *arguments):
        command = [sys.executable, "-c", LAUNCHBENCH, self.native, *arguments, "--json"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def rows(self, case, paths, on_gpu):
        driver = "gpu" if on_gpu else "null"
        run = self.json("run", "--quick", "--filter", case, "--paths", paths, "--driver", driver)
        return {row["path"]: row for row in run["results"]}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_one_file_is_listed_measured_explained_and_drawn(project, on_gpu):
    code, log = project.build(EXAMPLES, CUDACXX="false")
    assert code == 0, log

    listed = {case["case"] for case in project.json("list")["cases"] if "bare-launch" in case["paths"]}
    # Those that are like its one case, but none that needs its stream_synchronize.
    threads = {f"threads.threads_{count}" for count in (1, 2, 4, 8)}
    assert listed == {"launch.launch_empty_kernel", "latency.submit", "latency.sustained", *threads}

    rows = project.rows("launch_empty_kernel", "bare-launch,chevrons", on_gpu)
    assert (rows["bare-launch"]["status"], len(rows["bare-launch"]["overheads"])) == ("ok", 5)
    assert rows["chevrons"]["status"] == "skipped"
    assert "nvcc" in rows["chevrons"]["reason"]

    explained = project.json("explain", "launch_empty_kernel", "--paths", "bare-launch", "--driver", "null")
    assert explained["results"][-1]["calls"] == {"cuLaunchKernel": 1}

    project.json("show", "--chart", "run.svg")
    assert "#00838f" in (project.folder / "run.svg").read_text()

    wrong = EXAMPLES["bare_launch.cpp"].replace("launch.launch_empty_kernel", "launch.launch_nothing")
    code, log = project.build({"bare_launch.cpp": wrong}, CUDACXX="false")
    assert code != 0
    assert "the path bare-launch cannot be used: the catalogue has no case launch.launch_nothing" in log


@pytest.mark.skipif(not shutil.which("nvcc"), reason="it needs nvcc")
def test_a_cu_file_is_built_by_nvcc_and_needs_a_gpu(project, on_gpu):
    code, log = project.build({"chevrons.cu": EXAMPLES["chevrons.cu"]})
    assert code == 0, log
    described = json.loads((project.native / "paths.json").read_text())[-1]
    if described["unavailable"]:
        pytest.skip(described["unavailable"])
    assert (described["name"], described["needs_runtime"]) == ("chevrons", True)
    row = project.rows("launch_empty_kernel", "chevrons,py-ctypes", on_gpu)["chevrons"]
    assert row["status"] == ("ok" if on_gpu else "skipped"), row


def test_two_files_of_one_name_are_both_named(project):
    code, log = project.build({"bare_launch.cpp": "", "bare-launch.cpp": ""})
    assert code != 0
    assert re.search(r"bare-launch.cpp\s+and\s+\S+bare_launch.cpp\s+both", log)


def test_the_name_of_a_python_path_is_refused(project):
    assert project.build({"py_ctypes.cpp": EXAMPLES["bare_launch.cpp"]})[0] == 0
    with pytest.raises(plugins.PluginError, match="two built-in paths are named py-ctypes"):
        plugins.load(project.native)

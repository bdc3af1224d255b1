"""Planted causes, which `why` must name among its first lines."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commands import Commands
from repository import commit, git

from launchbench.core import causes, records
from launchbench.experiments.builds import cache, layouts
from launchbench.measure import instructions
from launchbench.support.errors import MeasureError

TINYCUDA = Path(__file__).parents[3] / "benchmarks/examples/tinycuda"
LIBRARY = """
#include <cuda.h>
#include <cstdlib>
#include <mutex>
#include <vector>
inline std::mutex guard;
inline void keep(const void* what) { asm volatile("" : : "r"(what) : "memory"); }
[[gnu::noinline]] inline int ordinal() { CUdevice found = 1; %s cuDeviceGet(&found, 0); return found; }
[[gnu::noinline]] inline int device() { CUdevice found = 1; %s cuCtxGetDevice(&found); return found; }
[[gnu::noinline]] inline CUcontext context() { CUcontext found{}; %s cuCtxGetCurrent(&found); return found; }
[[gnu::noinline]] inline bool idle(CUstream stream) { %s return !cuStreamQuery(stream); }
[[gnu::noinline]] inline void wait(CUstream stream) { cuStreamSynchronize(stream); }
"""
PLANTED = {
    "ctx_device.device_get": ('keep(std::getenv("DEBUG"));', "getenv"),
    "ctx_device.ctx_get_device": ("keep(std::vector<char>(64).data());", "operator new"),
    "ctx_device.ctx_get_current": ("const std::scoped_lock held{guard};", "mutex_lock"),
    "stream.stream_query": ("context();", "cuCtxGetCurrent"),
}
PLUGIN = """
#include <launchbench/plugin.hpp>
#include "library.hpp"
using namespace launchbench;
LAUNCHBENCH_PATH(path) {
  path.add("ctx_device.device_get", [](CUstream) { return repeat([] { return ordinal(); }); });
  path.add("ctx_device.ctx_get_device", [](CUstream) { return repeat([] { return device(); }); });
  path.add("ctx_device.ctx_get_current", [](CUstream) { return repeat([] { return context(); }); });
  path.add("stream.stream_query", [](CUstream s) { return repeat([s] { return idle(s); }); });
  path.add("stream.stream_synchronize", [](CUstream s) { return repeat([s] { wait(s); }); });
}
"""
launchbench = Commands()


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "builds"))
    monkeypatch.setattr(layouts, "LAYOUTS", 1)
    git("init", "-q", "-b", "main")


def change(name, text):
    Path(name).write_text(text)
    git("add", name)
    return commit()


def first_lines(row):
    return "\n".join(causes.lines(records.convert(causes.RowChange, row), 3))


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
def test_native_causes_are_named_drawn_and_reported_to_a_reviewer():
    Path("mine.cpp").write_text(PLUGIN)
    settings = (
        '[subject]\nplugins = ["mine.cpp"]\n[nightly]\nfilters = ["device_get", "stream_synchronize"]\n'
    )
    Path("launchbench.toml").write_text(settings)
    base = change("library.hpp", LIBRARY % (("",) * len(PLANTED)))
    head = change("library.hpp", LIBRARY % tuple(code for code, _ in PLANTED.values()))

    found = launchbench.json("why", "HEAD~", "HEAD", "--driver", "null")
    rows = {row["case"]: row for row in found["rows"]}
    assert rows.keys() == PLANTED.keys()
    for case, (_, name) in PLANTED.items():
        assert name in first_lines(rows[case])
    assert rows["stream.stream_query"]["calls"] == {"cuCtxGetCurrent": [0, 1]}
    assert "libc.so.6" in rows["ctx_device.device_get"]["libraries"]
    assert [row["case"] for row in found["unchanged"]] == ["stream.stream_synchronize"]
    assert "getenv" in "".join(ElementTree.parse(found["flame_graph"]).getroot().itertext())

    report = launchbench("review", "HEAD~", "HEAD", code=1)
    for expected in (base[:10], head[:10], "1 of 2 benchmarks changed", "%", "getenv", "accepted-slowdown"):
        assert expected in report
    assert "synchronize" not in report


def test_a_python_wrapper_is_named_with_its_line_even_without_valgrind(monkeypatch):
    def missing():
        raise MeasureError("there is no valgrind")

    monkeypatch.setattr(instructions, "valgrind", missing)
    shutil.copy(TINYCUDA / "tinycuda_bench.py", ".")
    install = "cp tinycuda.py $VIRTUAL_ENV/lib/python*/site-packages"
    Path("launchbench.toml").write_text(f'[subject]\ninstall = "{install}"\nplugins = ["tinycuda_bench.py"]')
    source = (TINYCUDA / "tinycuda.py").read_text()
    change("tinycuda.py", source)
    wrapper = (
        "\n\n\n"
        + source
        + "_plain = current_device\ndef logged():\n    return _plain()\ncurrent_device = logged\n"
    )
    change("tinycuda.py", wrapper)

    found = launchbench.json("why", "HEAD~", "HEAD", "--driver", "null")
    (row,) = found["rows"]
    (function,) = row["functions"]
    line = wrapper.splitlines().index("def logged():") + 1
    assert (row["case"], function["name"], function["where"]) == (
        "ctx_device.ctx_get_device",
        "logged",
        f"tinycuda.py:{line}",
    )
    assert (function["before"], function["calls"]) == (0, [0, 1])
    assert row["missing"] == ["native functions: there is no valgrind"]
    assert Path(found["flame_graph"]).exists()

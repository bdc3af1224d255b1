"""Instruction counts under callgrind."""

import shutil

import pytest

PLUGIN = """
from launchbench_worker.api import *
class Spin(Binding):
    name, module = "spin", "json"
    def hundred(self): return timed("for _ in turns: pass", turns=[None] * 100)
    def more(self): return timed("for _ in turns: pass", turns=[None] * 102)
    def most(self): return timed("for _ in turns: pass", turns=[None] * 200)
CASES = [Case(f"own.{name}", "", baseline="ctx_device.device_get") for name in ("hundred", "more", "most")]
"""


def test_counts_repeat_and_show_two_percent_more_work(cli, tmp_path, on_gpu):
    if on_gpu or not shutil.which("valgrind"):
        pytest.skip("it needs valgrind, and no GPU")
    (tmp_path / "spin.py").write_text(PLUGIN)
    chosen = ("--plugin", tmp_path / "spin.py", "--paths", "spin", "--filter", "own", "--filter", "submit")
    run = cli.json("run", "--metric", "instructions", *chosen)
    assert run["environment"]["driver_kind"] == "null"
    assert {(row["metric"], row["unit"]) for row in run["results"]} == {("instructions", "instructions")}
    hundred, more, most = (row for row in run["results"] if (row["path"], row["status"]) == ("spin", "ok"))
    assert hundred["values"][0] == pytest.approx(hundred["values"][1], rel=0.001)
    assert more["median"] - hundred["median"] == pytest.approx(
        (most["median"] - hundred["median"]) / 50, rel=0.05
    )
    assert [control["resolution"] for control in run["controls"]] == [0] * 3
    assert "Instructions: the driver's count" in cli("show").stdout


def test_a_missing_valgrind_is_named(cli, tmp_path):
    cli.variables["PATH"] = str(tmp_path)
    assert "needs valgrind" in cli("run", "--metric", "instructions", code=3).stderr

"""Instruction counts under callgrind."""

import shutil
from types import SimpleNamespace

import pytest

from launchbench_worker import callgrind
from launchbench_worker.active_path import ActivePath
from launchbench_worker.api import Binding, Case, Operation, fastest, timed
from launchbench_worker.plugins import Suite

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
    assert "Instructions: the driver's count" in cli("show", "--all").stdout


def test_a_missing_valgrind_is_named(cli, tmp_path):
    cli.variables["PATH"] = str(tmp_path)
    assert "needs valgrind" in cli("run", "--metric", "instructions", code=3).stderr


def dump(in_driver, in_malloc):
    """A binding that spends 7 itself, calls the driver twice and allocates once. The driver allocates too."""
    return f"""events: Ir
ob=/lib/binding.so
fn=launch
0 7
cob=/null/libcuda.so.1
cfn=cuMemAlloc_v2
calls=2 0
0 {in_driver + in_malloc}
cob=/lib/libc.so.6
cfn=malloc
calls=1 0
+3 {in_malloc}

ob=/null/libcuda.so.1
fn=cuMemAlloc_v2
0 {in_driver}
cob=/lib/libc.so.6
cfn=malloc
calls=2 0
* {in_malloc}

totals: {7 + in_driver + 2 * in_malloc}
""".encode()


@pytest.mark.parametrize(("in_driver", "in_malloc"), [(300, 45), (2900, 1700)])
def test_the_state_of_the_heap_does_not_show_in_a_count(in_driver, in_malloc):
    expected = 7 + 2 * callgrind.DRIVER_CALL + callgrind.ALLOCATOR_CALL
    assert callgrind.instructions(dump(in_driver, in_malloc)) == expected


@pytest.mark.parametrize(("chooses_by_timing", "chosen"), [(True, "quick"), (False, "slow")])
def test_only_a_timing_chooses_among_spellings(chooses_by_timing, chosen):
    class Spelled(Binding):
        name, module = "spelled", "json"

        def both(self):
            slow = Operation(timed("sum(range(20_000))"), argument="slow")
            return fastest([slow, Operation(timed("pass"), argument="quick")], self.baseline.drain)

    case = Case("own.both", "")
    suite = Suite({case.name: case}, {Spelled.name: Spelled}, {case.name})
    active = ActivePath(Spelled.name, suite, SimpleNamespace(drain=lambda: None))
    active.chooses_by_timing = chooses_by_timing
    assert active.operations(case)[0].argument == chosen

"""`profile`: the real tracer under a stand-in for CUPTI, and the command on the null driver and a GPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from launchbench.core.runs import Environment
from launchbench.measure import cpp_plugins
from launchbench.measure.profile import program
from launchbench.measure.profile.analysis import TracerCost
from launchbench.report.charts import timeline
from launchbench.report.terminal import profile_table
from launchbench.report.terminal.printer import Printer

KINDS = {
    # rounds, launches in each, a kernel's length, the host's other work, whether it waits
    "launch-bound": (400, 100, 2000, 0, 1),
    "gpu-bound": (1, 3000, 200_000, 0, 0),
    "wait-bound": (20_000, 1, 2000, 0, 1),
    "host-bound": (200, 10, 2000, 2_000_000, 1),
}
LOOP = """
import sys, time, culite
device = culite.Device(0)
source = 'extern "C" __global__ void spin(long long n) { for (auto t = clock64(); clock64() - t < n;); }'
spin, stream = culite.compile(source, device).kernel("spin"), device.stream()
rounds, launches, length, host, waits = map(int, sys.argv[1:6])
for _ in range(rounds):
    for _ in range(launches):
        spin[1, 1, stream](length if length > 2000 else 0)
    if waits:
        stream.synchronize()
    if host:
        time.sleep(host / 1e9)
stream.synchronize()
print("its own output")
sys.exit(int(sys.argv[6]))
"""


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    headers = cpp_plugins.cuda_headers()
    places = [headers, headers.parent / "extras/CUPTI/include", headers.parents[1] / "cuda_cupti/include"]
    if not (cupti := next((each for each in places if (each / "cupti_activity.h").exists()), None)):
        pytest.skip("CUPTI's headers are not installed")
    file, source = (
        tmp_path_factory.mktemp("cupti") / "program",
        Path(__file__).with_name("cupti_stand_in.cpp"),
    )
    flags = ["-std=c++20", "-O1", "-rdynamic", f"-I{headers}", f"-I{cupti}", "-ldl"]
    subprocess.run([os.environ.get("CXX", "c++"), source, "-o", file, *flags], check=True)
    return file


@pytest.fixture
def traced(stand_in, tmp_path_factory):
    def run(*shape, cost=0, **variables):
        folder = tmp_path_factory.mktemp("trace")
        variables |= program.tracer_variables("", folder)
        memory = subprocess.check_output([stand_in, *map(str, (*shape, cost))], env=os.environ | variables)
        return *program.of_traces(folder, TracerCost(cost)), int(memory)

    return run


@pytest.mark.parametrize("cost", [0, 2400])
@pytest.mark.parametrize(("verdict", "shape"), KINDS.items())
def test_each_kind_of_program_gets_its_verdict(traced, verdict, shape, cost):
    profile, *_ = traced(*shape, cost=cost)
    assert (profile.verdict, profile.launches) == (verdict, shape[0] * shape[1] + 1)
    assert profile.start_up == pytest.approx(2.2e9, rel=0.02)


@pytest.mark.parametrize(
    ("verdict", "shape", "variables"),
    [
        ("gpu-bound", (1, 100, 10_000_000, 0, 0), {"MANY_FILLS": "1"}),
        ("gpu-bound", (1, 100, 2_000_000, 0, 0), {"LATE_LOAD": "1"}),
        ("launch-bound", (20_000, 1, 2000, 0, 0), {"COPY": "cuMemcpyDtoHAsync_v2"}),
        ("launch-bound", (20_000, 1, 2000, 0, 0), {"COPY": "cuMemcpyDtoD_v2"}),
        ("wait-bound", (20_000, 1, 2000, 0, 0), {"COPY": "cuMemcpyDtoH_v2"}),
    ],
)
def test_loads_are_start_up_and_only_a_blocking_copy_is_a_wait(traced, verdict, shape, variables):
    assert traced(*shape, **variables)[0].verdict == verdict


def test_the_figures_are_those_of_the_program_without_the_tracer(traced, tmp_path):
    profile, trace, _ = traced(*KINDS["launch-bound"], cost=2400, TWO_STREAMS="1")
    whole_round = 100 * 7000 + 2000 + 6000
    assert profile.gpu_busy == pytest.approx(100 * 2000 / whole_round, abs=0.005)
    assert profile.gpu_busy_traced < profile.gpu_busy - 0.05
    assert profile.length == pytest.approx(400 * whole_round, rel=0.02)
    assert profile.graph_saving == pytest.approx(400 * 100 * 5000, rel=0.03)
    kernel = profile.kernels[0]
    assert (kernel.name, kernel.length) == ("saxpy(float, float const*, float*, int)", 2000)
    assert kernel.launch_cost == pytest.approx(3000)

    console, where = Console(width=80, record=True, file=sys.stderr), Environment("gpu", "Test GPU")
    profile_table.print_profile(profile, where, Printer(console))
    assert len(console.export_text().splitlines()) <= 30
    timeline.save(profile, trace, where, tmp_path / "timeline.png")
    assert (tmp_path / "timeline.png").stat().st_size > 0


def test_the_tracers_memory_does_not_grow_with_the_run(traced):
    short, long = (traced(rounds, 100, 2000, 0, 1)[2] for rounds in (2000, 40_000))
    assert long - short < 2048  # kB, for 3.8 million more launches.


@pytest.mark.parametrize("trouble", ["REFUSE", "DROP", "ABRUPT"])
def test_records_that_are_missing_never_pass_for_an_idle_gpu(traced, trouble):
    profile, *_ = traced(*KINDS["gpu-bound"], **{trouble: "1"})
    assert (profile.verdict, profile.gpu_busy, len(profile.notes)) == ("unknown", None, 1)


def test_on_the_null_driver_calls_are_counted_and_the_output_and_failure_are_passed_on(cli):
    command = ("--driver", "null", "--", sys.executable, "-c", LOOP, 3, 4, 0, 0, 1)
    done = cli("profile", "--json", *command, 7, code=7)
    found = json.loads(done.stdout)
    assert (found["verdict"], found["launches"], found["gpu_busy"]) == ("unknown", 12, None)
    assert "its own output" in done.stderr
    assert cli("profile", *command, 0).stdout.startswith("its own output\n")
    assert "not a program" in cli("profile", "--", "no-such-program", code=2).stderr


@pytest.mark.parametrize(("verdict", "shape"), KINDS.items())
def test_each_kind_of_real_program_gets_its_verdict(cli, needs_gpu, verdict, shape):
    assert cli.json("profile", "--", sys.executable, "-c", LOOP, *shape, 0)["verdict"] == verdict

"""`time`: the user's statements, their driver calls, and the baseline that makes the same."""

import ctypes
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from commands import Commands

from launchbench.measure import statements
from launchbench_worker import counting, same_calls

SETUP = """
import culite
device = culite.Device(0)
stream, x = device.stream(), device.allocate(64)
kernel = culite.compile('extern "C" __global__ void fill(char c, float* x, int n) {}', device).kernel("fill")
"""
launchbench = Commands()


@pytest.fixture
def time(tmp_path, monkeypatch, on_gpu):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setattr(statements, "_SECONDS_A_STATEMENT", 0.01)

    def run(*arguments, code=0):
        arguments = ("time", "--driver", "gpu" if on_gpu else "null", *arguments)
        return launchbench(*arguments, code=code) if code else launchbench.json(*arguments)["statements"]

    return run


def test_each_statement_gets_its_calls_and_an_overhead_only_where_that_is_fair(time):
    Path("mine.py").write_text(SETUP)
    launch = "kernel[1, 1, stream](1, x, 16)"
    once, twice, waits, allocates, plain = time(
        *("-s", "from mine import *", "-s", "n = 0"),
        *(launch, f"for _ in range(2):\n    {launch}", f"{launch}; stream.synchronize()"),
        *("device.allocate(64)", "n += 1"),
    )
    assert (once["statement"], once["calls"]["cuLaunchKernel"], twice["calls"]["cuLaunchKernel"]) == (
        launch,
        1,
        2,
    )
    assert once["overhead"]["low"] <= once["overhead"]["value"] < once["interval"]["value"]
    assert once["baseline"] > 0
    assert [each["overhead"] for each in (waits, allocates, plain)] == [None] * 3
    assert "cuMemAlloc" in allocates["note"]
    assert plain["calls"] == {}


def test_the_calls_are_those_of_a_statement_that_has_warmed_up(time):
    (found,) = time("-s", SETUP, "-s", "replayed = kernel.replayed()", "replayed[1, 1, stream](1, x, 16)")
    assert (found["calls"]["cuGraphLaunch"], found["calls"].get("cuLaunchKernel")) == (1, None)


def test_a_gpu_that_falls_behind_gives_no_overhead(time, null_driver):
    slow = """
import ctypes, time
body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: time.sleep(0.002))
ctypes.CDLL("libcuda.so.1").nullDriverKernelBody(b"fill", body)
"""
    (found,) = time("-s", SETUP + slow, "kernel[1, 1, stream](1, x, 16)")
    assert (found["overhead"], found["note"]) == (None, statements.GPU_IS_THE_LIMIT)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1 +"], "statement 1 is not Python"),
        (["break"], "statement 1 is not Python"),
        (["-s", "import not_there", "pass"], "ModuleNotFoundError"),
        (["pass", "x = 1\n1 / 0"], "<statement 2>, line 2: 1 / 0"),
        (["-s", "raise SystemExit", "pass"], "SystemExit"),
    ],
)
def test_a_mistake_is_named(time, arguments, message):
    assert message in time(*arguments, code=2)


def test_the_baseline_launches_a_kernel_with_the_same_parameters(run_python):
    code = f"""{SETUP}
from launchbench.core.cases import NATIVE_DIR
from launchbench_worker import baseline, counting, same_calls
import ctypes
library = baseline.Baseline(NATIVE_DIR, NATIVE_DIR)
tally = counting.start_tally(library, null_driver=hasattr(ctypes.CDLL("libcuda.so.1"), "nullDriverCalls"))
def spelling(work):
    work(), tally(), work()
    calls, launches, _ = tally()
    calls = {{name: n for name, n in (+calls).items() if "Current" not in name}}
    return same_calls.spelt(calls, launches, same_calls.Driver())
theirs = spelling(lambda: kernel[1, 1, stream](1, x, 16))
own = same_calls.SameCalls(library)
table = own.prepare(theirs)
print(theirs == spelling(lambda: own.time(table, 1)), theirs[-1])
"""
    assert run_python(code) == "True cuLaunchKernel packed own 0:1 8:8 16:4"


def test_cuptis_parameters_are_read_as_its_header_lays_them_out():
    plain = ctypes.create_string_buffer(struct.pack("P7IPPP", 11, *range(7), 22, 0, 33))
    config = ctypes.create_string_buffer(struct.pack("7IPPI0P", *range(7), 22, 44, 2))
    extended = ctypes.create_string_buffer(struct.pack("4P", ctypes.addressof(config), 11, 55, 0))
    found = [
        counting._launch_of(name, ctypes.addressof(parameters))
        for name, parameters in ((b"cuLaunchKernel_ptsz", plain), (b"cuLaunchKernelEx", extended))
    ]
    assert [(x.function, x.stream, x.packed, x.has_attributes) for x in found] == [
        (11, 22, 1, 0),
        (11, 22, 0, 1),
    ]
    assert same_calls.obstacle({"cuLaunchKernelEx": 1}, found[1:])


@pytest.mark.skipif(not shutil.which("ptxas"), reason="ptxas is not installed")
@pytest.mark.parametrize(
    "parameters", [[(8 * at, 8) for at in range(9)], [(0, 1), (8, 8), (16, 2), (64, 128)], [(0, 4), (4, 1)]]
)
def test_the_compiler_puts_the_empty_kernels_parameters_where_the_users_are(
    tmp_path, run_python, null_driver, parameters
):
    (tmp_path / "empty.ptx").write_bytes(same_calls._empty_kernel(parameters).rstrip(b"\0"))
    subprocess.run(["ptxas", "-arch=sm_90", "empty.ptx", "-o", "empty.cubin"], cwd=tmp_path, check=True)
    found = run_python(
        "import culite\nfrom launchbench_worker.same_calls import Driver\n"
        f"image = open({str(tmp_path / 'empty.cubin')!r}, 'rb').read()\n"
        "kernel = culite.Module(culite.Device(0), culite.Image(image)).kernel('empty')\n"
        "print(*Driver().parameters(kernel.handle))"
    )
    places = [tuple(map(int, each.split(":"))) for each in found.split()]
    assert ([at for at, _ in places], places[-1]) == ([at for at, _ in parameters], parameters[-1])

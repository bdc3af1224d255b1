"""What each path really asks of the driver, and the check of its effect."""

import ctypes
import json
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import pytest

from launchbench import suite
from launchbench_worker import sampler
from launchbench_worker.baseline import Baseline, BaselineError
from launchbench_worker.binding import Unsupported
from launchbench_worker.measure import Measurer

CASES = {case.name: case for case in suite.all_cases()}
CALLS = {
    "ctx_get_current": ["cuCtxGetCurrent"],
    "ctx_set_current": ["cuCtxSetCurrent"],
    "ctx_get_device": ["cuCtxGetDevice"],
    "device_get": ["cuDeviceGet"],
    "device_get_attribute": ["cuDeviceGetAttribute"],
    "device_primary_ctx_retain": ["cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRelease"],
    "launch": ["cuLaunchKernel"],
}


@pytest.fixture(scope="module")
def baseline(driver_library, tmp_path_factory):
    made = Baseline(suite.NATIVE_DIR, tmp_path_factory.mktemp("kernels"))
    made.compile_kernels()
    driver_library.cuCtxSetCurrent(ctypes.c_void_p(made.context))
    yield made
    driver_library.cuCtxSetCurrent(None)


@pytest.fixture
def set_up(baseline, monkeypatch):
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)

    def make(path):
        try:
            return Measurer("driver" if path == "driver-packed" else path, baseline)
        except Unsupported as reason:
            pytest.skip(str(reason))

    return make


def on_null_driver(path):
    return [
        case for case in CASES.values() if path in suite.paths_of(case) and case.method != "launch_tensors"
    ]


def timer_of(measurer, case, path, count, cleanup):
    if path in case.native_paths:
        return measurer.baseline.timer(case.name, path, count, cleanup)
    return sampler.python_timer(measurer.operation(case), count, measurer.baseline.drain)


@pytest.mark.parametrize("path", suite.all_paths())
def test_every_iteration_makes_the_baselines_calls_and_those_noted(set_up, null_driver, path):
    measurer = set_up(path)
    for case in on_null_driver(path):
        expected = CALLS[case.method] + ["cuCtxGetCurrent"] * (
            "cuCtxGetCurrent" in (suite.note_of(case, path) or "")
        )
        with ExitStack() as cleanup:
            timer = timer_of(measurer, case, path, 32, cleanup)
            null_driver.nullDriverResetCalls()
            timer()
            # 32 timed and 2 to warm, then one drain.
            assert [null_driver.nullDriverCalls(name.encode()) for name in expected] == [34] * len(
                expected
            ), case
            assert null_driver.nullDriverCalls(None) == 34 * len(expected) + 1, case


@pytest.mark.parametrize("path", suite.all_paths())
def test_one_failed_call_in_a_batch_is_never_a_timing(set_up, null_driver, path):
    measurer = set_up(path)
    for case in on_null_driver(path):
        with ExitStack() as cleanup:
            timer = timer_of(measurer, case, path, 32, cleanup)
            null_driver.nullDriverFail(CALLS[case.method][0].encode(), ctypes.c_long(10), 999)
            with pytest.raises(Exception, match=r"CUDA_ERROR_UNKNOWN|999"):
                timer()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda sets: [sets[0], sets[0]], "the arguments are not the case's"),
        (lambda sets: [sets[0], (*sets[1][:-1], -1)], "the arguments are not the case's"),
    ],
)
def test_a_launch_with_other_arguments_is_caught(set_up, baseline, spoil, message):
    case = CASES["launch.launch_512_ints"]
    operation = set_up("py-culite").operation(case)
    spoiled = replace(operation, sets=spoil(operation.sets))
    with pytest.raises(BaselineError, match=message):
        baseline.verify(case.name, lambda count: spoiled.loop(sampler.make_batch(spoiled, count)) or 0, [])


def test_a_launch_of_another_kernel_is_caught(set_up, baseline):
    operation = set_up("py-ctypes").operation(CASES["launch.launch_512_bools"])
    with pytest.raises(BaselineError, match="launched bools_512, not bytes_512"):
        baseline.verify(
            "launch.launch_512_bytes", lambda n: operation.loop(sampler.make_batch(operation, n)) or 0, []
        )


@pytest.mark.parametrize("group", ["launch", "ctx_device"])
def test_a_google_benchmark_program_runs_its_group_alone(group, driver_environment, on_gpu):
    command = [suite.NATIVE_DIR / f"bench_{group}", "--benchmark_format=json", "--benchmark_min_time=0.002"]
    report = json.loads(
        subprocess.run(command, env=driver_environment, capture_output=True, check=True).stdout
    )
    assert report["context"]["driver_kind"] == ("gpu" if on_gpu else "null")
    assert [row["name"] for row in report["benchmarks"]] == [
        f"{name}/{path}/manual_time"
        for name, case in CASES.items()
        if name.startswith(group)
        for path in case.native_paths
    ]
    assert all(row["real_time"] > 0 for row in report["benchmarks"])

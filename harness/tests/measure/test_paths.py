"""What each path really asks of the driver, and the check of its effect."""

import ctypes
import json
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

import pytest

from launchbench.core.cases import NATIVE_DIR
from launchbench.measure import selection
from launchbench_worker import counting, timers
from launchbench_worker.active_path import ActivePath
from launchbench_worker.baseline import Baseline, BaselineError, Unsupported
from launchbench_worker.binding import Operation
from launchbench_worker.protocol import Count, Counted

SUITE = selection.select([], None).suite
CASES = SUITE.cases
PATHS = [path for path in (*SUITE.native_paths, *SUITE.bindings) if path != "driver-packed"]

LAUNCH = {"cuLaunchKernel": 1}
BASELINE_CALLS = {
    "ctx_get_current": {"cuCtxGetCurrent": 1},
    "ctx_set_current": {"cuCtxSetCurrent": 1},
    "ctx_get_device": {"cuCtxGetDevice": 1},
    "device_get": {"cuDeviceGet": 1},
    "device_get_attribute": {"cuDeviceGetAttribute": 1},
    "device_primary_ctx_retain": {"cuDevicePrimaryCtxRetain": 1, "cuDevicePrimaryCtxRelease": 1},
    "launch": LAUNCH,
    "launch_arrays": LAUNCH,
    "everyday": LAUNCH,
    "pattern": LAUNCH,
    "launch_ex": {"cuLaunchKernelEx": 1},
    "event_create_destroy": {"cuEventCreate": 1, "cuEventDestroy": 1},
    "event_record": {"cuEventRecord": 1},
    "event_query": {"cuEventQuery": 1},
    "event_synchronize": {"cuEventSynchronize": 1},
    "stream_create_destroy": {"cuStreamCreate": 1, "cuStreamDestroy": 1},
    "stream_query": {"cuStreamQuery": 1},
    "stream_synchronize": {"cuStreamSynchronize": 1},
    "mem_alloc_free": {"cuMemAlloc": 1, "cuMemFree": 1},
    "mem_alloc_async_free_async": {"cuMemAllocAsync": 1, "cuMemFreeAsync": 1},
    "memcpy_htod": {"cuMemcpyHtoD": 1},
    "memcpy_dtoh": {"cuMemcpyDtoH": 1},
    "memcpy_dtod": {"cuMemcpyDtoD": 1},
    "module_load_unload": {"cuModuleLoadData": 1, "cuModuleUnload": 1},
    "module_get_function": {"cuModuleGetFunction": 1},
    "func_get_attribute": {"cuFuncGetAttribute": 1},
    "pointer_get_attribute": {"cuPointerGetAttribute": 1},
    "pointer_get_attributes": {"cuPointerGetAttributes": 1},
    "tensor_map_encode_tiled": {"cuTensorMapEncodeTiled": 1},
    "tensor_map_encode_im2col": {"cuTensorMapEncodeIm2col": 1},
    "tensor_map_encode_im2col_wide": {"cuTensorMapEncodeIm2colWide": 1},
    "graph_launch": {"cuGraphLaunch": 1},
    "graph_capture": {
        "cuStreamBeginCapture": 1,
        "cuLaunchKernel": 10,
        "cuStreamEndCapture": 1,
        "cuGraphDestroy": 1,
    },
    "graph_instantiate": {"cuGraphInstantiateWithFlags": 1, "cuGraphExecDestroy": 1},
    "graph_update_node": {"cuGraphExecKernelNodeSetParams": 1},
}
CULITE_CALLS = BASELINE_CALLS | {
    "module_get_function": {},
    "pointer_get_attribute": {"cuPointerGetAttributes": 1},
}
ONE_TO_ONE = [
    "driver",
    "py-pybind11",
    "py-nanobind",
    "py-cython",
    "py-ctypes",
    "py-cuda-bindings",
    "py-cuda-bindings-v2",
]
CONFIGURED_CALLS = BASELINE_CALLS | dict.fromkeys(("launch", "launch_arrays"), BASELINE_CALLS["launch_ex"])


@pytest.fixture(scope="module")
def baseline(driver_library, tmp_path_factory):
    made = Baseline(NATIVE_DIR, tmp_path_factory.mktemp("kernels"))
    made.compile_kernels()
    driver_library.cuCtxSetCurrent(ctypes.c_void_p(made.context))
    yield made
    driver_library.cuCtxSetCurrent(None)


@pytest.fixture
def set_up(baseline):
    def make(path):
        try:
            return ActivePath(path, SUITE, baseline)
        except Unsupported as reason:
            pytest.skip(str(reason))

    return make


def on_null_driver(path):
    return [
        case
        for case in CASES.values()
        if path in SUITE.paths_of(case)
        and case.method in BASELINE_CALLS
        and not case.needs_gpu
        and not (case.method == "launch_arrays" and path in SUITE.bindings)
    ]


def counted(active, cases):
    events = list(counting.count_all(active, Count([case.name for case in cases])))
    assert all(isinstance(event, Counted) for event in events), events
    return {CASES[event.case]: event.calls for event in events}


@pytest.mark.parametrize("path", ONE_TO_ONE)
def test_a_one_to_one_binding_makes_exactly_the_cases_calls(set_up, null_driver, path):
    for case, calls in counted(set_up(path), on_null_driver(path)).items():
        assert calls == (BASELINE_CALLS if path == "driver" else CONFIGURED_CALLS)[case.method], case.name


@pytest.mark.parametrize("path", ["culite", "py-culite"])
def test_culite_makes_the_cases_calls_among_its_own(set_up, null_driver, path):
    for case, calls in counted(set_up(path), on_null_driver(path)).items():
        expected = CULITE_CALLS[case.method]
        assert {name: calls.get(name) for name in expected} == expected, case.name


@pytest.mark.parametrize("path", ["driver-replay", "culite-replay", "py-culite-replay"])
def test_a_path_that_replays_does_so_wherever_it_can(set_up, null_driver, path):
    for case, calls in counted(set_up(path), on_null_driver(path)).items():
        if case.threads > 2 and path != "driver-replay":  # That depends on how many meet in the driver.
            assert calls.get("cuGraphLaunch", 0) + calls.get("cuLaunchKernel", 0) == 1, case.name
            continue
        changes_grid = case.name == "pattern.new_grid" and path != "driver-replay"
        is_plain = changes_grid or case.method == "launch_ex"
        has_arguments = bool(case.call or case.launch.count)
        assert calls.get("cuGraphLaunch", 0) == (not is_plain), case.name
        assert calls.get("cuGraphExecKernelNodeSetParams", 0) == (has_arguments and not is_plain), case.name


@pytest.mark.parametrize("name", ["launch.launch_small_kernel", "everyday.mixed_19"])
def test_a_path_that_is_right_only_in_a_capture_is_caught(set_up, baseline, driver_library, name):
    active = set_up("py-culite")

    def spoil():
        (operation,) = active.operations(CASES[name])

        def loop(batch):
            is_captured = active.binding.stream.capturing()
            return operation.loop(batch if is_captured else [batch[0]] * len(batch))

        with pytest.raises(BaselineError, match="wrong effect"):
            verify(baseline, name, replace(operation, loop=loop))

    active.around(CASES[name], spoil)


@pytest.mark.parametrize("path", [*ONE_TO_ONE, "culite", "py-culite"])
def test_one_failed_call_in_a_batch_is_never_a_timing(set_up, null_driver, path):
    active = set_up(path)
    calls = CULITE_CALLS if "culite" in path else BASELINE_CALLS if path == "driver" else CONFIGURED_CALLS
    for case in {case.method: case for case in on_null_driver(path)}.values():
        if not calls[case.method]:
            continue
        with ExitStack() as cleanup:
            operation = counting.as_operation(active, case, cleanup)
            null_driver.nullDriverFail(next(iter(calls[case.method])).encode(), ctypes.c_long(3), 999)
            with pytest.raises(Exception, match=r"CUDA_ERROR_UNKNOWN|999"):
                operation.loop(timers.make_batch(operation, 8))


@pytest.mark.parametrize("path", PATHS)
def test_no_case_leaves_a_handle_behind_for_each_operation(set_up, null_driver, path):
    active = set_up(path)
    for case in {case.method: case for case in on_null_driver(path)}.values():
        with ExitStack() as cleanup:
            operation = counting.as_operation(active, case, cleanup)
            before = null_driver.nullDriverLiveObjects()
            operation.loop(timers.make_batch(operation, 20))
            assert null_driver.nullDriverLiveObjects() <= before + 1, case.name


@pytest.mark.parametrize("path", SUITE.bindings)
def test_the_array_cases_have_their_effect_on_the_librarys_stream(set_up, needs_gpu, path):
    active = set_up(path)
    for case in CASES.values():
        if case.arrays and path in SUITE.paths_of(case):
            pytest.importorskip(case.arrays)
            assert active.around(case, partial(active.operations, case))


def test_only_the_check_runs_inside_while_checked(set_up):
    active, steps = set_up("py-ctypes"), []
    real = active.binding.stream_synchronize()

    def loop(batch):
        steps.append("loop")
        return real(batch)

    @contextmanager
    def surround():
        steps.append("enter")
        yield
        steps.append("leave")

    active.binding.stream_synchronize = lambda: Operation(loop, while_checked=surround)
    active.operations(CASES["stream.stream_synchronize"])
    assert (steps[0], set(steps[1:-1]), steps[-1]) == ("enter", {"loop"}, "leave")


def verify(baseline, case, operation):
    def run(count):
        return operation.result(operation.loop(timers.make_batch(operation, count)) or 0)

    baseline.verify(case, run, operation.pointers)


@pytest.mark.parametrize(
    "spoil", [lambda sets: [sets[0], sets[0]], lambda sets: [sets[0], (*sets[1][:-1], -1)]]
)
def test_a_launch_with_other_arguments_is_caught(set_up, baseline, spoil):
    (operation,) = set_up("py-culite").operations(CASES["launch.launch_512_ints"])
    with pytest.raises(BaselineError, match="the arguments are not the case's"):
        verify(baseline, "launch.launch_512_ints", replace(operation, sets=spoil(operation.sets)))


@pytest.mark.parametrize(
    ("done", "claimed", "message"),
    [
        ("launch_512_bools", "launch_512_bytes", "launched bools_512, not bytes_512"),
        ("launch_empty_kernel", "launch_ex_attributes", "lacks the case's attribute"),
        ("launch_empty_kernel", "launch_cooperative", "lacks the case's attribute"),
        ("launch_empty_kernel", "launch_cluster", "lacks the case's attribute"),
        ("launch_empty_kernel", "launch_programmatic", "lacks the case's attribute"),
        ("event_query", "event_record", "was not recorded"),
        ("ctx_get_device", "stream_query", "got 0, not 1"),
        ("pointer_get_attribute", "pointer_get_attributes", "lacks the `pointers`"),
        ("graph_submit_10", "graph_submit_100", "the graph has 10 nodes"),
    ],
)
def test_one_case_does_not_pass_for_another(set_up, baseline, done, claimed, message):
    named = {name.partition(".")[2]: case for name, case in CASES.items()}
    active = set_up("py-ctypes")
    (operation,) = active.operations(named[done])
    if done == "event_query":
        operation = replace(operation, loop=timers.empty_loop)
    with pytest.raises(BaselineError, match=message):
        verify(baseline, named[claimed].name, operation)


def test_a_map_of_another_tensor_is_caught(set_up, baseline):
    active, case = set_up("py-ctypes"), "tensormap.tensor_map_encode_tiled"
    (one,), (other,) = (active.operations(CASES[case]) for _ in range(2))
    with pytest.raises(BaselineError, match="the map is not the case's"):
        verify(baseline, case, replace(one, pointers=other.pointers))


def test_a_copy_the_wrong_way_is_caught(set_up, baseline):
    active = set_up("py-ctypes")
    (operation,) = active.operations(CASES["memory.memcpy_htod"])
    with pytest.raises(BaselineError, match="the bytes did not arrive"):
        verify(baseline, "memory.memcpy_htod", replace(operation, pointers=operation.pointers[::-1]))


NATIVE_GROUPS = list(
    dict.fromkeys(name.partition(".")[0] for name, case in CASES.items() if case.native_paths)
)


@pytest.mark.parametrize("group", NATIVE_GROUPS)
def test_a_google_benchmark_program_runs_its_group_alone(group, driver_environment, on_gpu):
    command = [NATIVE_DIR / f"bench_{group}", "--benchmark_format=json", "--benchmark_min_time=0.0001"]
    if on_gpu and group == "startup":
        command.append("--benchmark_filter=compile_cached")
    report = json.loads(
        subprocess.run(command, env=driver_environment, capture_output=True, check=True).stdout
    )
    assert report["context"]["driver_kind"] == ("gpu" if on_gpu else "null")
    rows = {tuple(row["name"].split("/")[:2]): row for row in report["benchmarks"]}
    listed = [
        (name, path) for name, case in CASES.items() if name.startswith(group) for path in case.native_paths
    ]
    assert list(rows) == [key for key in listed if not on_gpu or group != "startup" or "cached" in key[0]]
    for (name, path), row in rows.items():
        native = SUITE.native_paths[path]
        # libcudart may be missing even where there is a GPU.
        may_skip = native.unavailable or native.needs_runtime
        if (
            not may_skip
            and (on_gpu or not (native.needs_gpu or CASES[name].needs_gpu))
            and "wide" not in name
        ):
            assert row["real_time"] > 0, row
            assert ("p99_ns" in row) == CASES[name].is_timed_singly

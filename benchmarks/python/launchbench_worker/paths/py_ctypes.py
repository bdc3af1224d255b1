"""The driver and NVRTC through ctypes.

No argtypes are declared and every argument is converted beforehand, which is the quickest way to
call through ctypes. The functions come from cuGetProcAddress, as the baseline's do.
"""

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import replace
from typing import Any

from launchbench_worker import c_inputs, inputs
from launchbench_worker.arguments import KernelParams, LaunchArguments
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Binding, Loop, Operation, Start
from launchbench_worker.c_inputs import CData
from launchbench_worker.loops import Cleanup, fail, spread, timed
from launchbench_worker.packing import packing_launch

_LAUNCH = "if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, {}): fail(status)"
# The functions whose version in cudaTypedefs.h is not 2000.
_VERSIONS = {
    2020: "cuFuncGetAttribute",
    3020: "cuMemAlloc cuMemFree cuMemcpyHtoD cuMemcpyDtoH cuMemcpyDtoD",
    4000: "cuCtxGetCurrent cuCtxSetCurrent cuLaunchKernel cuEventDestroy cuStreamDestroy "
    "cuPointerGetAttribute",
    7000: "cuDevicePrimaryCtxRetain cuPointerGetAttributes",
    10000: "cuStreamEndCapture cuGraphDestroy cuGraphGetNodes cuGraphLaunch cuGraphExecDestroy",
    10010: "cuStreamBeginCapture",
    11000: "cuDevicePrimaryCtxRelease",
    11020: "cuMemAllocAsync cuMemFreeAsync",
    11040: "cuGraphInstantiateWithFlags",
    11060: "cuLaunchKernelEx",
    12000: "cuTensorMapEncodeTiled cuTensorMapEncodeIm2col cuGraphExecKernelNodeSetParams",
    12080: "cuTensorMapEncodeIm2colWide",
}

_wide = c_void_p.from_param
"""Converts an address or another 64-bit number."""

Call = tuple[Any, ...]
"""A function and its arguments."""


class _Driver:
    def __init__(self) -> None:
        self._library = ctypes.CDLL("libcuda.so.1")

    def __getattr__(self, name: str) -> Any:
        version = next((version for version, names in _VERSIONS.items() if name in names.split()), 2000)
        address = c_void_p()
        self._library.cuGetProcAddress_v2(name.encode(), byref(address), version, c_uint64(0), None)
        if address.value is None:
            raise RuntimeError(f"the driver has no {name}")
        # The library's own function type, which like `library.name` has no argtypes.
        return self._library._FuncPtr(address.value)


def _check(status: int) -> None:
    if status:
        fail(status)


def _made(function: Any, *arguments: object) -> int:
    """Call a function whose first parameter receives a handle."""
    handle = c_uint64()
    _check(function(byref(handle), *arguments))
    return handle.value


def _calls(*calls: Call, result: Any = None) -> Loop:
    """Return the loop that makes the calls in turn, and returns the value of `result`."""
    lines, names = [], {"result": result}
    for index, (function, *arguments) in enumerate(calls):
        listed, given = spread(arguments, f"a{index}_")
        lines.append(f"if status := f{index}({listed}): fail(status)")
        names |= {f"f{index}": function, **given}
    return timed("\n".join(lines), "None" if result is None else "result.value", **names)


def _get(function: Any, *arguments: object, kind: Any = c_int) -> Loop:
    result = kind(-1)
    return _calls((function, byref(result), *arguments), result=result)


def _pair(make: Any, arguments: Sequence[object], release: Any, *more: object) -> Loop:
    handle = c_void_p()
    return _calls((make, byref(handle), *arguments), (release, handle, *more))


class PyCtypes(Binding):
    name = "py-ctypes"
    order = 30
    module = "ctypes"
    imports = ("ctypes",)
    startup_steps = ("cu_init", "context")

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline)
        self.driver = _Driver()
        self.kernels = _wide(_made(self.driver.cuModuleLoadData, baseline.cubin))
        self.stream = _wide(baseline.stream)
        self.data = CData()

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        driver = _Driver()
        _check(driver.cuInit(0))
        yield "cu_init"
        _check(driver.cuCtxSetCurrent(_wide(_made(driver.cuDevicePrimaryCtxRetain, 0))))
        _made(driver.cuStreamCreate, c_inputs.STREAM_NON_BLOCKING)
        yield "context"

    def ctx_get_current(self) -> Loop:
        return _get(self.driver.cuCtxGetCurrent, kind=c_uint64)

    def ctx_set_current(self) -> Loop:
        return _calls((self.driver.cuCtxSetCurrent, _wide(self.baseline.context)))

    def ctx_get_device(self) -> Loop:
        return _get(self.driver.cuCtxGetDevice)

    def device_get(self) -> Loop:
        return _get(self.driver.cuDeviceGet, 0)

    def device_get_attribute(self) -> Loop:
        return _get(self.driver.cuDeviceGetAttribute, c_inputs.COMPUTE_CAPABILITY_MAJOR, 0)

    def device_primary_ctx_retain(self) -> Loop:
        context = c_uint64()
        retain, release = self.driver.cuDevicePrimaryCtxRetain, self.driver.cuDevicePrimaryCtxRelease
        return _calls((retain, byref(context), 0), (release, 0), result=context)

    def _kernel(self, launch: LaunchArguments) -> int:
        return _made(self.driver.cuModuleGetFunction, self.kernels, launch.kernel.encode())

    def _launch_names(self, launch: LaunchArguments) -> dict[str, object]:
        return {
            "submit": self.driver.cuLaunchKernel,
            "kernel": _wide(self._kernel(launch)),
            "stream": _wide(launch.stream),
        }

    def launch(self, launch: LaunchArguments) -> Operation:
        return packing_launch(launch, _LAUNCH.format("None, extra"), self._launch_names(launch), _wide)

    launch_arrays = launch

    def launch_ex(self, launch: LaunchArguments) -> Loop:
        config = self.data.launch_config(launch.stream, launch.attribute or "")
        return _calls((self.driver.cuLaunchKernelEx, _wide(config), _wide(self._kernel(launch)), None, None))

    def _on_event(self, function: object, *arguments: object) -> Operation:
        handle = _made(self.driver.cuEventCreate, c_inputs.EVENT_DISABLE_TIMING)
        event = _wide(handle)
        _check(self.driver.cuEventRecord(event, self.stream) or self.driver.cuEventSynchronize(event))
        # Any status but "done" fails.
        loop = _calls((function, event, *arguments), result=c_int(1))
        return Operation(loop, pointers=[handle], keep=Cleanup(self.driver.cuEventDestroy, event))

    def event_create_destroy(self) -> Loop:
        return _pair(self.driver.cuEventCreate, [c_inputs.EVENT_DISABLE_TIMING], self.driver.cuEventDestroy)

    def event_record(self) -> Operation:
        return self._on_event(self.driver.cuEventRecord, self.stream)

    def event_query(self) -> Operation:
        return self._on_event(self.driver.cuEventQuery)

    def event_synchronize(self) -> Operation:
        return self._on_event(self.driver.cuEventSynchronize)

    def stream_create_destroy(self) -> Loop:
        return _pair(self.driver.cuStreamCreate, [c_inputs.STREAM_NON_BLOCKING], self.driver.cuStreamDestroy)

    def stream_query(self) -> Loop:
        return _calls((self.driver.cuStreamQuery, self.stream), result=c_int(1))

    def stream_synchronize(self) -> Loop:
        return _calls((self.driver.cuStreamSynchronize, self.stream))

    def mem_alloc_free(self) -> Loop:
        return _pair(self.driver.cuMemAlloc, [_wide(inputs.ALLOCATED_BYTES)], self.driver.cuMemFree)

    def mem_alloc_async_free_async(self) -> Loop:
        size = _wide(inputs.ALLOCATED_BYTES)
        return _pair(
            self.driver.cuMemAllocAsync, [size, self.stream], self.driver.cuMemFreeAsync, self.stream
        )

    def _copy(self, function: object, direction: str) -> Operation:
        sides = self.data.copy_sides(direction, self.baseline.allocate)
        return Operation(_calls((function, *map(_wide, [*sides, inputs.COPIED_BYTES]))), pointers=sides)

    def memcpy_htod(self) -> Operation:
        return self._copy(self.driver.cuMemcpyHtoD, "htod")

    def memcpy_dtoh(self) -> Operation:
        return self._copy(self.driver.cuMemcpyDtoH, "dtoh")

    def memcpy_dtod(self) -> Operation:
        return self._copy(self.driver.cuMemcpyDtoD, "dtod")

    def module_load_unload(self) -> Loop:
        return _pair(self.driver.cuModuleLoadData, [self.baseline.empty_cubin], self.driver.cuModuleUnload)

    def _empty_module(self) -> tuple[object, Cleanup]:
        module = _wide(_made(self.driver.cuModuleLoadData, self.baseline.empty_cubin))
        return module, Cleanup(self.driver.cuModuleUnload, module)

    def module_get_function(self) -> Operation:
        module, keep = self._empty_module()
        return Operation(
            _get(self.driver.cuModuleGetFunction, module, inputs.EMPTY_KERNEL.encode(), kind=c_uint64),
            keep=keep,
        )

    def func_get_attribute(self) -> Operation:
        module, keep = self._empty_module()
        kernel = _wide(_made(self.driver.cuModuleGetFunction, module, inputs.EMPTY_KERNEL.encode()))
        return Operation(
            _get(self.driver.cuFuncGetAttribute, c_inputs.MAX_THREADS_PER_BLOCK, kernel), keep=keep
        )

    def _program(self, headers: Sequence[str], *, build: bool = False) -> Loop:
        nvrtc, program = ctypes.CDLL(self.baseline.describe("nvrtc")["nvrtc_library"]), c_void_p()
        texts, names = self.data.strings([inputs.HEADER_TEXT] * len(headers)), self.data.strings(headers)
        source, name = inputs.EMPTY_SOURCE.encode(), inputs.PROGRAM_NAME.encode()
        options = self.data.strings(inputs.compile_options(self.baseline.architecture))
        return _calls(
            (
                nvrtc.nvrtcCreateProgram,
                byref(program),
                source,
                name,
                len(headers),
                _wide(texts),
                _wide(names),
            ),
            *[(nvrtc.nvrtcCompileProgram, program, 2, _wide(options))] * build,
            (nvrtc.nvrtcDestroyProgram, byref(program)),
        )

    def nvrtc_create_program(self) -> Loop:
        return self._program(())

    def nvrtc_create_program_100_headers(self) -> Loop:
        return self._program(inputs.HEADER_NAMES)

    def nvrtc_compile_program(self) -> Loop:
        return self._program((), build=True)

    def pointer_get_attribute(self) -> Loop:
        address = self.baseline.allocate(inputs.QUERIED_BYTES)
        return _get(self.driver.cuPointerGetAttribute, c_inputs.MEMORY_TYPE, _wide(address))

    def pointer_get_attributes(self) -> Operation:
        address, (which, places, found) = (
            self.baseline.allocate(inputs.QUERIED_BYTES),
            self.data.pointer_query(),
        )
        loop = _calls(
            (self.driver.cuPointerGetAttributes, 4, *map(_wide, (which, places, address))), result=found
        )
        return Operation(loop, pointers=[address])

    def _encode(self, function: object, tensor: inputs.Tensor) -> Operation:
        address, encoded = (
            self.baseline.allocate(inputs.TENSOR_BYTES),
            c_void_p(self.data.place(bytes(128), 128)),
        )
        given = [encoded, *self.data.tensor_map(tensor, address)]
        loop = _calls(
            (function, *(a if isinstance(a, int) else _wide(a.value) for a in given)), result=encoded
        )
        return Operation(loop, pointers=[address])

    def tensor_map_encode_tiled(self) -> Operation:
        return self._encode(self.driver.cuTensorMapEncodeTiled, inputs.TILED)

    def tensor_map_encode_im2col(self) -> Operation:
        return self._encode(self.driver.cuTensorMapEncodeIm2col, inputs.IM2COL)

    def tensor_map_encode_im2col_wide(self) -> Operation:
        return self._encode(self.driver.cuTensorMapEncodeIm2colWide, inputs.IM2COL_WIDE)

    def _capture(self, launch: LaunchArguments, then: str, params: int = 0) -> Loop:
        graph = c_void_p()
        return timed(
            f"if status := begin(stream, {c_inputs.CAPTURE_THREAD_LOCAL}): fail(status)\n"
            f"for _ in nodes:\n    {_LAUNCH.format('params, None')}\n"
            f"if status := end(stream, out){then}: fail(status)",
            "graph.value",
            begin=self.driver.cuStreamBeginCapture,
            end=self.driver.cuStreamEndCapture,
            destroy=self.driver.cuGraphDestroy,
            nodes=range(launch.nodes),
            params=_wide(params),
            graph=graph,
            out=byref(graph),
            **self._launch_names(launch),
        )

    def _graph(self, launch: LaunchArguments, params: int = 0) -> tuple[int, int, Any]:
        graph = self._capture(launch, "", params)([None])
        executable = _made(self.driver.cuGraphInstantiateWithFlags, _wide(graph), c_uint64(0))
        keep = (
            Cleanup(self.driver.cuGraphDestroy, _wide(graph)),
            Cleanup(self.driver.cuGraphExecDestroy, _wide(executable)),
        )
        return graph, executable, keep

    def graph_launch(self, launch: LaunchArguments) -> Operation:
        graph, executable, keep = self._graph(launch)
        return Operation(
            _calls((self.driver.cuGraphLaunch, _wide(executable), self.stream)), pointers=[graph], keep=keep
        )

    def graph_capture(self, launch: LaunchArguments) -> Loop:
        return self._capture(launch, " or destroy(graph)")

    def graph_instantiate(self, launch: LaunchArguments) -> Operation:
        graph, _, keep = self._graph(launch)
        loop = _pair(
            self.driver.cuGraphInstantiateWithFlags, [_wide(graph), None], self.driver.cuGraphExecDestroy
        )
        return Operation(loop, pointers=[graph], keep=keep)

    def graph_update_node(self, launch: LaunchArguments) -> Operation:
        first = KernelParams(launch, launch.sets()[0])
        graph, executable, keep = self._graph(launch, first.address)
        node, kernel = c_uint64(), self._kernel(launch)
        _check(self.driver.cuGraphGetNodes(_wide(graph), byref(node), byref(c_size_t(1))))
        made = packing_launch(
            launch,
            "if status := update(executable, node, params): fail(status)",
            {
                "update": self.driver.cuGraphExecKernelNodeSetParams,
                "executable": _wide(executable),
                "node": _wide(node.value),
            },
            lambda params: _wide(self.data.kernel_node(kernel, params)),
        )
        return replace(made, pointers=[*made.pointers, executable], keep=(made.keep, keep))

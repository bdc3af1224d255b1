"""The driver and NVRTC through ctypes.

No argtypes are declared and every argument is converted beforehand, which is the quickest way to
call through ctypes.
"""

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from launchbench_worker import c_inputs, inputs
from launchbench_worker.arguments import LaunchArguments
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Loop, Operation, Start
from launchbench_worker.c_api import CApiBinding
from launchbench_worker.ctypes_driver import Driver
from launchbench_worker.loops import fail, spread, timed

_LAUNCH = "if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, {}): fail(status)"

_wide = c_void_p.from_param
"""Converts an address or another 64-bit number."""

Call = tuple[Any, ...]
"""A function and its arguments."""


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


class PyCtypes(CApiBinding):
    name = "py-ctypes"
    path_summary = "as `py-pybind11`, with no `argtypes` and with handles that are converted before the loop"
    order = 30
    chart_colour = ("#c971ae", "#fcafcc")
    chart_marker = "v"
    module = "ctypes"
    imports = ("ctypes",)
    startup_steps = ("cu_init", "context")

    _null = None
    _checked = "if status := {}: fail(status)"

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline, Driver())

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        driver = Driver()
        _check(driver.cuInit(0))
        yield "cu_init"
        _check(driver.cuCtxSetCurrent(_wide(_made(driver.cuDevicePrimaryCtxRetain, 0))))
        _made(driver.cuStreamCreate, c_inputs.STREAM_NON_BLOCKING)
        yield "context"

    def _wide(self, value: Any) -> Any:
        return _wide(value)

    def _made(self, function: Any, *arguments: object) -> int:
        return _made(function, *arguments)

    def _call(self, function: Any, *arguments: object) -> None:
        _check(function(*arguments))

    def _only_node(self, graph: int) -> int:
        node = c_uint64()
        _check(self.driver.cuGraphGetNodes(_wide(graph), byref(node), byref(c_size_t(1))))
        return node.value

    def _do(self, function: Any, *arguments: object) -> Loop:
        return _calls((function, *arguments))

    def _ask(self, function: Any, *arguments: object) -> Loop:
        # Any status but "done" fails.
        return _calls((function, *arguments), result=c_int(1))

    def _get(self, function: Any, *arguments: object, is_handle: bool = False) -> Loop:
        result = c_uint64(-1) if is_handle else c_int(-1)
        return _calls((function, byref(result), *arguments), result=result)

    def _pair(self, make: Any, arguments: Sequence[object], release: Any, *, on_stream: bool = False) -> Loop:
        handle, more = c_void_p(), [self.stream] if on_stream else []
        return _calls((make, byref(handle), *arguments), (release, handle, *more))

    def device_get_attribute(self) -> Loop:
        return self._get(self.driver.cuDeviceGetAttribute, c_inputs.COMPUTE_CAPABILITY_MAJOR, 0)

    def device_primary_ctx_retain(self) -> Loop:
        context = c_uint64()
        retain, release = self.driver.cuDevicePrimaryCtxRetain, self.driver.cuDevicePrimaryCtxRelease
        return _calls((retain, byref(context), 0), (release, 0), result=context)

    def module_load_unload(self) -> Loop:
        return self._pair(
            self.driver.cuModuleLoadData, [self.baseline.empty_cubin], self.driver.cuModuleUnload
        )

    def func_get_attribute(self) -> Operation:
        return self._function_attribute(c_inputs.MAX_THREADS_PER_BLOCK)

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

    def pointer_get_attribute(self) -> Loop:
        address = self.baseline.allocate(inputs.QUERIED_BYTES)
        return self._get(self.driver.cuPointerGetAttribute, c_inputs.MEMORY_TYPE, _wide(address))

    def pointer_get_attributes(self) -> Operation:
        address = self.baseline.allocate(inputs.QUERIED_BYTES)
        which, places, found = self.data.pointer_query()
        loop = _calls(
            (self.driver.cuPointerGetAttributes, 4, *map(_wide, (which, places, address))), result=found
        )
        return Operation(loop, pointers=[address])

    def _encode(self, function: object, tensor: inputs.Tensor) -> Operation:
        address = self.baseline.allocate(inputs.TENSOR_BYTES)
        encoded = c_void_p(self.data.place(bytes(128), 128))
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

    def _capture(self, launch: LaunchArguments, params: int = 0, *, destroy: bool = False) -> Loop:
        graph, then = c_void_p(), " or destroy(graph)" if destroy else ""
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

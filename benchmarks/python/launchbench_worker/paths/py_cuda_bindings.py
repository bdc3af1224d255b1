"""NVIDIA's cuda.bindings. Each call returns its status first, which the loops check."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from launchbench_worker import c_inputs, inputs
from launchbench_worker.arguments import LaunchArguments
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Loop, Operation, Start
from launchbench_worker.c_api import CApiBinding
from launchbench_worker.everyday import CallArguments
from launchbench_worker.loops import fail, spread, timed
from launchbench_worker.timers import fastest

_LAUNCH = "if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, {})[0]: fail(status)"


def _value(result: tuple[Any, ...]) -> Any:
    return fail(result[0]) if result[0] else result[1 % len(result)]


class PyCudaBindings(CApiBinding):
    name = "py-cuda-bindings"
    path_summary = "as `py-pybind11`, or with `(values, types)` tuples; addresses or `CUdeviceptr`"
    order = 40
    chart_colour = ("#c04100", "#ef6e2f")
    chart_marker = "s"
    module = "cuda.bindings"
    distribution = "cuda-bindings"
    imports = ("cuda.bindings.driver", "cuda.bindings.nvrtc")
    startup_steps = ("cu_init", "context", "library_discovery", "compile", "first_launch")

    _instantiate = "cuGraphInstantiate"
    _checked = "if status := {}[0]: fail(status)"

    def __init__(self, baseline: Baseline) -> None:
        from cuda.bindings import driver

        super().__init__(baseline, driver)
        self.device = _value(driver.cuDeviceGet(0))

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        from cuda.bindings import driver, nvrtc

        _value(driver.cuInit(0))
        yield "cu_init"
        _value(driver.cuCtxSetCurrent(_value(driver.cuDevicePrimaryCtxRetain(_value(driver.cuDeviceGet(0))))))
        stream = _value(driver.cuStreamCreate(c_inputs.STREAM_NON_BLOCKING))
        yield "context"
        _value(nvrtc.nvrtcVersion())
        yield "library_discovery"
        source, name = inputs.EMPTY_SOURCE.encode(), inputs.PROGRAM_NAME.encode()
        program = _value(nvrtc.nvrtcCreateProgram(source, name, 0, [], []))
        _value(nvrtc.nvrtcCompileProgram(program, 1, [f"--gpu-architecture={start.architecture}".encode()]))
        cubin = bytearray(_value(nvrtc.nvrtcGetCUBINSize(program)))
        _value(nvrtc.nvrtcGetCUBIN(program, cubin))
        _value(nvrtc.nvrtcDestroyProgram(program))
        kernel = _value(
            driver.cuModuleGetFunction(_value(driver.cuModuleLoadData(cubin)), inputs.EMPTY_KERNEL.encode())
        )
        yield "compile"
        _value(driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, 0, 0))
        _value(driver.cuStreamSynchronize(stream))
        yield "first_launch"

    def _typed(self, c_type: str, value: int) -> Any:
        return getattr(self.driver, c_type)(value)

    def _made(self, function: Any, *arguments: object) -> Any:
        return _value(function(*arguments))

    def _only_node(self, graph: object) -> Any:
        return _value(self.driver.cuGraphGetNodes(graph, 1))[0]

    def _do(self, function: Any, *arguments: object, result: str = "None") -> Loop:
        listed, names = spread(arguments)
        return timed(f"if status := function({listed})[0]: fail(status)", result, function=function, **names)

    def _ask(self, function: Any, *arguments: object) -> Loop:
        return self._do(function, *arguments, result="not status")

    def _get(self, function: Any, *arguments: object, is_handle: bool = False) -> Loop:
        listed, names = spread(arguments)
        statement = f"status, value = function({listed})\nif status: fail(status)"
        return timed(statement, "value", function=function, **names)

    def _pair(self, make: Any, arguments: Sequence[object], release: Any, *, on_stream: bool = False) -> Loop:
        listed, given = spread(arguments)
        more, names = (", stream", {"stream": self.stream}) if on_stream else ("", {})
        statement = (
            f"status, made = make({listed})\nif status or (status := release(made{more})[0]): fail(status)"
        )
        return timed(statement, make=make, release=release, **given, **names)

    def device_get_attribute(self) -> Loop:
        major = self.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
        return self._get(self.driver.cuDeviceGetAttribute, major, self.device)

    def device_primary_ctx_retain(self) -> Loop:
        return timed(
            "status, context = retain(device)\nif status or (status := release(device)[0]): fail(status)",
            "context",
            retain=self.driver.cuDevicePrimaryCtxRetain,
            release=self.driver.cuDevicePrimaryCtxRelease,
            device=self.device,
        )

    def launch(self, launch: LaunchArguments) -> Operation:
        names, packed = self._configured_names(launch), self._packed_launch(launch)
        if not launch.needs_packing:
            return packed
        sets = launch.sets()

        def typed(ctype: object, wrap: Callable[[Any], object] = lambda value: value) -> Operation:
            entries = [(tuple(map(wrap, values)), (ctype,) * launch.count) for values in sets]
            return Operation(
                timed(self._checked.format("submit(config, kernel, values, 0)"), **names),
                entries,
                packed.pointers,
            )

        # Which of these is fastest differs between releases, by as much as twenty times.
        spellings = [replace(packed, argument="packed by struct")]
        spellings.append(
            typed(None, launch.ctype.from_buffer_copy) if launch.is_struct else typed(launch.ctype)
        )
        if launch.are_pointers:
            spellings += [
                typed(ctypes.c_longlong),
                replace(typed(None, self.driver.CUdeviceptr), argument="CUdeviceptr"),
            ]
        return fastest(spellings, self.baseline.drain)

    def launch_arrays(self, launch: LaunchArguments) -> Operation:
        names, arrays = self._configured_names(launch), launch.arrays()
        packed = self._packed_launch(launch)
        each = "(address(values[0]),)" if launch.count == 1 else "tuple(map(address, values))"
        types = (ctypes.c_void_p,) * launch.count
        loop = timed(
            self._checked.format(f"submit(config, kernel, ({each}, types), 0)"),
            address=arrays.address,
            types=types,
            **names,
        )
        return fastest(
            [packed, Operation(loop, arrays.sets, arrays.pointers, None, packed.argument)],
            self.baseline.drain,
        )

    def everyday(self, call: CallArguments) -> Operation:
        arrays = call.addresses()
        kinds = ((ctypes.c_float, call.floats), (ctypes.c_void_p, call.arrays), (ctypes.c_int, call.ints))
        values = f"(({call.listed(arrays=arrays.passed)}), types)"
        return call.operation(
            self._checked.format(
                f"cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, {values}, 0)"
            ),
            self._call_kernels(call),
            arrays,
            types=tuple(kind for kind, names in kinds for _ in names),
            cuLaunchKernel=self.driver.cuLaunchKernel,
            stream=self.stream,
        )

    def module_load_unload(self) -> Loop:
        return self._pair(
            self.driver.cuModuleLoadData,
            [self.data.place(self.baseline.empty_cubin)],
            self.driver.cuModuleUnload,
        )

    def func_get_attribute(self) -> Operation:
        return self._function_attribute(
            self.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
        )

    def _program(self, headers: Sequence[str], *, build: bool = False) -> Loop:
        from cuda.bindings import nvrtc

        middle = "build(program, 2, options)[0] or " if build else ""
        texts, names = [inputs.HEADER_TEXT.encode()] * len(headers), [name.encode() for name in headers]
        listed, given = spread(
            [inputs.EMPTY_SOURCE.encode(), inputs.PROGRAM_NAME.encode(), len(headers), texts, names]
        )
        return timed(
            f"status, program = create({listed})\n"
            f"if status or (status := {middle}destroy(program)[0]): fail(status)",
            create=nvrtc.nvrtcCreateProgram,
            build=nvrtc.nvrtcCompileProgram,
            destroy=nvrtc.nvrtcDestroyProgram,
            options=[option.encode() for option in inputs.compile_options(self.baseline.architecture)],
            **given,
        )

    def pointer_get_attribute(self) -> Loop:
        memory = self.driver.CUdeviceptr(self.baseline.allocate(inputs.QUERIED_BYTES))
        return self._get(
            self.driver.cuPointerGetAttribute, self.driver.CUpointer_attribute(c_inputs.MEMORY_TYPE), memory
        )

    def pointer_get_attributes(self) -> Operation:
        address = self.baseline.allocate(inputs.QUERIED_BYTES)
        which = tuple(map(self.driver.CUpointer_attribute, c_inputs.POINTER_ATTRIBUTES))
        loop = self._get(self.driver.cuPointerGetAttributes, 4, which, self.driver.CUdeviceptr(address))
        return Operation(loop, pointers=[address], result=lambda values: int(values[-1]))

    def _encode(
        self, function: str, tensor: inputs.Tensor, box: Sequence[object], *mode: object
    ) -> Operation:
        driver, address, rank = self.driver, self.baseline.allocate(inputs.TENSOR_BYTES), len(tensor.sizes)
        loop = self._get(
            getattr(driver, function),
            driver.CUtensorMapDataType(tensor.type),
            driver.cuuint32_t(rank),
            address,
            tuple(map(driver.cuuint64_t, tensor.sizes)),
            tuple(map(driver.cuuint64_t, tensor.strides)),
            *box,
            (driver.cuuint32_t(1),) * rank,
            driver.CUtensorMapInterleave(0),
            *mode,
            driver.CUtensorMapSwizzle(tensor.swizzle),
            driver.CUtensorMapL2promotion(0),
            driver.CUtensorMapFloatOOBfill(0),
        )
        return Operation(
            loop, pointers=[address], result=lambda map: self.data.place(ctypes.string_at(map.getPtr(), 128))
        )

    def tensor_map_encode_tiled(self) -> Operation:
        return self._encode(
            "cuTensorMapEncodeTiled", inputs.TILED, [tuple(map(self.driver.cuuint32_t, inputs.TILED_BOX))]
        )

    def tensor_map_encode_im2col(self) -> Operation:
        box = [(0,), (0,), *map(self.driver.cuuint32_t, (inputs.CHANNELS, inputs.PIXELS))]
        return self._encode("cuTensorMapEncodeIm2col", inputs.IM2COL, box)

    def tensor_map_encode_im2col_wide(self) -> Operation:
        if not hasattr(self.driver, "cuTensorMapEncodeIm2colWide"):
            raise Unsupported("this cuda.bindings is older than the call")
        box = [0, 0, *map(self.driver.cuuint32_t, (inputs.CHANNELS, inputs.PIXELS))]
        return self._encode(
            "cuTensorMapEncodeIm2colWide", inputs.IM2COL_WIDE, box, self.driver.CUtensorMapIm2ColWideMode(0)
        )

    def curesult_construction(self) -> Loop:
        return timed("member = CUresult(0)", "member", CUresult=self.driver.CUresult)

    def curesult_member_access(self) -> Loop:
        return timed("member = CUresult.CUDA_SUCCESS", "member", CUresult=self.driver.CUresult)

    def device_attribute_construction(self) -> Loop:
        return timed("member = attribute(1)", "member", attribute=self.driver.CUdevice_attribute)

    def _capture(self, launch: LaunchArguments, params: int = 0, *, destroy: bool = False) -> Loop:
        then = " or (status := destroy(graph)[0])" if destroy else ""
        return timed(
            "if status := begin(stream, mode)[0]: fail(status)\n"
            f"for _ in nodes:\n    {_LAUNCH.format('params, 0')}\n"
            f"status, graph = end(stream)\nif status{then}: fail(status)",
            "graph",
            begin=self.driver.cuStreamBeginCapture,
            mode=self.driver.CUstreamCaptureMode(c_inputs.CAPTURE_THREAD_LOCAL),
            end=self.driver.cuStreamEndCapture,
            destroy=self.driver.cuGraphDestroy,
            nodes=range(launch.nodes),
            params=params,
            **self._launch_names(launch),
        )

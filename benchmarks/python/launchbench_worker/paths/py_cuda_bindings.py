"""NVIDIA's cuda.bindings. Each call returns its status first, which the loops check."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from launchbench_worker import c_inputs, inputs
from launchbench_worker.arguments import KernelParams, LaunchArguments
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Binding, Loop, Operation, Start
from launchbench_worker.c_inputs import CData
from launchbench_worker.loops import Cleanup, fail, spread, timed
from launchbench_worker.packing import packing_launch
from launchbench_worker.timers import fastest

_LAUNCH = "if status := submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, {})[0]: fail(status)"


def _value(result: tuple[Any, ...]) -> Any:
    return fail(result[0]) if result[0] else result[1 % len(result)]


def _do(function: object, *arguments: object, result: str = "None") -> Loop:
    listed, names = spread(arguments)
    return timed(f"if status := function({listed})[0]: fail(status)", result, function=function, **names)


def _get(function: object, *arguments: object) -> Loop:
    listed, names = spread(arguments)
    return timed(
        f"status, value = function({listed})\nif status: fail(status)", "value", function=function, **names
    )


def _pair(
    make: object, arguments: Sequence[object], release: object, more: str = "", **names: object
) -> Loop:
    """`more` follows the handle in the call of `release`."""
    listed, given = spread(arguments)
    statement = (
        f"status, made = make({listed})\nif status or (status := release(made{more})[0]): fail(status)"
    )
    return timed(statement, make=make, release=release, **given, **names)


class PyCudaBindings(Binding):
    name = "py-cuda-bindings"
    order = 40
    module = "cuda.bindings"
    distribution = "cuda-bindings"
    imports = ("cuda.bindings.driver", "cuda.bindings.nvrtc")
    startup_steps = ("cu_init", "context", "library_discovery", "compile", "first_launch")

    def __init__(self, baseline: Baseline) -> None:
        from cuda.bindings import driver

        super().__init__(baseline)
        self.driver = driver
        self.device = _value(driver.cuDeviceGet(0))
        self.stream = driver.CUstream(baseline.stream)
        self.kernels = _value(driver.cuModuleLoadData(baseline.cubin))
        self.data = CData()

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

    def ctx_get_current(self) -> Loop:
        return _get(self.driver.cuCtxGetCurrent)

    def ctx_set_current(self) -> Loop:
        return _do(self.driver.cuCtxSetCurrent, self.driver.CUcontext(self.baseline.context))

    def ctx_get_device(self) -> Loop:
        return _get(self.driver.cuCtxGetDevice)

    def device_get(self) -> Loop:
        return _get(self.driver.cuDeviceGet, 0)

    def device_get_attribute(self) -> Loop:
        major = self.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
        return _get(self.driver.cuDeviceGetAttribute, major, self.device)

    def device_primary_ctx_retain(self) -> Loop:
        return timed(
            "status, context = retain(device)\nif status or (status := release(device)[0]): fail(status)",
            "context",
            retain=self.driver.cuDevicePrimaryCtxRetain,
            release=self.driver.cuDevicePrimaryCtxRelease,
            device=self.device,
        )

    def _kernel(self, launch: LaunchArguments) -> Any:
        return _value(self.driver.cuModuleGetFunction(self.kernels, launch.kernel.encode()))

    def _launch_names(self, launch: LaunchArguments) -> dict[str, object]:
        stream = self.driver.CUstream(launch.stream)
        return {"submit": self.driver.cuLaunchKernel, "kernel": self._kernel(launch), "stream": stream}

    def launch(self, launch: LaunchArguments) -> Operation:
        names = self._launch_names(launch)
        packed = packing_launch(launch, _LAUNCH.format("0, extra"), names)
        if not launch.needs_packing:
            return packed
        sets = launch.sets()

        def typed(ctype: object, wrap: Callable[[Any], object] = lambda value: value) -> Operation:
            entries = [(tuple(map(wrap, values)), (ctype,) * launch.count) for values in sets]
            return Operation(timed(_LAUNCH.format("values, 0"), **names), entries, packed.pointers)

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
        names, arrays = self._launch_names(launch), launch.arrays()
        packed = packing_launch(launch, _LAUNCH.format("0, extra"), names)
        each = "(address(values[0]),)" if launch.count == 1 else "tuple(map(address, values))"
        types = (ctypes.c_void_p,) * launch.count
        loop = timed(_LAUNCH.format(f"({each}, types), 0"), address=arrays.address, types=types, **names)
        return fastest(
            [packed, Operation(loop, arrays.sets, arrays.pointers, None, packed.argument)],
            self.baseline.drain,
        )

    def launch_ex(self, launch: LaunchArguments) -> Loop:
        config = self.driver.CUlaunchConfig(self.data.launch_config(launch.stream, launch.attribute or ""))
        return _do(self.driver.cuLaunchKernelEx, config, self._kernel(launch), 0, 0)

    def _on_event(self, function: object, *arguments: object) -> Operation:
        event = _value(self.driver.cuEventCreate(c_inputs.EVENT_DISABLE_TIMING))
        _value(self.driver.cuEventRecord(event, self.stream))
        _value(self.driver.cuEventSynchronize(event))
        loop = _do(function, event, *arguments, result="not status")
        return Operation(loop, pointers=[int(event)], keep=Cleanup(self.driver.cuEventDestroy, event))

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
        return _do(self.driver.cuStreamQuery, self.stream, result="not status")

    def stream_synchronize(self) -> Loop:
        return _do(self.driver.cuStreamSynchronize, self.stream)

    def mem_alloc_free(self) -> Loop:
        return _pair(self.driver.cuMemAlloc, [inputs.ALLOCATED_BYTES], self.driver.cuMemFree)

    def mem_alloc_async_free_async(self) -> Loop:
        arguments = [inputs.ALLOCATED_BYTES, self.stream]
        return _pair(
            self.driver.cuMemAllocAsync, arguments, self.driver.cuMemFreeAsync, ", stream", stream=self.stream
        )

    def _copy(self, function: object, direction: str) -> Operation:
        to, source = sides = self.data.copy_sides(direction, self.baseline.allocate)
        on_device = self.driver.CUdeviceptr
        given = (
            to if direction == "dtoh" else on_device(to),
            source if direction == "htod" else on_device(source),
        )
        return Operation(_do(function, *given, inputs.COPIED_BYTES), pointers=sides)

    def memcpy_htod(self) -> Operation:
        return self._copy(self.driver.cuMemcpyHtoD, "htod")

    def memcpy_dtoh(self) -> Operation:
        return self._copy(self.driver.cuMemcpyDtoH, "dtoh")

    def memcpy_dtod(self) -> Operation:
        return self._copy(self.driver.cuMemcpyDtoD, "dtod")

    def module_load_unload(self) -> Loop:
        return _pair(
            self.driver.cuModuleLoadData,
            [self.data.place(self.baseline.empty_cubin)],
            self.driver.cuModuleUnload,
        )

    def _empty_module(self) -> tuple[Any, Cleanup]:
        module = _value(self.driver.cuModuleLoadData(self.baseline.empty_cubin))
        return module, Cleanup(self.driver.cuModuleUnload, module)

    def module_get_function(self) -> Operation:
        module, keep = self._empty_module()
        return Operation(
            _get(self.driver.cuModuleGetFunction, module, inputs.EMPTY_KERNEL.encode()), keep=keep
        )

    def func_get_attribute(self) -> Operation:
        module, keep = self._empty_module()
        kernel = _value(self.driver.cuModuleGetFunction(module, inputs.EMPTY_KERNEL.encode()))
        which = self.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
        return Operation(_get(self.driver.cuFuncGetAttribute, which, kernel), keep=keep)

    def _program(self, headers: Sequence[str], middle: str = "") -> Loop:
        from cuda.bindings import nvrtc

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

    def nvrtc_create_program(self) -> Loop:
        return self._program(())

    def nvrtc_create_program_100_headers(self) -> Loop:
        return self._program(inputs.HEADER_NAMES)

    def nvrtc_compile_program(self) -> Loop:
        return self._program((), "build(program, 2, options)[0] or ")

    def pointer_get_attribute(self) -> Loop:
        memory = self.driver.CUdeviceptr(self.baseline.allocate(inputs.QUERIED_BYTES))
        return _get(
            self.driver.cuPointerGetAttribute, self.driver.CUpointer_attribute(c_inputs.MEMORY_TYPE), memory
        )

    def pointer_get_attributes(self) -> Operation:
        address = self.baseline.allocate(inputs.QUERIED_BYTES)
        which = tuple(map(self.driver.CUpointer_attribute, c_inputs.POINTER_ATTRIBUTES))
        loop = _get(self.driver.cuPointerGetAttributes, 4, which, self.driver.CUdeviceptr(address))
        return Operation(loop, pointers=[address], result=lambda values: int(values[-1]))

    def _encode(
        self, function: str, tensor: inputs.Tensor, box: Sequence[object], *mode: object
    ) -> Operation:
        driver, address, rank = self.driver, self.baseline.allocate(inputs.TENSOR_BYTES), len(tensor.sizes)
        loop = _get(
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

    def _capture(self, launch: LaunchArguments, then: str, params: int = 0) -> Loop:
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

    def _graph(self, launch: LaunchArguments, params: int = 0) -> tuple[Any, Any, Any]:
        graph = self._capture(launch, "", params)([None])
        executable = _value(self.driver.cuGraphInstantiate(graph, 0))
        return (
            graph,
            executable,
            (Cleanup(self.driver.cuGraphDestroy, graph), Cleanup(self.driver.cuGraphExecDestroy, executable)),
        )

    def graph_launch(self, launch: LaunchArguments) -> Operation:
        graph, executable, keep = self._graph(launch)
        return Operation(
            _do(self.driver.cuGraphLaunch, executable, self.stream), pointers=[int(graph)], keep=keep
        )

    def graph_capture(self, launch: LaunchArguments) -> Loop:
        return self._capture(launch, " or (status := destroy(graph)[0])")

    def graph_instantiate(self, launch: LaunchArguments) -> Operation:
        graph, _, keep = self._graph(launch)
        loop = _pair(self.driver.cuGraphInstantiate, [graph, 0], self.driver.cuGraphExecDestroy)
        return Operation(loop, pointers=[int(graph)], keep=keep)

    def graph_update_node(self, launch: LaunchArguments) -> Operation:
        first = KernelParams(launch, launch.sets()[0])
        graph, executable, keep = self._graph(launch, first.address)
        (node,), kernel = _value(self.driver.cuGraphGetNodes(graph, 1)), int(self._kernel(launch))
        made = packing_launch(
            launch,
            "if status := update(executable, node, params)[0]: fail(status)",
            {"update": self.driver.cuGraphExecKernelNodeSetParams, "executable": executable, "node": node},
            lambda params: self.driver.CUDA_KERNEL_NODE_PARAMS(self.data.kernel_node(kernel, params)),
        )
        return replace(made, pointers=[*made.pointers, int(executable)], keep=(made.keep, keep))

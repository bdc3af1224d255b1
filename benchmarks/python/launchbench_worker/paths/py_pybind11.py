"""culite.driver and culite.nvrtc: what plain, one-to-one pybind11 costs. A failed call raises."""

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from launchbench_worker import c_inputs, inputs
from launchbench_worker.arguments import KernelParams, LaunchArguments
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Binding, Loop, Operation, Start
from launchbench_worker.c_inputs import CData
from launchbench_worker.loops import Cleanup, spread, timed
from launchbench_worker.packing import packing_launch

_LAUNCH = "submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, {})"


def _call(function: object, *arguments: object) -> Loop:
    listed, names = spread(arguments)
    return timed(f"result = function({listed})", "result", function=function, **names)


def _pair(make: object, arguments: Sequence[object], release: object, *more: object) -> Loop:
    (listed, names), (others, more_names) = spread(arguments), spread(more, "b")
    return timed(f"release(make({listed}), {others})", make=make, release=release, **names, **more_names)


class PyPybind11(Binding):
    name = "py-pybind11"
    order = 20
    module = "culite"
    imports = ("culite.driver", "culite.nvrtc")
    startup_steps = ("cu_init", "context", "library_discovery", "compile", "first_launch")

    def __init__(self, baseline: Baseline) -> None:
        from culite import driver, nvrtc

        super().__init__(baseline)
        self.driver, self.nvrtc = driver, nvrtc
        self.kernels = driver.cuModuleLoadData(baseline.cubin)
        self.data = CData()

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        from culite import driver, nvrtc

        driver.cuInit(0)
        yield "cu_init"
        driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(driver.cuDeviceGet(0)))
        stream = driver.cuStreamCreate(c_inputs.STREAM_NON_BLOCKING)
        yield "context"
        nvrtc.nvrtcVersion()
        yield "library_discovery"
        data, program = CData(), nvrtc.nvrtcCreateProgram(inputs.EMPTY_SOURCE, inputs.PROGRAM_NAME, 0, 0, 0)
        nvrtc.nvrtcCompileProgram(program, 1, data.strings([f"--gpu-architecture={start.architecture}"]))
        cubin = bytearray(nvrtc.nvrtcGetCUBINSize(program))
        nvrtc.nvrtcGetCUBIN(program, cubin)
        nvrtc.nvrtcDestroyProgram(data.array(ctypes.c_void_p, [program]))
        kernel = driver.cuModuleGetFunction(driver.cuModuleLoadData(cubin), inputs.EMPTY_KERNEL)
        yield "compile"
        driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, 0, 0)
        driver.cuStreamSynchronize(stream)
        yield "first_launch"

    def ctx_get_current(self) -> Loop:
        return _call(self.driver.cuCtxGetCurrent)

    def ctx_set_current(self) -> Loop:
        return _call(self.driver.cuCtxSetCurrent, self.baseline.context)

    def ctx_get_device(self) -> Loop:
        return _call(self.driver.cuCtxGetDevice)

    def device_get(self) -> Loop:
        return _call(self.driver.cuDeviceGet, 0)

    def device_get_attribute(self) -> Loop:
        return _call(self.driver.cuDeviceGetAttribute, c_inputs.COMPUTE_CAPABILITY_MAJOR, 0)

    def device_primary_ctx_retain(self) -> Loop:
        retain, release = self.driver.cuDevicePrimaryCtxRetain, self.driver.cuDevicePrimaryCtxRelease
        return timed("context = retain(0)\nrelease(0)", "context", retain=retain, release=release)

    def _kernel(self, launch: LaunchArguments) -> int:
        return self.driver.cuModuleGetFunction(self.kernels, launch.kernel)

    def _launch_names(self, launch: LaunchArguments) -> dict[str, object]:
        return {"submit": self.driver.cuLaunchKernel, "kernel": self._kernel(launch), "stream": launch.stream}

    def launch(self, launch: LaunchArguments) -> Operation:
        return packing_launch(launch, _LAUNCH.format("0, extra"), self._launch_names(launch))

    launch_arrays = launch

    def launch_ex(self, launch: LaunchArguments) -> Loop:
        config = self.data.launch_config(launch.stream, launch.attribute or "")
        return _call(self.driver.cuLaunchKernelEx, config, self._kernel(launch), 0, 0)

    def _on_event(self, function: object, *arguments: object) -> Operation:
        event = self.driver.cuEventCreate(c_inputs.EVENT_DISABLE_TIMING)
        self.driver.cuEventRecord(event, self.baseline.stream)
        self.driver.cuEventSynchronize(event)
        return Operation(
            _call(function, event, *arguments),
            pointers=[event],
            keep=Cleanup(self.driver.cuEventDestroy, event),
        )

    def event_create_destroy(self) -> Loop:
        return _pair(self.driver.cuEventCreate, [c_inputs.EVENT_DISABLE_TIMING], self.driver.cuEventDestroy)

    def event_record(self) -> Operation:
        return self._on_event(self.driver.cuEventRecord, self.baseline.stream)

    def event_query(self) -> Operation:
        return self._on_event(self.driver.cuEventQuery)

    def event_synchronize(self) -> Operation:
        return self._on_event(self.driver.cuEventSynchronize)

    def stream_create_destroy(self) -> Loop:
        return _pair(self.driver.cuStreamCreate, [c_inputs.STREAM_NON_BLOCKING], self.driver.cuStreamDestroy)

    def stream_query(self) -> Loop:
        return _call(self.driver.cuStreamQuery, self.baseline.stream)

    def stream_synchronize(self) -> Loop:
        return _call(self.driver.cuStreamSynchronize, self.baseline.stream)

    def mem_alloc_free(self) -> Loop:
        return _pair(self.driver.cuMemAlloc, [inputs.ALLOCATED_BYTES], self.driver.cuMemFree)

    def mem_alloc_async_free_async(self) -> Loop:
        stream = self.baseline.stream
        return _pair(
            self.driver.cuMemAllocAsync, [inputs.ALLOCATED_BYTES, stream], self.driver.cuMemFreeAsync, stream
        )

    def _copy(self, function: object, direction: str) -> Operation:
        sides = self.data.copy_sides(direction, self.baseline.allocate)
        return Operation(_call(function, *sides, inputs.COPIED_BYTES), pointers=sides)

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

    def _empty_module(self) -> tuple[int, Cleanup]:
        module = self.driver.cuModuleLoadData(self.baseline.empty_cubin)
        return module, Cleanup(self.driver.cuModuleUnload, module)

    def module_get_function(self) -> Operation:
        module, keep = self._empty_module()
        return Operation(_call(self.driver.cuModuleGetFunction, module, inputs.EMPTY_KERNEL), keep=keep)

    def func_get_attribute(self) -> Operation:
        module, keep = self._empty_module()
        kernel = self.driver.cuModuleGetFunction(module, inputs.EMPTY_KERNEL)
        return Operation(
            _call(self.driver.cuFuncGetAttribute, c_inputs.MAX_THREADS_PER_BLOCK, kernel), keep=keep
        )

    def _program(self, headers: Sequence[str], middle: str = "") -> Loop:
        program = (ctypes.c_uint64 * 1)()
        texts, names = self.data.strings([inputs.HEADER_TEXT] * len(headers)), self.data.strings(headers)
        listed, given = spread([inputs.EMPTY_SOURCE, inputs.PROGRAM_NAME, len(headers), texts, names])
        return timed(
            f"held[0] = program = create({listed})\n{middle}\ndestroy(address)",
            held=memoryview(program).cast("B").cast("Q"),
            address=ctypes.addressof(program),
            create=self.nvrtc.nvrtcCreateProgram,
            build=self.nvrtc.nvrtcCompileProgram,
            destroy=self.nvrtc.nvrtcDestroyProgram,
            options=self.data.strings(inputs.compile_options(self.baseline.architecture)),
            **given,
        )

    def nvrtc_create_program(self) -> Loop:
        return self._program(())

    def nvrtc_create_program_100_headers(self) -> Loop:
        return self._program(inputs.HEADER_NAMES)

    def nvrtc_compile_program(self) -> Loop:
        return self._program((), "build(program, 2, options)")

    def pointer_get_attribute(self) -> Operation:
        kind, address = ctypes.c_uint(), self.baseline.allocate(inputs.QUERIED_BYTES)
        loop = timed(
            f"get(out, {c_inputs.MEMORY_TYPE}, address)",
            "kind.value",
            get=self.driver.cuPointerGetAttribute,
            out=ctypes.addressof(kind),
            address=address,
            kind=kind,
        )
        return Operation(loop)

    def pointer_get_attributes(self) -> Operation:
        address, (which, places, found) = (
            self.baseline.allocate(inputs.QUERIED_BYTES),
            self.data.pointer_query(),
        )
        get = self.driver.cuPointerGetAttributes
        loop = timed(
            "get(4, which, places, address)",
            "found.value",
            get=get,
            which=which,
            places=places,
            address=address,
            found=found,
        )
        return Operation(loop, pointers=[address])

    def _encode(self, function: str, tensor: inputs.Tensor) -> Operation:
        address = self.baseline.allocate(inputs.TENSOR_BYTES)
        arguments = [getattr(each, "value", each) for each in self.data.tensor_map(tensor, address)]
        loop = _call(getattr(self.driver, function), *arguments)
        return Operation(loop, pointers=[address], result=lambda encoded: self.data.place(bytes(encoded)))

    def tensor_map_encode_tiled(self) -> Operation:
        return self._encode("cuTensorMapEncodeTiled", inputs.TILED)

    def tensor_map_encode_im2col(self) -> Operation:
        return self._encode("cuTensorMapEncodeIm2col", inputs.IM2COL)

    def tensor_map_encode_im2col_wide(self) -> Operation:
        return self._encode("cuTensorMapEncodeIm2colWide", inputs.IM2COL_WIDE)

    def curesult_construction(self) -> Loop:
        return _call(self.driver.CUresult, 0)

    def curesult_member_access(self) -> Loop:
        return timed("member = CUresult.CUDA_SUCCESS", "member", CUresult=self.driver.CUresult)

    def device_attribute_construction(self) -> Loop:
        return _call(self.driver.CUdevice_attribute, 1)

    def _capture(self, launch: LaunchArguments, then: str, params: int = 0) -> Loop:
        return timed(
            f"begin(stream, {c_inputs.CAPTURE_THREAD_LOCAL})\n"
            f"for _ in nodes: {_LAUNCH.format('params, 0')}\ngraph = end(stream)\n{then}",
            "graph",
            begin=self.driver.cuStreamBeginCapture,
            end=self.driver.cuStreamEndCapture,
            destroy=self.driver.cuGraphDestroy,
            nodes=range(launch.nodes),
            params=params,
            **self._launch_names(launch),
        )

    def _graph(self, launch: LaunchArguments, params: int = 0) -> tuple[int, int, Any]:
        graph = self._capture(launch, "", params)([None])
        executable = self.driver.cuGraphInstantiateWithFlags(graph, 0)
        return (
            graph,
            executable,
            (Cleanup(self.driver.cuGraphDestroy, graph), Cleanup(self.driver.cuGraphExecDestroy, executable)),
        )

    def graph_launch(self, launch: LaunchArguments) -> Operation:
        graph, executable, keep = self._graph(launch)
        return Operation(
            _call(self.driver.cuGraphLaunch, executable, launch.stream), pointers=[graph], keep=keep
        )

    def graph_capture(self, launch: LaunchArguments) -> Loop:
        return self._capture(launch, "destroy(graph)")

    def graph_instantiate(self, launch: LaunchArguments) -> Operation:
        graph, _, keep = self._graph(launch)
        loop = _pair(self.driver.cuGraphInstantiateWithFlags, [graph, 0], self.driver.cuGraphExecDestroy)
        return Operation(loop, pointers=[graph], keep=keep)

    def graph_update_node(self, launch: LaunchArguments) -> Operation:
        first = KernelParams(launch, launch.sets()[0])
        graph, executable, keep = self._graph(launch, first.address)
        node, kernel = ctypes.c_uint64(), self._kernel(launch)
        self.driver.cuGraphGetNodes(graph, node, ctypes.c_size_t(1))
        names = {
            "update": self.driver.cuGraphExecKernelNodeSetParams,
            "executable": executable,
            "node": node.value,
        }
        made = packing_launch(
            launch, "update(executable, node, params)", names, lambda at: self.data.kernel_node(kernel, at)
        )
        return replace(made, pointers=[*made.pointers, executable], keep=(made.keep, keep))

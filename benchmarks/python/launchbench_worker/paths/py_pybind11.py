"""culite.driver and culite.nvrtc: what plain, one-to-one pybind11 costs. A failed call raises."""

import ctypes
from collections.abc import Iterator, Sequence

from launchbench_worker import c_inputs, inputs
from launchbench_worker.arguments import LaunchArguments
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Loop, Operation, Start
from launchbench_worker.c_inputs import CData
from launchbench_worker.loops import spread, timed
from launchbench_worker.thin import ThinBinding

_LAUNCH = "submit(kernel, 1, 1, 1, 1, 1, 1, 0, stream, {})"


class PyPybind11(ThinBinding):
    name = "py-pybind11"
    path_summary = "`culite.driver`: a prepared `cuLaunchKernelEx`, and one buffer from `struct.pack_into`"
    order = 20
    chart_colour = ("#e4a10d", "#f1a000")
    chart_marker = "^"
    module = "culite"
    imports = ("culite.driver", "culite.nvrtc")
    startup_steps = ("cu_init", "context", "library_discovery", "compile", "first_launch")

    def __init__(self, baseline: Baseline) -> None:
        from culite import driver, nvrtc

        super().__init__(baseline, driver)
        self.nvrtc = nvrtc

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

    def _only_node(self, graph: int) -> int:
        node = ctypes.c_uint64()
        self.driver.cuGraphGetNodes(graph, node, ctypes.c_size_t(1))
        return node.value

    def module_load_unload(self) -> Loop:
        return self._pair(
            self.driver.cuModuleLoadData,
            [self.data.place(self.baseline.empty_cubin)],
            self.driver.cuModuleUnload,
        )

    def func_get_attribute(self) -> Operation:
        return self._function_attribute(c_inputs.MAX_THREADS_PER_BLOCK)

    def _program(self, headers: Sequence[str], *, build: bool = False) -> Loop:
        middle = "build(program, 2, options)" if build else ""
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
        address = self.baseline.allocate(inputs.QUERIED_BYTES)
        which, places, found = self.data.pointer_query()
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
        loop = self._do(getattr(self.driver, function), *arguments)
        return Operation(loop, pointers=[address], result=lambda encoded: self.data.place(bytes(encoded)))

    def tensor_map_encode_tiled(self) -> Operation:
        return self._encode("cuTensorMapEncodeTiled", inputs.TILED)

    def tensor_map_encode_im2col(self) -> Operation:
        return self._encode("cuTensorMapEncodeIm2col", inputs.IM2COL)

    def tensor_map_encode_im2col_wide(self) -> Operation:
        return self._encode("cuTensorMapEncodeIm2colWide", inputs.IM2COL_WIDE)

    def curesult_construction(self) -> Loop:
        return self._do(self.driver.CUresult, 0)

    def curesult_member_access(self) -> Loop:
        return timed("member = CUresult.CUDA_SUCCESS", "member", CUresult=self.driver.CUresult)

    def device_attribute_construction(self) -> Loop:
        return self._do(self.driver.CUdevice_attribute, 1)

    def _capture(self, launch: LaunchArguments, params: int = 0, *, destroy: bool = False) -> Loop:
        then = "destroy(graph)" if destroy else ""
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

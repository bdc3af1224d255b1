"""The cases that read alike in every binding that mirrors the driver's C API."""

import ctypes
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from launchbench_worker import c_inputs, inputs
from launchbench_worker.arguments import Extra, KernelParams, LaunchArguments
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Binding, Loop, Operation
from launchbench_worker.c_inputs import CData
from launchbench_worker.differences import PACKED_LAUNCH
from launchbench_worker.everyday import CallArguments
from launchbench_worker.loops import Cleanup
from launchbench_worker.packing import packing_launch


class CApiBinding(Binding):
    """Says which function a case calls, and with what. A subclass spells the timed statements."""

    _null: ClassVar[int | None] = 0
    """A null pointer, or a zero of 64 bits."""
    _instantiate: ClassVar[str] = "cuGraphInstantiateWithFlags"
    _checked: ClassVar[str] = "{}"
    """The statement that makes the call which stands for {}, and checks its status."""

    def __init__(self, baseline: Baseline, driver: Any) -> None:
        super().__init__(baseline)
        self.driver = driver
        self.data = CData()
        self.stream = self._typed("CUstream", baseline.stream)
        self.kernels = self._wide(
            self._made(driver.cuModuleLoadData, self._wide(self.data.place(baseline.cubin)))
        )

    # Arguments, converted before the loop.

    def _wide(self, value: Any) -> Any:
        """Convert a size, a host address or what `_made` gave."""
        return value

    def _typed(self, c_type: str, value: int) -> Any:
        """Convert a handle, a device address or the address of a struct."""
        return self._wide(value)

    def _text(self, text: str) -> str | bytes:
        return text.encode()

    # Checked calls, for setting a case up.

    def _made(self, function: Any, *arguments: object) -> Any:
        """Return the handle that the function makes."""
        return function(*arguments)

    def _call(self, function: Any, *arguments: object) -> None:
        self._made(function, *arguments)

    def _only_node(self, graph: Any) -> Any:
        raise NotImplementedError

    # Timed loops.

    def _do(self, function: Any, *arguments: object) -> Loop:
        raise NotImplementedError

    def _ask(self, function: Any, *arguments: object) -> Loop:
        """The loop returns whether the work is done."""
        return self._do(function, *arguments)

    def _get(self, function: Any, *arguments: object, is_handle: bool = False) -> Loop:
        """The loop returns what the function gives: an int of 32 bits, or a handle."""
        return self._do(function, *arguments)

    def _pair(self, make: Any, arguments: Sequence[object], release: Any, *, on_stream: bool = False) -> Loop:
        """Make a handle and release it, `on_stream` with the stream after it."""
        raise NotImplementedError

    def _program(self, headers: Sequence[str], *, build: bool = False) -> Loop:
        """Create an NVRTC program and destroy it."""
        raise NotImplementedError

    def _capture(self, launch: LaunchArguments, params: int = 0, *, destroy: bool = False) -> Loop:
        """The loop returns the graph."""
        raise NotImplementedError

    # The cases.

    def ctx_get_current(self) -> Loop:
        return self._get(self.driver.cuCtxGetCurrent, is_handle=True)

    def ctx_set_current(self) -> Loop:
        return self._do(self.driver.cuCtxSetCurrent, self._typed("CUcontext", self.baseline.context))

    def ctx_get_device(self) -> Loop:
        return self._get(self.driver.cuCtxGetDevice)

    def device_get(self) -> Loop:
        return self._get(self.driver.cuDeviceGet, 0)

    def _on_event(self, function: object, *arguments: object) -> Operation:
        handle = self._made(self.driver.cuEventCreate, c_inputs.EVENT_DISABLE_TIMING)
        event = self._wide(handle)
        self._call(self.driver.cuEventRecord, event, self.stream)
        self._call(self.driver.cuEventSynchronize, event)
        loop = self._ask(function, event, *arguments)
        return Operation(loop, pointers=[int(handle)], keep=Cleanup(self.driver.cuEventDestroy, event))

    def event_create_destroy(self) -> Loop:
        flags = c_inputs.EVENT_DISABLE_TIMING
        return self._pair(self.driver.cuEventCreate, [flags], self.driver.cuEventDestroy)

    def event_record(self) -> Operation:
        return self._on_event(self.driver.cuEventRecord, self.stream)

    def event_query(self) -> Operation:
        return self._on_event(self.driver.cuEventQuery)

    def event_synchronize(self) -> Operation:
        return self._on_event(self.driver.cuEventSynchronize)

    def stream_create_destroy(self) -> Loop:
        flags = c_inputs.STREAM_NON_BLOCKING
        return self._pair(self.driver.cuStreamCreate, [flags], self.driver.cuStreamDestroy)

    def stream_query(self) -> Loop:
        return self._ask(self.driver.cuStreamQuery, self.stream)

    def stream_synchronize(self) -> Loop:
        return self._do(self.driver.cuStreamSynchronize, self.stream)

    def mem_alloc_free(self) -> Loop:
        return self._pair(self.driver.cuMemAlloc, [self._wide(inputs.ALLOCATED_BYTES)], self.driver.cuMemFree)

    def mem_alloc_async_free_async(self) -> Loop:
        arguments = [self._wide(inputs.ALLOCATED_BYTES), self.stream]
        return self._pair(self.driver.cuMemAllocAsync, arguments, self.driver.cuMemFreeAsync, on_stream=True)

    def _copy(self, function: object, direction: str) -> Operation:
        to, source = sides = self.data.copy_sides(direction, self.baseline.allocate)
        loop = self._do(
            function,
            self._wide(to) if direction == "dtoh" else self._typed("CUdeviceptr", to),
            self._wide(source) if direction == "htod" else self._typed("CUdeviceptr", source),
            self._wide(inputs.COPIED_BYTES),
        )
        return Operation(loop, pointers=sides)

    def memcpy_htod(self) -> Operation:
        return self._copy(self.driver.cuMemcpyHtoD, "htod")

    def memcpy_dtoh(self) -> Operation:
        return self._copy(self.driver.cuMemcpyDtoH, "dtoh")

    def memcpy_dtod(self) -> Operation:
        return self._copy(self.driver.cuMemcpyDtoD, "dtod")

    def _empty_module(self) -> tuple[Any, Cleanup]:
        module = self._wide(self._made(self.driver.cuModuleLoadData, self.baseline.empty_cubin))
        return module, Cleanup(self.driver.cuModuleUnload, module)

    def module_get_function(self) -> Operation:
        module, keep = self._empty_module()
        name = self._text(inputs.EMPTY_KERNEL)
        return Operation(self._get(self.driver.cuModuleGetFunction, module, name, is_handle=True), keep=keep)

    def _function_attribute(self, which: object) -> Operation:
        module, keep = self._empty_module()
        kernel = self._made(self.driver.cuModuleGetFunction, module, self._text(inputs.EMPTY_KERNEL))
        return Operation(self._get(self.driver.cuFuncGetAttribute, which, self._wide(kernel)), keep=keep)

    def nvrtc_create_program(self) -> Loop:
        return self._program(())

    def nvrtc_create_program_100_headers(self) -> Loop:
        return self._program(inputs.HEADER_NAMES)

    def nvrtc_compile_program(self) -> Loop:
        return self._program((), build=True)

    def _kernel(self, launch: LaunchArguments) -> Any:
        return self._made(self.driver.cuModuleGetFunction, self.kernels, self._text(launch.kernel))

    def _launch_names(self, launch: LaunchArguments) -> dict[str, object]:
        kernel, stream = self._wide(self._kernel(launch)), self._typed("CUstream", launch.stream)
        return {"submit": self.driver.cuLaunchKernel, "kernel": kernel, "stream": stream}

    def _configured_names(self, launch: LaunchArguments) -> dict[str, object]:
        """With a prepared CUlaunchConfig, a launch converts four arguments in place of eleven."""
        config = self._typed("CUlaunchConfig", self.data.launch_config(launch.stream, launch.attribute))
        return {
            "submit": self.driver.cuLaunchKernelEx,
            "config": config,
            "kernel": self._wide(self._kernel(launch)),
        }

    def _packed_launch(self, launch: LaunchArguments) -> Operation:
        statement = self._checked.format(f"submit(config, kernel, {self._null}, extra)")
        return packing_launch(launch, statement, self._configured_names(launch), self._wide, through="extra")

    def launch(self, launch: LaunchArguments) -> Operation:
        return self._packed_launch(launch)

    launch_arrays = launch_ex = launch

    def _call_kernels(self, call: CallArguments) -> list[Any]:
        find = self.driver.cuModuleGetFunction
        return [self._wide(self._made(find, self.kernels, self._text(symbol))) for symbol in call.symbols]

    def everyday(self, call: CallArguments) -> Operation:
        """Such a binding packs no arguments, and `struct` is the usual tool for that."""
        arrays, extra = (
            call.addresses(),
            Extra(ctypes.create_string_buffer(call.layout.size), call.layout.size),
        )
        launch = f"cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, {self._null}, extra)"
        made = call.operation(
            f"pack_into(buffer, 0, {call.listed(arrays=arrays.passed)})\n{self._checked.format(launch)}",
            self._call_kernels(call),
            arrays,
            pack_into=call.layout.pack_into,
            buffer=extra.buffer,
            extra=self._wide(extra.address),
            cuLaunchKernel=self.driver.cuLaunchKernel,
            stream=self.stream,
        )
        return replace(made, keep=extra, note=PACKED_LAUNCH)

    def _graph(self, launch: LaunchArguments, params: int = 0) -> tuple[Any, Any, object]:
        graph = self._capture(launch, params)([None])
        executable = self._made(getattr(self.driver, self._instantiate), self._wide(graph), self._null)
        keep = (
            Cleanup(self.driver.cuGraphDestroy, self._wide(graph)),
            Cleanup(self.driver.cuGraphExecDestroy, self._wide(executable)),
        )
        return graph, executable, keep

    def graph_launch(self, launch: LaunchArguments) -> Operation:
        graph, executable, keep = self._graph(launch)
        loop = self._do(self.driver.cuGraphLaunch, self._wide(executable), self.stream)
        return Operation(loop, pointers=[int(graph)], keep=keep)

    def graph_capture(self, launch: LaunchArguments) -> Loop:
        return self._capture(launch, destroy=True)

    def graph_instantiate(self, launch: LaunchArguments) -> Operation:
        graph, _, keep = self._graph(launch)
        instantiate = getattr(self.driver, self._instantiate)
        loop = self._pair(instantiate, [self._wide(graph), self._null], self.driver.cuGraphExecDestroy)
        return Operation(loop, pointers=[int(graph)], keep=keep)

    def graph_update_node(self, launch: LaunchArguments) -> Operation:
        first = KernelParams(launch, launch.sets()[0])
        graph, executable, keep = self._graph(launch, first.address)
        kernel = int(self._kernel(launch))
        names = {
            "update": self.driver.cuGraphExecKernelNodeSetParams,
            "executable": self._wide(executable),
            "node": self._wide(self._only_node(graph)),
        }

        def as_node(params: int) -> object:
            return self._typed("CUDA_KERNEL_NODE_PARAMS", self.data.kernel_node(kernel, params))

        made = packing_launch(
            launch, self._checked.format("update(executable, node, params)"), names, as_node, through="params"
        )
        return replace(made, pointers=[*made.pointers, int(executable)], keep=(made.keep, keep))

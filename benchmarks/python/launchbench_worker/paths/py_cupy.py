"""CuPy's RawKernel and Graph, and for the rest cupy.cuda.runtime, which its objects call."""

import ctypes
import os
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

from launchbench_worker import inputs
from launchbench_worker.arguments import LaunchArguments, Values
from launchbench_worker.array_libraries import cupy_stream
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Binding, Loop, Operation, Start
from launchbench_worker.c_inputs import COMPUTE_CAPABILITY_MAJOR, EVENT_DISABLE_TIMING, STREAM_NON_BLOCKING
from launchbench_worker.everyday import CallArguments, CallArrays
from launchbench_worker.loops import Cleanup, timed
from launchbench_worker.timers import fastest

_ONE = (1, 1, 1)
# CuPy passes a Python int as 64 bits, so only NumPy's scalars can stand for these.
_NARROW = ("int8", "int32")


class PyCupy(Binding):
    name = "py-cupy"
    path_summary = "a `RawKernel` with `stream=`; addresses, `MemoryPointer`s or arrays"
    order = 60
    chart_colour = ("#4bb3ed", "#82d7ff")
    chart_marker = "h"
    module = "cupy"
    distribution = "cupy"
    needs_runtime = True
    call_arrays = "cupy"
    lacks = (
        "launch.*_pre_packed",
        "launch.launch_ex_attributes",
        "launch.launch_cluster",
        "launch.launch_programmatic",
    )
    imports = ("cupy",)
    startup_steps = ("cu_init", "context", "compile", "first_launch")
    cache_variable = "CUPY_CACHE_DIR"

    def __init__(self, baseline: Baseline) -> None:
        import cupy
        import numpy

        super().__init__(baseline)
        self.cupy, self.numpy, self.runtime = cupy, numpy, cupy.cuda.runtime
        self.stream = baseline.stream
        self._is_before_14 = int(cupy.__version__.partition(".")[0]) < 14

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        import cupy

        cupy.cuda.runtime.getDeviceCount()
        yield "cu_init"
        stream = cupy.cuda.Stream(non_blocking=True)
        yield "context"
        kernel = cupy.RawKernel(inputs.EMPTY_SOURCE, inputs.EMPTY_KERNEL)
        kernel.compile()
        yield "compile"
        kernel(_ONE, _ONE, (), stream=stream)
        stream.synchronize()
        yield "first_launch"

    def _timed(self, statement: str, result: str = "None", /, **names: object) -> Loop:
        """The statement may also use `stream`, and any name of cupy.cuda.runtime that it calls."""
        called = {name: value for name, value in vars(self.runtime).items() if f"{name}(" in statement}
        return timed(statement, result, stream=self.stream, **called, **names)

    def ctx_set_current(self) -> Loop:
        return self._timed("setDevice(0)")

    def ctx_get_device(self) -> Loop:
        return self._timed("device = getDevice()", "device")

    def device_get_attribute(self) -> Loop:
        return self._timed("value = deviceGetAttribute(major, 0)", "value", major=COMPUTE_CAPABILITY_MAJOR)

    def _stream(self, launch: LaunchArguments) -> Any:
        return cupy_stream(self.cupy, launch.stream)

    def _kernel(self, launch: LaunchArguments) -> Any:
        cooperative = launch.attribute == "cooperative"
        module = self.cupy.RawModule(
            path=str(self.baseline.cubin_file), enable_cooperative_groups=cooperative
        )
        return module.get_function(launch.kernel)

    def _launch_loop(self, launch: LaunchArguments, given: str = "values", **names: object) -> Loop:
        return timed(
            f"kernel(one, one, {given}, stream=stream)",
            kernel=self._kernel(launch),
            one=_ONE,
            stream=self._stream(launch),
            **names,
        )

    def _pointer(self, address: int) -> Any:
        cuda = self.cupy.cuda
        return cuda.MemoryPointer(cuda.UnownedMemory(address, 4, None, 0), 0)

    def _spellings(
        self, launch: LaunchArguments, sets: Sequence[Values]
    ) -> dict[str | None, Sequence[Values]]:
        """Return the sets in each form that CuPy takes, by the name of that form."""
        numpy = self.numpy
        if launch.is_struct:
            structs = [numpy.frombuffer(value, f"V{len(value)}") for (value,) in sets]
            if self._is_before_14:
                return {"NumPy array": [(array,) for array in structs]}
            return {
                "NumPy array": [(array,) for array in structs],
                "NumPy scalar": [(array[0],) for array in structs],
            }
        if launch.are_pointers:
            buffers = [tuple(map(self._pointer, values)) for values in sets]
            as_array = partial(self.cupy.ndarray, (1,), "int32")
            arrays = [tuple(map(as_array, values)) for values in buffers]
            return {None: sets, "own buffer": buffers, "CuPy array": arrays}
        typed = [tuple(numpy.array(values, launch.ctype)) for values in sets]
        return {"NumPy scalar": typed} if launch.type in _NARROW else {None: sets, "NumPy scalar": typed}

    def launch(self, launch: LaunchArguments) -> Operation:
        sets = launch.sets()
        if not launch.count:
            return Operation(self._launch_loop(launch), sets)
        spellings = [
            Operation(self._launch_loop(launch), spelled, launch.pointers(sets), argument=argument)
            for argument, spelled in self._spellings(launch, sets).items()
        ]
        return fastest(spellings, self.baseline.drain)

    launch_ex = launch

    def launch_arrays(self, launch: LaunchArguments) -> Operation:
        arrays = launch.arrays()
        if launch.type == "cupy_array":
            return Operation(
                self._launch_loop(launch), arrays.sets, arrays.pointers, argument=arrays.argument
            )
        each = "(address(values[0]),)" if launch.count == 1 else "tuple(map(address, values))"
        loop = self._launch_loop(launch, each, address=arrays.address)
        return Operation(loop, arrays.sets, arrays.pointers, argument=arrays.by_address)

    def everyday(self, call: CallArguments) -> Operation:
        module = self.cupy.RawModule(path=str(self.baseline.cubin_file))
        return call.operation(
            f"kernel((blocks,), (threads,), ({call.listed('float32({})', ints='int32({})')}))",
            [module.get_function(symbol) for symbol in call.symbols],
            CallArrays(
                partial(self.cupy.zeros, inputs.CALL_ELEMENTS, "float32"),
                attrgetter("data.ptr"),
                "CuPy array",
            ),
            float32=self.cupy.float32,
            int32=self.cupy.int32,
        )

    def _on_event(self, statement: str, result: str = "None") -> Operation:
        event = self.cupy.cuda.Event(disable_timing=True)
        self.runtime.eventRecord(event.ptr, self.stream)
        event.synchronize()
        return Operation(self._timed(statement, result, event=event.ptr), pointers=[event.ptr], keep=event)

    def event_create_destroy(self) -> Loop:
        return self._timed("eventDestroy(eventCreateWithFlags(flags))", flags=EVENT_DISABLE_TIMING)

    def event_record(self) -> Operation:
        return self._on_event("eventRecord(event, stream)")

    def event_query(self) -> Operation:
        # The two queries return their status, where the other calls raise.
        return self._on_event("if status := eventQuery(event): fail(status)", "True")

    def event_synchronize(self) -> Operation:
        return self._on_event("eventSynchronize(event)")

    def stream_create_destroy(self) -> Loop:
        return self._timed("streamDestroy(streamCreateWithFlags(flags))", flags=STREAM_NON_BLOCKING)

    def stream_query(self) -> Loop:
        return self._timed("if status := streamQuery(stream): fail(status)", "True")

    def stream_synchronize(self) -> Loop:
        return self._timed("streamSynchronize(stream)")

    def mem_alloc_free(self) -> Loop:
        return self._timed("free(malloc(size))", size=inputs.ALLOCATED_BYTES)

    def mem_alloc_async_free_async(self) -> Loop:
        return self._timed("freeAsync(mallocAsync(size, stream), stream)", size=inputs.ALLOCATED_BYTES)

    def _allocate(self, size: int) -> tuple[int, Cleanup]:
        address = self.runtime.malloc(size)
        return address, Cleanup(self.runtime.free, address)

    def _copy(self, kind: int, to: str, source: str) -> Operation:
        size = inputs.COPIED_BYTES
        host = ctypes.create_string_buffer(size)
        sides = {
            "host": (ctypes.addressof(host), host),
            "one": self._allocate(size),
            "other": self._allocate(size),
        }
        pointers = [sides[to][0], sides[source][0]]
        loop = self._timed(
            "memcpy(to, source, size, kind)", to=pointers[0], source=pointers[1], size=size, kind=kind
        )
        return Operation(loop, pointers=pointers, keep=sides)

    def memcpy_htod(self) -> Operation:
        return self._copy(self.runtime.memcpyHostToDevice, "one", "host")

    def memcpy_dtoh(self) -> Operation:
        return self._copy(self.runtime.memcpyDeviceToHost, "host", "one")

    def memcpy_dtod(self) -> Operation:
        return self._copy(self.runtime.memcpyDeviceToDevice, "one", "other")

    @cached_property
    def _empty_module(self) -> Any:
        file = self.baseline.scratch_dir / f"cupy-{os.getpid()}.cubin"
        file.write_bytes(self.baseline.empty_cubin)
        return self.cupy.RawModule(path=str(file))

    def module_get_function(self) -> Operation:
        module, name = self._empty_module, inputs.EMPTY_KERNEL
        loop = timed("kernel = module.get_function(name)", "kernel", module=module, name=name)
        return Operation(loop, result=lambda kernel: kernel.kernel.ptr)

    def func_get_attribute(self) -> Loop:
        kernel = self._empty_module.get_function(inputs.EMPTY_KERNEL)
        return timed("value = kernel.max_threads_per_block", "value", kernel=kernel)

    def pointer_get_attribute(self) -> Operation:
        address, memory = self._allocate(inputs.QUERIED_BYTES)
        loop = self._timed("found = pointerGetAttributes(address)", "found.type", address=address)
        return Operation(loop, pointers=[address], keep=memory)

    def graph_launch(self, launch: LaunchArguments) -> Operation:
        kernel, stream = self._kernel(launch), self._stream(launch)
        # A thread's first launch makes calls that a capture may refuse.
        kernel(_ONE, _ONE, (), stream=stream)
        stream.begin_capture()
        for _ in range(launch.nodes):
            kernel(_ONE, _ONE, (), stream=stream)
        graph = stream.end_capture()
        return Operation(timed("graph.launch(stream)", graph=graph, stream=stream), pointers=[graph.graph])

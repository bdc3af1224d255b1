"""NVIDIA's cuda.core. Its calls raise on failure, and an object is released by dropping it.

Object code is the exception: it is never unloaded, so there is no module_load_unload.
"""

import ctypes
import importlib
from collections.abc import Callable, Iterator
from typing import Any

from launchbench_worker import inputs
from launchbench_worker.arguments import LaunchArguments, Values
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Binding, Loop, Operation, Start
from launchbench_worker.c_inputs import CData
from launchbench_worker.everyday import CallArguments
from launchbench_worker.loops import timed
from launchbench_worker.timers import fastest

_ATTRIBUTES: dict[str | None, dict[str, Any]] = {
    None: {},
    "priority": {"priority": inputs.PRIORITY},
    "cooperative": {"is_cooperative": True},
    "cluster": {"cluster": 1},
    "programmatic": {"programmatic_stream_serialization": True},
}

# A Python int goes as 64 bits, so the narrower integers need a scalar that names their type.
_NARROW = ("int8", "int32")
_HOST_MEMORY, _DEVICE_MEMORY = 1, 2


def _map_bytes(descriptor: object) -> bytes:
    """For the check alone: no public call shows a descriptor's bytes, so ask what a launch would pass."""
    holder = importlib.import_module("cuda.core._kernel_arg_handler").ParamHolder((descriptor,))
    return ctypes.string_at(ctypes.c_size_t.from_address(holder.ptr).value, 128)


class PyCudaCore(Binding):
    name = "py-cuda-core"
    path_summary = "`launch` with a prepared `LaunchConfig`; addresses or own buffers"
    order = 50
    chart_colour = ("#962859", "#cd4477")
    chart_marker = "P"
    module = "cuda.core"
    distribution = "cuda-core"
    # It packs the arguments anew at each launch, and takes no struct by value.
    lacks = ("launch.*_pre_packed", "launch.launch_2048b", "launch.launch_32000b")
    imports = ("cuda.core",)
    startup_steps = ("cu_init", "context", "compile", "first_launch")
    cache_variable = "XDG_CACHE_HOME"

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline)
        self.core = importlib.import_module("cuda.core")
        self.device = self.core.Device(0)
        self.device.set_current()
        self.stream = self.core.Stream.from_handle(baseline.stream)
        self.kernels = self.core.ObjectCode.from_cubin(baseline.cubin)

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

        def build(*, cached: bool) -> Any:
            options = ProgramOptions(name=inputs.PROGRAM_NAME, arch=start.architecture)
            program = Program(inputs.EMPTY_SOURCE, "c++", options)
            if not cached:
                return program.compile("cubin")
            from cuda.core.utils import FileStreamProgramCache

            return program.compile("cubin", cache=FileStreamProgramCache())

        device = Device(0)
        yield "cu_init"
        device.set_current()
        stream = device.create_stream()
        yield "context"
        kernel = build(cached=start.cached).get_kernel(inputs.EMPTY_KERNEL)
        yield "compile"
        launch(stream, LaunchConfig(grid=1, block=1), kernel)
        stream.sync()
        yield "first_launch"
        # The cache is off by default, so a cold start does not pay to fill it.
        build(cached=True)

    def ctx_get_current(self) -> Operation:
        loop = timed("context = device.context", "context", device=self.device)
        return Operation(loop, result=lambda context: int(context.handle))

    def ctx_set_current(self) -> Loop:
        return timed("device.set_current()", device=self.device)

    def ctx_get_device(self) -> Loop:
        return timed("device = Device()", "device.device_id", Device=self.core.Device)

    def device_get(self) -> Loop:
        return timed("device = Device(0)", "device.device_id", Device=self.core.Device)

    def device_get_attribute(self) -> Loop:
        return timed(
            "major = properties.compute_capability_major", "major", properties=self.device.properties
        )

    def _launch_names(self, launch: LaunchArguments) -> dict[str, Any]:
        try:
            config = self.core.LaunchConfig(grid=1, block=1, **_ATTRIBUTES[launch.attribute])
        except TypeError as error:
            raise Unsupported(f"this cuda.core has no {launch.attribute} attribute") from error
        return {
            "submit": self.core.launch,
            "stream": self.core.Stream.from_handle(launch.stream),
            "config": config,
            "kernel": self.kernels.get_kernel(launch.kernel),
        }

    def _spellings(self, launch: LaunchArguments) -> dict[str | None, list[Values]]:
        """Return both sets in each kind of argument that may be the cheapest."""
        import numpy

        sets = launch.sets()

        def wrapped(wrap: Callable[[Any], object]) -> list[Values]:
            return [tuple(map(wrap, values)) for values in sets]

        if launch.type in _NARROW:
            return {
                "NumPy scalar": wrapped(numpy.dtype(launch.type).type),
                "ctypes scalar": wrapped(launch.ctype),
            }
        if launch.are_pointers and launch.count:
            return {None: sets, "own buffer": wrapped(lambda at: self.core.Buffer.from_handle(at, 4))}
        return {None: sets}

    def launch(self, launch: LaunchArguments) -> Operation:
        names, pointers = self._launch_names(launch), launch.pointers(launch.sets())
        if not launch.count:
            return Operation(timed("submit(stream, config, kernel)", **names))
        # Each entry is the whole argument tuple, so that the loop builds none.
        loop = timed("submit(*values)", submit=names["submit"])
        head = names["stream"], names["config"], names["kernel"]
        spellings = [
            Operation(loop, [(*head, *values) for values in sets], pointers, argument=argument)
            for argument, sets in self._spellings(launch).items()
        ]
        return fastest(spellings, self.baseline.drain) if spellings[1:] else spellings[0]

    launch_ex = launch

    def launch_arrays(self, launch: LaunchArguments) -> Operation:
        arrays = launch.arrays()
        loop = timed(
            f"submit(stream, config, kernel, {launch.addresses})",
            address=arrays.address,
            **self._launch_names(launch),
        )
        return Operation(loop, arrays.sets, arrays.pointers, argument=arrays.by_address)

    def everyday(self, call: CallArguments) -> Operation:
        import numpy

        arrays = call.addresses()
        listed = call.listed("float32({})", arrays.passed, "int32({})")
        return call.operation(
            f"launch(stream, LaunchConfig(grid=blocks, block=threads), kernel, {listed})",
            [self.kernels.get_kernel(symbol) for symbol in call.symbols],
            arrays,
            launch=self.core.launch,
            LaunchConfig=self.core.LaunchConfig,
            stream=self.stream,
            float32=numpy.float32,
            int32=numpy.int32,
        )

    def _on_event(self, statement: str, result: str = "None") -> Operation:
        event = self.stream.record()
        event.sync()
        loop = timed(statement, result, event=event, stream=self.stream)
        return Operation(loop, pointers=[int(event.handle)], keep=event)

    def event_create_destroy(self) -> Loop:
        return timed("device.create_event()", device=self.device)

    def event_record(self) -> Operation:
        return self._on_event("stream.record(event)")

    def event_query(self) -> Operation:
        return self._on_event("done = event.is_done", "done")

    def event_synchronize(self) -> Operation:
        return self._on_event("event.sync()")

    def stream_create_destroy(self) -> Loop:
        return timed("device.create_stream()", device=self.device)

    def stream_synchronize(self) -> Loop:
        return timed("stream.sync()", stream=self.stream)

    def mem_alloc_async_free_async(self) -> Loop:
        return timed(
            "resource.allocate(size, stream=stream)",
            resource=self.device.memory_resource,
            size=inputs.ALLOCATED_BYTES,
            stream=self.stream,
        )

    def _copy(self, direction: str, then: str = "") -> Operation:
        data = CData()
        sides = data.copy_sides(direction, self.baseline.allocate)
        to, source = (self.core.Buffer.from_handle(side, inputs.COPIED_BYTES) for side in sides)
        loop = timed(f"to.copy_from(source, stream=stream){then}", to=to, source=source, stream=self.stream)
        return Operation(loop, pointers=sides, keep=data)

    def memcpy_htod(self) -> Operation:
        return self._copy("htod")

    def memcpy_dtoh(self) -> Operation:
        # Its copies are all in a stream's order. Of the driver's three, only this one waits for the bytes.
        return self._copy("dtoh", "; stream.sync()")

    def memcpy_dtod(self) -> Operation:
        return self._copy("dtod")

    def module_get_function(self) -> Operation:
        code, name = self.core.ObjectCode.from_cubin(self.baseline.empty_cubin), inputs.EMPTY_KERNEL.encode()
        loop = timed("kernel = code.get_kernel(name)", "kernel.handle", code=code, name=name)
        return Operation(loop, pointers=[int(code.get_kernel(name).handle)])

    def func_get_attribute(self) -> Operation:
        kernel = self.core.ObjectCode.from_cubin(self.baseline.empty_cubin).get_kernel(inputs.EMPTY_KERNEL)
        loop = timed("most = attributes.max_threads_per_block", "most", attributes=kernel.attributes[0])
        return Operation(loop, keep=kernel)

    def _program(self, then: str = "") -> Loop:
        options = self.core.ProgramOptions(
            name=inputs.PROGRAM_NAME, arch=self.baseline.architecture, fma=False
        )
        return timed(
            f"Program(source, 'c++', options){then}",
            Program=self.core.Program,
            source=inputs.EMPTY_SOURCE,
            options=options,
        )

    def nvrtc_create_program(self) -> Loop:
        return self._program()

    def nvrtc_compile_program(self) -> Loop:
        return self._program(".compile('cubin')")

    def pointer_get_attribute(self) -> Operation:
        # A buffer asks the driver only once, so each query needs a new one.
        loop = timed(
            "on_host = wrap(address, size).is_host_accessible",
            "on_host",
            wrap=self.core.Buffer.from_handle,
            address=self.baseline.allocate(inputs.QUERIED_BYTES),
            size=inputs.QUERIED_BYTES,
        )
        return Operation(loop, result=lambda on_host: _HOST_MEMORY if on_host else _DEVICE_MEMORY)

    def tensor_map_encode_tiled(self) -> Operation:
        import numpy
        from cuda.core.utils import StridedMemoryView

        address, data = self.baseline.allocate(inputs.TENSOR_BYTES), CData()
        buffer = self.core.Buffer.from_handle(address, inputs.TENSOR_BYTES)
        view = StridedMemoryView.from_buffer(buffer, inputs.TILED.sizes[::-1], dtype=numpy.dtype("float32"))
        options = self.core.TensorMapDescriptorOptions(box_dim=inputs.TILED_BOX[::-1])
        loop = timed("encoded = view.as_tensor_map(options=options)", "encoded", view=view, options=options)
        return Operation(loop, pointers=[address], result=lambda encoded: data.place(_map_bytes(encoded)))

    def graph_capture(self, launch: LaunchArguments, result: str = "None") -> Loop:
        return timed(
            "builder = stream.create_graph_builder()\nbuilder.begin_building('thread_local')\n"
            "for _ in nodes:\n    submit(stream, config, kernel)\nbuilder.end_building()",
            result,
            nodes=range(launch.nodes),
            **self._launch_names(launch),
        )

    def _graph(self, launch: LaunchArguments) -> Any:
        return self.graph_capture(launch, "builder")([None]).graph_definition

    def graph_launch(self, launch: LaunchArguments) -> Operation:
        graph = self._graph(launch)
        loop = timed("executable.launch(stream)", executable=graph.instantiate(), stream=self.stream)
        return Operation(loop, pointers=[int(graph.handle)], keep=graph)

    def graph_instantiate(self, launch: LaunchArguments) -> Operation:
        graph = self._graph(launch)
        return Operation(timed("graph.instantiate()", graph=graph), pointers=[int(graph.handle)])

    def graph_update_node(self, launch: LaunchArguments) -> Operation:
        from cuda.core.graph import GraphDefinition

        names, sets, graph = self._launch_names(launch), launch.sets(), GraphDefinition()
        node = graph.launch(names["config"], names["kernel"], *sets[0])
        executable = graph.instantiate()
        loop = timed("node.update(config=config, kernel=kernel, args=values)", node=executable[node], **names)
        try:
            loop(sets)
        except Exception as error:
            if self.baseline.is_null and type(error).__name__ == "FunctionNotFoundError":
                raise Unsupported(f"on the null driver, {error}") from error
            raise
        return Operation(
            loop, sets, [*launch.pointers(sets), int(executable.handle)], keep=(graph, executable)
        )

"""culite's object API, with its checks, its ordering and the GIL released.

An object is released by dropping it.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar

from launchbench_worker import inputs
from launchbench_worker.arguments import LaunchArguments, Values
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Binding, Loop, Operation, Start
from launchbench_worker.c_inputs import COMPUTE_CAPABILITY_MAJOR, MAX_THREADS_PER_BLOCK, CData
from launchbench_worker.differences import PACKED_LAUNCH, Note
from launchbench_worker.everyday import CallArguments, CallArrays
from launchbench_worker.loops import timed

if TYPE_CHECKING:
    import culite

_HOST_MEMORY, _DEVICE_MEMORY = 1, 2
_ATTRIBUTES: dict[str | None, dict[str, Any]] = {
    None: {},
    "priority": {"priority": inputs.PRIORITY},
    "cooperative": {"cooperative": True},
    "cluster": {"cluster": 1},
    "programmatic": {"programmatic": True},
}


class PyCulite(Binding):
    name = "py-culite"
    path_summary = "a configured kernel, with its checks, its ordering and the GIL released; own buffers"
    order = 10
    chart_colour = ("#0e9c70", "#34c38f")
    chart_marker = "D"
    module = "culite"
    argument = "own buffer"
    launch_note: ClassVar[Note] = PACKED_LAUNCH
    imports = ("culite",)
    startup_steps = ("cu_init", "context", "compile", "first_launch")
    cache_variable = "CULITE_CACHE_DIR"

    def __init__(self, baseline: Baseline) -> None:
        import culite

        super().__init__(baseline)
        self.culite = culite
        self.device = culite.Device(0)
        self.stream = culite.Stream.borrow(baseline.stream)
        self.kernels = self._load()

    def _load(self) -> "culite.Module":
        return self.culite.Module(self.device, self.culite.Image(self.baseline.cubin, self.baseline.ptx))

    def _kernel(self, module: "culite.Module", name: str) -> "culite.Kernel":
        return module.kernel(name)

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        import culite

        device = culite.Device(0)
        yield "cu_init"
        stream = device.stream()
        yield "context"
        kernel = culite.compile(inputs.EMPTY_SOURCE, device).kernel(inputs.EMPTY_KERNEL)
        yield "compile"
        kernel.configure(1, 1, stream)()
        stream.synchronize()
        yield "first_launch"

    def ctx_get_current(self) -> Operation:
        loop = timed("context = current()", "context", current=self.culite.Context.current)
        return Operation(loop, result=lambda context: context.handle)

    def ctx_set_current(self) -> Loop:
        return timed("context.make_current()", context=self.device.context())

    def ctx_get_device(self) -> Loop:
        return timed("device = current()", "device.ordinal", current=self.culite.Device.current)

    def device_get(self) -> Loop:
        return timed("device = Device(0)", "device.ordinal", Device=self.culite.Device)

    def device_get_attribute(self) -> Loop:
        return timed(
            "value = device.attribute(major)", "value", device=self.device, major=COMPUTE_CAPABILITY_MAJOR
        )

    def device_primary_ctx_retain(self) -> Loop:
        # Each reference is released when the next takes its name, and the last on return.
        return timed("retained = device.retain_primary_context()", "retained.handle", device=self.device)

    def _launcher(self, launch: LaunchArguments) -> "culite.Launcher":
        stream = self.culite.Stream.borrow(launch.stream)
        return self._kernel(self.kernels, launch.kernel).configure(
            1, 1, stream, **_ATTRIBUTES[launch.attribute]
        )

    def _launch_loop(self, launch: LaunchArguments, sets: Sequence[Values]) -> Loop:
        kernel = self._launcher(launch)
        if launch.needs_packing:
            return timed("kernel(*values)", kernel=kernel)
        return timed("kernel()", kernel=kernel.bind(*sets[0]) if launch.pre_packed else kernel)

    def launch(self, launch: LaunchArguments) -> Operation:
        sets = launch.sets(self.device.allocate)
        return Operation(
            self._launch_loop(launch, sets), sets, launch.pointers(sets, lambda buffer: buffer.address)
        )

    launch_ex = launch

    def launch_arrays(self, launch: LaunchArguments) -> Operation:
        arrays = launch.arrays()
        return Operation(
            self._launch_loop(launch, arrays.sets), arrays.sets, arrays.pointers, argument=arrays.argument
        )

    def _call(self, call: CallArguments, stream: "culite.Stream | None") -> Operation:
        """On the null driver, where torch does not start, with buffers and always with a stream."""
        if self.baseline.is_null:
            make = partial(self.device.allocate, 4 * inputs.CALL_ELEMENTS)
            arrays, stream = CallArrays(make, attrgetter("address"), self.argument), stream or self.stream
        else:
            arrays = call.tensors()
        modules = [self.kernels, *(self._load() for _ in range(1, call.modules))]
        kernels = [self._kernel(module, symbol) for module in modules for symbol in call.symbols]
        shape = "blocks, threads, stream" if stream else "blocks, threads"
        return call.operation(f"kernel[{shape}]({call.listed()})", kernels, arrays, stream=stream)

    def everyday(self, call: CallArguments) -> Operation:
        return self._call(call, None)

    pattern = everyday

    def everyday_other_stream(self, call: CallArguments) -> Operation:
        call.tensors()  # Buffers have no stream of their own to be ordered with.
        return self._call(call, self.device.stream())

    def _on_event(self, statement: str, result: str = "None") -> Operation:
        event = self.device.event()
        event.record(self.stream)
        event.synchronize()
        return Operation(timed(statement, result, event=event, stream=self.stream), pointers=[event.handle])

    def event_create_destroy(self) -> Loop:
        return timed("device.event()", device=self.device)

    def event_record(self) -> Operation:
        return self._on_event("event.record(stream)")

    def event_query(self) -> Operation:
        return self._on_event("done = event.done()", "done")

    def event_synchronize(self) -> Operation:
        return self._on_event("event.synchronize()")

    def stream_create_destroy(self) -> Loop:
        return timed("device.stream()", device=self.device)

    def stream_query(self) -> Loop:
        return timed("done = stream.done()", "done", stream=self.stream)

    def stream_synchronize(self) -> Loop:
        return timed("stream.synchronize()", stream=self.stream)

    def mem_alloc_free(self) -> Loop:
        return timed("device.allocate(size)", device=self.device, size=inputs.ALLOCATED_BYTES)

    def mem_alloc_async_free_async(self) -> Loop:
        return timed("stream.allocate(size)", stream=self.stream, size=inputs.ALLOCATED_BYTES)

    def _copy(self, statement: str, *sides: str) -> Operation:
        host = bytearray(inputs.COPIED_BYTES)
        buffer, other = (self.device.allocate(inputs.COPIED_BYTES) for _ in range(2))
        on_host = ctypes.addressof(ctypes.c_char.from_buffer(host))
        addresses = {"host": on_host, "buffer": buffer.address, "other": other.address}
        return Operation(
            timed(statement, host=host, buffer=buffer, other=other), pointers=[addresses[s] for s in sides]
        )

    def memcpy_htod(self) -> Operation:
        return self._copy("buffer.copy_from(host)", "buffer", "host")

    def memcpy_dtoh(self) -> Operation:
        return self._copy("buffer.copy_to(host)", "host", "buffer")

    def memcpy_dtod(self) -> Operation:
        return self._copy("buffer.copy_from(other)", "buffer", "other")

    def _empty_module(self) -> "culite.Module":
        return self.culite.Module(self.device, self.culite.Image(self.baseline.empty_cubin))

    def module_load_unload(self) -> Loop:
        image = self.culite.Image(self.baseline.empty_cubin)
        return timed("Module(device, image)", Module=self.culite.Module, device=self.device, image=image)

    def module_get_function(self) -> Loop:
        return timed(
            "kernel = module.kernel(name)",
            "kernel.handle",
            module=self._empty_module(),
            name=inputs.EMPTY_KERNEL,
        )

    def func_get_attribute(self) -> Loop:
        kernel = self._empty_module().kernel(inputs.EMPTY_KERNEL)
        return timed("value = kernel.attribute(which)", "value", kernel=kernel, which=MAX_THREADS_PER_BLOCK)

    def nvrtc_compile_program(self) -> Loop:
        return timed(
            "compile_image(source, architecture=target, name=name, options=options, cache=False)",
            compile_image=self.culite.compile_image,
            source=inputs.EMPTY_SOURCE,
            target=self.baseline.architecture,
            name=inputs.PROGRAM_NAME,
            options=[inputs.COMPILE_OPTION],
        )

    def _query(self, result: Callable[["culite.PointerAttributes"], int]) -> Operation:
        memory = self.device.allocate(inputs.QUERIED_BYTES)
        loop = timed(
            "found = query(address)", "found", query=self.culite.pointer_attributes, address=memory.address
        )
        return Operation(loop, pointers=[memory.address], result=result, keep=memory)

    def pointer_get_attribute(self) -> Operation:
        on_device = self.culite.MemoryKind.DEVICE
        return self._query(lambda found: _DEVICE_MEMORY if found.kind is on_device else _HOST_MEMORY)

    def pointer_get_attributes(self) -> Operation:
        return self._query(lambda found: found.buffer_id)

    def _encode(self, form: str, tensor: inputs.Tensor, box: str, **names: object) -> Operation:
        """The layout and the box are made in the loop, as the other paths convert their arguments there."""
        buffer, data = self.device.allocate(inputs.TENSOR_BYTES), CData()
        loop = timed(
            f"encoded = TensorMap.{form}(buffer, TensorLayout(element, sizes, swizzle=swizzle), {box})",
            "encoded",
            TensorMap=self.culite.TensorMap,
            TensorLayout=self.culite.TensorLayout,
            buffer=buffer,
            element=tensor.type,
            sizes=tensor.sizes,
            swizzle=tensor.swizzle,
            **names,
        )
        return Operation(loop, pointers=[buffer.address], result=lambda encoded: data.place(bytes(encoded)))

    def _encode_im2col(self, form: str, tensor: inputs.Tensor) -> Operation:
        box = f"Im2colBox(corner, corner, {inputs.CHANNELS}, {inputs.PIXELS})"
        return self._encode(form, tensor, box, Im2colBox=self.culite.Im2colBox, corner=[0])

    def tensor_map_encode_tiled(self) -> Operation:
        return self._encode("tiled", inputs.TILED, "extents", extents=inputs.TILED_BOX)

    def tensor_map_encode_im2col(self) -> Operation:
        return self._encode_im2col("im2col", inputs.IM2COL)

    def tensor_map_encode_im2col_wide(self) -> Operation:
        return self._encode_im2col("im2col_wide", inputs.IM2COL_WIDE)

    def _submit(self, launch: LaunchArguments) -> Any:
        kernel, nodes = self._launcher(launch), range(launch.nodes)

        def submit() -> None:
            for _ in nodes:
                kernel()

        return submit

    def graph_launch(self, launch: LaunchArguments) -> Operation:
        graph = self.stream.capture(self._submit(launch))
        loop = timed("executable.launch(stream)", executable=graph.instantiate(), stream=self.stream)
        return Operation(loop, pointers=[graph.handle], keep=graph)

    def graph_capture(self, launch: LaunchArguments) -> Loop:
        return timed("stream.capture(submit)", stream=self.stream, submit=self._submit(launch))

    def graph_instantiate(self, launch: LaunchArguments) -> Operation:
        graph = self.stream.capture(self._submit(launch))
        return Operation(timed("graph.instantiate()", graph=graph), pointers=[graph.handle])

    def graph_update_node(self, launch: LaunchArguments) -> Operation:
        kernel, sets = self._launcher(launch), launch.sets(self.device.allocate)
        graph = self.culite.Graph(self.device)
        node = graph.add_kernel(kernel.bind(*sets[0]))
        executable = graph.instantiate()
        loop = timed(
            "executable.update_arguments(node, kernel, values[0])",
            executable=executable,
            node=node,
            kernel=kernel,
        )
        return Operation(
            loop, sets, [*launch.pointers(sets, lambda buffer: buffer.address), executable.handle]
        )

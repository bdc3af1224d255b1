from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any, Final, Literal, Protocol, Self, SupportsIndex, TypeAlias, final

from typing_extensions import Buffer as _HostMemory
from typing_extensions import CapsuleType

from culite.enums import ImageFormat, MemoryKind, Until

class _StreamLike(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...

_Extent: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

class _DLPack(Protocol):
    def __dlpack_device__(self) -> tuple[int, int]: ...

class _CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...

_Memory: TypeAlias = Buffer | _DLPack | _CudaArray

class _Closable:
    def close(self) -> None:
        """Let go of the resource. It is released, and a failure raised, unless other objects still need
        it."""
    @property
    def closed(self) -> bool: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

class _Handle:
    @property
    def handle(self) -> int: ...

class _Factories:
    def stream(self, *, blocking: bool = False, priority: int = 0) -> Stream:
        """Create a stream. A blocking one orders its work with the legacy default stream."""
    def event(self, *, timing: bool = False, blocking: bool = False, interprocess: bool = False) -> Event:
        """Create an event."""
    def allocate(self, size: SupportsIndex) -> Buffer:
        """Allocate `size` bytes of device memory."""
    def allocate_pinned(self, size: SupportsIndex) -> Buffer:
        """Allocate page-locked host memory."""
    def allocate_managed(self, size: SupportsIndex) -> Buffer:
        """Allocate memory that migrates."""
    def synchronize(self) -> None:
        """Wait for all the context's work."""

class _Exports:
    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> CapsuleType: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...

@final
class DeviceProperties:
    """The attributes most often needed. A feature is 1 where supported."""

    multiprocessors: Final[int]
    warp_size: Final[int]
    max_threads_per_block: Final[int]
    max_threads_per_multiprocessor: Final[int]
    max_registers_per_block: Final[int]
    shared_memory_per_block: Final[int]
    shared_memory_per_block_opt_in: Final[int]
    l2_cache_bytes: Final[int]
    clock_khz: Final[int]
    memory_clock_khz: Final[int]
    memory_bus_bits: Final[int]
    managed_memory: Final[int]
    memory_pools: Final[int]
    virtual_memory: Final[int]
    cooperative_launch: Final[int]
    cluster_launch: Final[int]
    tensor_maps: Final[int]

@final
class Device(_Factories):
    """One GPU. What it creates lives in its primary context."""
    def __new__(cls, ordinal: int = 0) -> Self: ...
    @staticmethod
    def count() -> int:
        """The number of visible devices."""
    @staticmethod
    def current() -> Device:
        """The device of the current context."""
    @property
    def ordinal(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def architecture(self) -> str:
        """As NVRTC spells it, such as sm_90."""
    @property
    def compute_capability(self) -> tuple[int, int]: ...
    @property
    def total_memory(self) -> int:
        """In bytes."""
    def attribute(self, attribute: int, /) -> int:
        """The value of a culite.driver.CUdevice_attribute."""
    @property
    def uuid(self) -> str: ...
    @property
    def pci_bus_id(self) -> str: ...
    @property
    def properties(self) -> DeviceProperties: ...
    def can_access_peer(self, peer: Device) -> bool: ...
    def context(self) -> Context:
        """The primary context, kept until the process ends."""
    def retain_primary_context(self) -> PrimaryContext:
        """Take one counted reference to the primary context, given back when the result is closed or
        dropped."""

@final
class Context(_Closable, _Handle, _Factories):
    """A CUDA context."""
    @staticmethod
    def borrow(handle: int) -> Context:
        """Wrap another library's context."""
    @staticmethod
    def current() -> Context | None:
        """This thread's current context, or None."""
    @property
    def device(self) -> Device: ...
    def make_current(self) -> None:
        """Make this the thread's context. Never needed, but it saves later calls from switching."""
    @staticmethod
    def create(device: Device, flags: int = 0) -> Context:
        """Make a context of its own, with culite.driver.CUctx_flags. It is not made current."""
    @property
    def priority_range(self) -> tuple[int, int]:
        """The lowest and the highest stream priority."""
    def free_memory(self) -> int:
        """The device's free memory, in bytes."""
    def enable_peer_access(self, peer: Context | Device) -> None: ...
    def disable_peer_access(self, peer: Context | Device) -> None: ...

@final
class PrimaryContext(_Closable, _Handle):
    """One counted reference to a device's primary context."""

@final
class Stream(_Closable, _Handle):
    """A queue of work on one context."""
    @staticmethod
    def borrow(stream: int | _StreamLike, context: Context | Device | None = None) -> Stream:
        """Wrap another library's stream: a handle, or an object with __cuda_stream__, which is kept alive."""
    def __cuda_stream__(self) -> tuple[int, int]: ...
    @property
    def context(self) -> Context: ...
    def synchronize(self) -> None:
        """Wait for all work submitted so far."""
    def done(self) -> bool:
        """Whether all work submitted so far has finished."""
    def wait(self, event: Event | _StreamLike) -> None:
        """Make later work wait for an event, or for what another stream has so far."""
    @property
    def priority(self) -> int: ...
    def add_callback(self, function: Callable[[], object]) -> None:
        """Call `function` on a thread of the driver once the work before it is done. It must not use CUDA."""
    def allocate(self, size: SupportsIndex) -> Buffer:
        """Allocate, and later free, in this stream's order."""
    def capture(self, submit: Callable[[], object]) -> Graph:
        """Return the graph of the work that `submit()` gives this stream."""
    def capturing(self) -> bool: ...
    def write_value(self, word: _Memory, value: SupportsIndex) -> None:
        """Queue a store to 4 or 8 bytes of device or pinned memory."""
    def wait_value(self, word: _Memory, value: SupportsIndex, until: Until | None = None) -> None:
        """Make later work wait for a value in such a word: by default, for at least `value`."""
    def copy_batch(self, copies: Sequence[tuple[_Memory, _Memory]]) -> None:
        """Queue (destination, source) pairs, which are copied in any order."""

@final
class GreenContext(_Closable, _Handle):
    """Some of a device's multiprocessors, on which its streams run their kernels."""
    @staticmethod
    def split(
        device: Device, multiprocessors: int, count: int = 1, *, with_rest: bool = False
    ) -> list[GreenContext]:
        """Make `count` of at least that size. `with_rest` adds one that has all the others."""
    @property
    def multiprocessors(self) -> int: ...
    def stream(self, *, priority: int = 0) -> Stream: ...

@final
class Event(_Closable, _Handle):
    """A point in a stream's work."""
    def record(self, stream: _StreamLike) -> None:
        """Mark the work submitted to the stream so far."""
    def synchronize(self) -> None:
        """Wait for the marked work."""
    def done(self) -> bool:
        """Whether the marked work has finished."""
    def milliseconds_since(self, start: Event) -> float:
        """The time between two finished events, both made with timing=True."""
    def ipc_handle(self) -> bytes:
        """Bytes for Event.open_ipc in another process. Needs interprocess=True."""
    @staticmethod
    def open_ipc(context: Context | Device, handle: bytes) -> Event: ...

@final
class Rows:
    """`height` rows of `width` bytes. A pitch of 0 means `width`."""
    def __new__(
        cls, width: int, height: int, *, source_pitch: int = 0, destination_pitch: int = 0
    ) -> Self: ...

@final
class Buffer(_Closable, _Exports):
    """Untyped memory that kernels can address."""
    @staticmethod
    def borrow(
        context: Context | Device,
        address: int,
        size: int,
        lender: object = None,
        kind: MemoryKind | None = None,
    ) -> Buffer:
        """Wrap memory that culite does not free, by default device memory. `lender` is kept alive with it."""
    @property
    def address(self) -> int: ...
    @property
    def size(self) -> int:
        """In bytes."""
    @property
    def kind(self) -> MemoryKind: ...
    @property
    def context(self) -> Context: ...
    def slice(self, offset: SupportsIndex, size: SupportsIndex) -> Buffer:
        """A part of this buffer, which keeps the whole alive."""
    def view(
        self, dtype: object, shape: Sequence[int] | None = None, stream: _StreamLike | None = None
    ) -> StridedView:
        """A typed array over this buffer, for other libraries. They wait for its work, and for `stream`."""
    def copy_from(
        self, source: _Memory | _HostMemory, stream: _StreamLike | None = None, *, rows: Rows | None = None
    ) -> None:
        """Copy all, or `rows`, of a buffer or a contiguous array. With no stream, wait for the copy."""
    def copy_to(
        self,
        destination: _Memory | _HostMemory,
        stream: _StreamLike | None = None,
        *,
        rows: Rows | None = None,
    ) -> None:
        """Copy all, or `rows`, to a buffer or a contiguous array. With no stream, wait for the copy."""
    def stage_from(self, source: _Memory | _HostMemory) -> None:
        """Copy on the legacy default stream, and wait only until a host `source` may be used again."""
    def fill(
        self, value: int | _HostMemory, stream: _StreamLike | None = None, *, rows: Rows | None = None
    ) -> None:
        """Repeat a byte given as an int, or a value of 1, 2 or 4 bytes such as numpy.float32(1)."""
    def prefetch(self, device: Device | None, stream: _StreamLike) -> None:
        """Move managed memory to a device, or to the host for None."""
    def advise(self, advice: int, device: Device | None = None) -> None:
        """Give a culite.driver.CUmem_advise about managed memory."""
    def ipc_handle(self) -> bytes:
        """Bytes for Buffer.open_ipc in another process. This buffer must outlive their use."""
    @staticmethod
    def open_ipc(context: Context | Device, handle: bytes) -> Buffer: ...

@final
class StridedView(_Exports):
    """Any CPU or GPU array, without a copy. It keeps the memory alive. A launch takes it unchecked."""
    def __new__(cls, array: object, stream: _StreamLike | None = None) -> Self: ...
    @property
    def address(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
    @property
    def dtype(self) -> str:
        """A name such as float32."""
    @property
    def itemsize(self) -> int: ...
    @property
    def readonly(self) -> bool: ...
    @property
    def device_accessible(self) -> bool: ...
    @property
    def device(self) -> int | None:
        """The ordinal of the GPU that holds the array; None for CPU, pinned and managed memory."""

@final
class MemoryPool(_Closable, _Handle):
    """Device memory that is allocated and freed in the order of a stream."""
    def __new__(cls, context: Context | Device, release_threshold: int = 0) -> Self: ...
    @staticmethod
    def default_of(context: Context | Device) -> MemoryPool:
        """The device's own pool."""
    def allocate(self, size: SupportsIndex, stream: _StreamLike) -> Buffer:
        """Allocate in the stream's order. The buffer is freed in that order too."""
    def used_bytes(self) -> int: ...
    def reserved_bytes(self) -> int: ...
    def release_threshold(self) -> int: ...
    def set_release_threshold(self, size: int) -> None: ...
    def trim(self, keep: int = 0) -> None:
        """Give unused memory back, down to `keep` bytes."""

@final
class AddressRange(_Closable):
    """Reserved device addresses, to which memory is mapped piece by piece."""
    def __new__(cls, context: Context | Device, size: int) -> Self: ...
    @staticmethod
    def granularity(device: Device) -> int:
        """What sizes and offsets are multiples of."""
    @property
    def address(self) -> int: ...
    @property
    def size(self) -> int: ...
    def map(self, offset: int, size: int) -> Buffer:
        """Map new memory, until the buffer is dropped."""
    def span(self, offset: int, size: int) -> Buffer:
        """One buffer over adjacent mappings."""

@final
class PointerAttributes:
    """The allocation that holds an address."""

    kind: Final[MemoryKind]
    device: Final[int]
    base: Final[int]
    size: Final[int]
    buffer_id: Final[int]

@final
class PointerInfo:
    """How each side reaches an address, as the driver tells it."""

    memory_type: Final[int]
    device_pointer: Final[int]
    host_pointer: Final[int]
    buffer_id: Final[int]

@final
class TensorLayout:
    """A tensor in a buffer, innermost dimension first."""
    def __new__(
        cls,
        type: int,
        sizes: Sequence[int],
        *,
        strides: Sequence[int] = (),
        element_strides: Sequence[int] = (),
        interleave: int = 0,
        swizzle: int = 0,
        l2_promotion: int = 0,
        fill: int = 0,
    ) -> Self: ...

@final
class Im2colBox:
    """What an im2col copy reads."""
    def __new__(
        cls, lower_corner: Sequence[int], upper_corner: Sequence[int], channels: int, pixels: int
    ) -> Self: ...

@final
class TensorMap:
    """The argument for a CUtensorMap parameter. It keeps its buffer alive."""
    def __buffer__(self, flags: int, /) -> memoryview: ...
    @staticmethod
    def tiled(buffer: _Memory, layout: TensorLayout, box: Sequence[int]) -> TensorMap: ...
    @staticmethod
    def im2col(buffer: _Memory, layout: TensorLayout, box: Im2colBox) -> TensorMap: ...
    @staticmethod
    def im2col_wide(
        buffer: _Memory, layout: TensorLayout, box: Im2colBox, w128: bool = False
    ) -> TensorMap: ...

@final
class TensorMapEncoder:
    """A layout and a box, checked once, from which maps of any number of buffers are encoded."""
    @staticmethod
    def tiled(layout: TensorLayout, box: Sequence[int]) -> TensorMapEncoder: ...
    @staticmethod
    def im2col(layout: TensorLayout, box: Im2colBox) -> TensorMapEncoder: ...
    @staticmethod
    def im2col_wide(layout: TensorLayout, box: Im2colBox, w128: bool = False) -> TensorMapEncoder: ...
    def encode(self, buffer: _Memory) -> TensorMap: ...

@final
class Image:
    """Compiled device code: a cubin, a fatbin, PTX or LTO-IR."""
    def __new__(cls, code: bytes | str, ptx: str = "") -> Self: ...
    @property
    def code(self) -> bytes: ...
    @property
    def ptx(self) -> str:
        """The PTX that `code` was made from, which gives the parameter types."""
    @property
    def log(self) -> str:
        """The compiler's warnings."""
    @property
    def names(self) -> dict[str, str]:
        """The symbol of each name expression."""

@final
class Module(_Closable, _Handle):
    """Device code loaded into one context."""
    def __new__(cls, context: Context | Device, image: Image) -> Self: ...
    def kernel(self, name: str, signature: str | None = None) -> Kernel:
        """Find a kernel by its symbol, name expression or C++ name. `signature` lists its C parameter
        types."""
    def variable(self, name: str) -> Buffer:
        """A __device__ or __constant__ variable, as a buffer."""

@final
class Library(_Closable, _Handle):
    """Device code for every context, loaded into each on first use."""
    def __new__(cls, image: Image) -> Self: ...
    def load(self, context: Context | Device) -> Module:
        """The code in one context, as a module."""

@final
class Occupancy:
    """A block size, and the smallest grid that fills the device with it."""

    block_size: Final[int]
    min_grid_size: Final[int]

@final
class Kernel(_Closable, _Handle):
    """A kernel. It keeps its module alive. kernel[grid, block](...) launches it."""
    def __getitem__(
        self,
        launch: tuple[_Extent, _Extent]
        | tuple[_Extent, _Extent, _StreamLike | Literal[0] | None]
        | tuple[_Extent, _Extent, _StreamLike | Literal[0] | None, int],
        /,
    ) -> Launcher:
        """Return the launcher for a grid and a block, then optionally a stream and bytes of shared memory."""
    @staticmethod
    def borrow(
        handle: int, signature: str, lender: object = None, context: Context | Device | None = None
    ) -> Kernel:
        """Wrap another library's CUfunction or CUkernel. `lender` is kept alive with it."""
    def replayed(self) -> Kernel:
        """The same kernel, launched through a graph of one node wherever that is faster."""
    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> list[str]:
        """What is known of each parameter's type."""
    def configure(
        self,
        grid: _Extent,
        block: _Extent,
        stream: _StreamLike | None = None,
        *,
        shared_memory: int = 0,
        cluster: _Extent | None = None,
        cooperative: bool = False,
        programmatic: bool = False,
        priority: int | None = None,
        ordered: bool = True,
    ) -> Launcher:
        """Return a callable that launches this kernel. No stream means the current one of its arrays'
        library."""
    def attribute(self, attribute: int) -> int:
        """The value of a culite.driver.CUfunction_attribute."""
    def set_attribute(self, attribute: int, value: int) -> None: ...
    def max_active_blocks(self, block_size: int, shared_memory: int = 0) -> int:
        """How many blocks fit one multiprocessor at once."""
    def suggest_block_size(self, shared_memory: int = 0, limit: int = 0) -> Occupancy:
        """The block size of highest occupancy."""

@final
class Launcher:
    """A kernel with its grid, block and stream. Call it with the kernel's arguments."""
    def __call__(self, *arguments: object) -> None: ...
    def bind(self, *arguments: object) -> BoundLaunch:
        """Check and pack the arguments now, and return a callable that launches with them."""
    def max_active_clusters(self) -> int:
        """How many of this configuration's clusters fit the device at once."""

@final
class BoundLaunch:
    """A launch with its arguments, which it keeps alive. Call it to launch."""
    def __call__(self) -> None: ...

@final
class GraphNode(_Handle):
    """Names a node for as long as its graph lives."""

@final
class Condition:
    """A number that decides what one conditional node does."""
    @property
    def handle(self) -> int:
        """For a kernel of the graph, which passes it to cudaGraphSetConditional."""

@final
class ConditionalNode:
    """A node that decides on the GPU which of its bodies runs, and how often."""
    @property
    def node(self) -> GraphNode: ...
    @property
    def bodies(self) -> list[Graph]:
        """Graphs that start empty, and take any node but a callback."""

@final
class Graph(_Closable, _Handle):
    """Work with its dependencies. It keeps alive the kernels, arguments and callbacks in it."""
    def __new__(cls, context: Context | Device) -> Self: ...
    def add_kernel(self, launch: BoundLaunch, after: Sequence[GraphNode] = ()) -> GraphNode:
        """Add a launch that Launcher.bind made."""
    def add_copy(
        self, destination: _Memory, source: _Memory, after: Sequence[GraphNode] = ()
    ) -> GraphNode: ...
    def add_fill(
        self, buffer: _Memory, value: int | _HostMemory, after: Sequence[GraphNode] = ()
    ) -> GraphNode: ...
    def add_callback(self, function: Callable[[], object], after: Sequence[GraphNode] = ()) -> GraphNode: ...
    def add_graph(self, child: Graph, after: Sequence[GraphNode] = ()) -> GraphNode: ...
    def add_empty(self, after: Sequence[GraphNode] = ()) -> GraphNode: ...
    def condition(self, initial: int = 0) -> Condition:
        """Make the condition of one node. It is `initial` at the start of each launch."""
    def add_if(self, condition: Condition, after: Sequence[GraphNode] = ()) -> ConditionalNode:
        """Run one body if the condition is not 0."""
    def add_if_else(self, condition: Condition, after: Sequence[GraphNode] = ()) -> ConditionalNode:
        """Run the first body if the condition is not 0, and else the second."""
    def add_while(self, condition: Condition, after: Sequence[GraphNode] = ()) -> ConditionalNode:
        """Run one body again and again while the condition is not 0."""
    def add_switch(
        self, condition: Condition, cases: int, after: Sequence[GraphNode] = ()
    ) -> ConditionalNode:
        """Run the body whose index is the condition, or none."""
    def nodes(self) -> list[GraphNode]: ...
    def instantiate(self) -> ExecutableGraph: ...

@final
class ExecutableGraph(_Closable, _Handle):
    """A graph that is ready to launch."""
    def launch(self, stream: _StreamLike) -> None: ...
    def update(self, node: GraphNode, launch: BoundLaunch) -> None:
        """Give a kernel node other arguments, or another grid, for later launches."""
    def update_arguments(self, node: GraphNode, launcher: Launcher, /, *arguments: object) -> None:
        """The same as update(node, launcher.bind(*arguments)), and quicker."""
    def upload(self, stream: _StreamLike) -> None:
        """Send the graph to the device without running it, for a quicker first launch."""
    def update_copy(self, node: GraphNode, destination: _Memory, source: _Memory) -> None: ...
    def update_fill(self, node: GraphNode, buffer: _Memory, value: int | _HostMemory) -> None: ...
    def update_callback(self, node: GraphNode, function: Callable[[], object]) -> None: ...
    def update_graph(self, node: GraphNode, child: Graph) -> None: ...
    def set_enabled(self, node: GraphNode, enabled: bool) -> None:
        """Say whether later launches run a kernel, copy or fill."""
    def enabled(self, node: GraphNode) -> bool: ...
    def update_from(self, graph: Graph) -> None:
        """Take all parameters from a graph of the same shape."""

def compile(
    source: str,
    device: Device | Context,
    *,
    architecture: str = "",
    name: str = "kernel.cu",
    options: Sequence[str] = (),
    headers: Mapping[str, str] = {},
    name_expressions: Sequence[str] = (),
    format: ImageFormat | None = None,
    relocatable: bool = False,
    cache: bool = True,
) -> Module:
    """Compile CUDA C++ for a device or context, and load it there."""

def compile_image(
    source: str,
    *,
    architecture: str = "",
    name: str = "kernel.cu",
    options: Sequence[str] = (),
    headers: Mapping[str, str] = {},
    name_expressions: Sequence[str] = (),
    format: ImageFormat | None = None,
    relocatable: bool = False,
    cache: bool = True,
) -> Image:
    """Compile CUDA C++ without a GPU."""

def link(images: Sequence[Image], *, architecture: str, options: Sequence[str] = ()) -> Image:
    """Link relocatable cubins, PTX and LTO-IR into one cubin."""

def pointer_attributes(address: int) -> PointerAttributes | None:
    """What the driver knows of an address; None for ordinary host memory."""

def pointer_info(address: int) -> PointerInfo:
    """An address's memory type, pointers and buffer id."""

def memory_type(address: int) -> int | None:
    """An address's culite.driver.CUmemorytype; None for ordinary host memory."""

def add_package_directory(folder: bytes, /) -> None: ...
def bind_driver(module: ModuleType, /) -> None: ...
def bind_nvrtc(module: ModuleType, /) -> None: ...

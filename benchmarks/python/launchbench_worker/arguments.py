"""The arguments of the launch cases, as Python values."""

import ctypes
import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

from launchbench_worker.array_libraries import import_array_library
from launchbench_worker.baseline import Baseline
from launchbench_worker.catalogue import Case, Launch

Values = tuple[Any, ...]


def _struct(size: int) -> tuple[str, Any]:
    return f"{size}s", type(
        f"Struct{size}", (ctypes.Structure,), {"_fields_": (("bytes", ctypes.c_uint8 * size),)}
    )


# By their names in the catalogue: the struct module's code, and the ctypes type.
# For 64 bits, N and n are two to three times faster than Q and q.
_TYPES: dict[str, tuple[str, Any]] = {
    "pointer": ("N", ctypes.c_void_p),
    "boolean": ("?", ctypes.c_bool),
    "int8": ("b", ctypes.c_byte),
    "int32": ("i", ctypes.c_int),
    "int64": ("n", ctypes.c_longlong),
    "flag": ("n", ctypes.c_longlong),
    "float64": ("d", ctypes.c_double),
    "struct2048": _struct(2048),
    "struct32000": _struct(32000),
}


class LaunchArguments:
    """A case that launches: its kernel, its stream and its two sets of arguments."""

    def __init__(self, case: Case, launch: Launch, baseline: Baseline, stream: int) -> None:
        self.stream = stream
        """The CUstream to launch on."""
        self.in_threads = case.timing == "threads"
        """Whether the loop will run in another thread than the one that makes it."""
        self.threads = case.threads
        """How many such loops will run at once."""
        self.kernel = launch.kernel
        """Its name in `Baseline.cubin`."""
        self.type = launch.type
        """Of every argument, such as "pointer" or "int32". `ctype` is the same for ctypes."""
        self.count = launch.count
        """The number of arguments."""
        self.addresses = "address(values[0])" if launch.count == 1 else "*map(address, values)"
        """How a statement passes arrays by their addresses."""
        self.attribute = launch.attribute
        """One of priority, cooperative, cluster and programmatic, or None."""
        self.nodes = case.nodes
        """Kernels in the graph."""
        self.pre_packed = launch.pre_packed
        """Whether the arguments may be prepared before the loop."""
        self.needs_packing = launch.count > 0 and not launch.pre_packed
        self.are_pointers = launch.are_pointers
        self.are_arrays = launch.are_arrays
        self.is_struct = launch.type.startswith("struct")
        code, self.ctype = _TYPES["pointer" if launch.are_pointers else launch.type]
        self.layout = struct.Struct(code * launch.count)
        self._case = case
        self._launch = launch
        self._baseline = baseline

    def sets(self, allocate: Callable[[int], Any] | None = None) -> list[Values]:
        """Return both sets. Pointers come from `allocate(size)`, or are addresses; a struct is bytes."""
        if not self.count or (self.are_pointers and allocate):
            return [tuple(allocate(4) for _ in range(self.count)) if allocate else () for _ in range(2)]
        return list(self.layout.iter_unpack(self._baseline.arguments(self._case.name)))

    def pointers(self, sets: Sequence[Values], address: Callable[[Any], int] = int) -> list[int]:
        """Return Operation.pointers."""
        return [address(value) for values in sets for value in values] if self.are_pointers else []

    def arrays(self) -> "Arrays":
        """Return the arguments of `launch_arrays`: torch tensors or CuPy arrays of one int32."""
        library = import_array_library(self._launch.array_library, self._baseline)
        if self.type == "tensor":
            sets = self.sets(lambda _: library.empty(1, dtype=library.int32, device="cuda"))
            return Arrays(sets, library.Tensor.data_ptr, "tensor")
        return Arrays(
            self.sets(lambda _: library.empty(1, "int32")), operator.attrgetter("data.ptr"), "CuPy array"
        )


class Arrays:
    def __init__(self, sets: list[Values], address: Callable[[Any], int], argument: str) -> None:
        self.sets = sets
        self.address = address
        """The quickest way to an array's address, for a binding that takes only addresses."""
        self.argument = argument
        self.by_address = f"address of a {argument}"
        self.pointers = [address(array) for arrays in sets for array in arrays]


class Extra:
    """The `extra` array of a launch whose arguments are the first `size` bytes of `buffer`."""

    def __init__(self, buffer: "ctypes.Array[ctypes.c_char]", size: int) -> None:
        self.buffer = buffer
        self._size = ctypes.c_size_t(size)
        # CU_LAUNCH_PARAM_BUFFER_POINTER, CU_LAUNCH_PARAM_BUFFER_SIZE and CU_LAUNCH_PARAM_END.
        self._array = (ctypes.c_void_p * 5)(1, ctypes.addressof(buffer), 2, ctypes.addressof(self._size), 0)
        self.address = ctypes.addressof(self._array)


class KernelParams:
    """One reusable buffer of arguments, for a binding that packs none itself.

    `pack` is the quickest way in the standard library to fill it. `address` is that of a kernelParams
    array over it, and `extra` that of the array which passes it whole; both are 0 with no arguments.
    """

    def __init__(self, launch: LaunchArguments, values: Sequence[Any]) -> None:
        self.pack = launch.layout.pack_into
        self.buffer = ctypes.create_string_buffer(launch.layout.pack(*values))
        start, stride = ctypes.addressof(self.buffer), ctypes.sizeof(launch.ctype)
        self.array = (ctypes.c_void_p * launch.count)(*range(start, start + launch.count * stride, stride))
        self.address = ctypes.addressof(self.array) if launch.count else 0
        self._extra = Extra(self.buffer, launch.layout.size)
        self.extra = self._extra.address if launch.count else 0

    def for_pack(self, sets: Sequence[Values]) -> list[Values]:
        """Return each set as the whole argument tuple of `pack`, so that the loop builds none."""
        return [(self.buffer, 0, *values) for values in sets]

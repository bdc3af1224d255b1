"""What a Python path is made of."""

import ctypes
import importlib.util
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from launchbench_worker.baseline import Baseline
from launchbench_worker.catalogue import Case, Launch

PACKED_LAUNCH_NOTE = "passes one packed buffer, and adds a cuCtxGetCurrent"

Batch = list[Any]
"""One entry for each operation: its arguments, or None."""

Loop = Callable[[Batch], int | None]
"""Does one operation for each entry, checks every status, and returns the last result if any."""


@dataclass(frozen=True)
class Operation:
    loop: Loop
    sets: Sequence[Any] = (None,)
    """The entries that a batch cycles through."""
    pointers: Sequence[int] = ()
    """The device addresses in both sets, for the check of the effect."""
    keep: object = None
    """Whatever must outlive the loop."""
    argument: str | None = None
    """How the arguments are given, where that is not the path's usual way."""


class Unsupported(Exception):
    """Raised by a path for a case that it cannot express here. The row is skipped with the message."""


class Binding:
    """One Python route to the driver. Each file in paths/ holds one subclass.

    A subclass imports its library in __init__, so that it can be listed without it. It supports a
    case by having the method `Case.method`, which returns a Loop or an Operation. The launches take a
    LaunchArguments, and the others nothing.
    """

    name: ClassVar[str]
    order: ClassVar[int]
    """Its place among the columns."""
    module: ClassVar[str]
    """The path is skipped if this cannot be found."""
    distribution: ClassVar[str | None] = None
    """The package whose version is recorded."""
    argument: ClassVar[str] = "address"
    """What stands for a device pointer."""
    launch_note: ClassVar[str | None] = None
    """How its launches differ from the baseline's in the driver calls that they make."""

    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline


class _Struct2048(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_uint8 * 2048),)


# By their names in the catalogue: the struct module's code, and the ctypes type.
# For 64 bits, N and n are two to three times faster than Q and q.
_TYPES: dict[str, tuple[str, Any]] = {
    "pointer": ("N", ctypes.c_void_p),
    "boolean": ("?", ctypes.c_bool),
    "int8": ("b", ctypes.c_byte),
    "int32": ("i", ctypes.c_int),
    "int64": ("n", ctypes.c_longlong),
    "float64": ("d", ctypes.c_double),
    "struct2048": ("2048s", _Struct2048),
}


class LaunchArguments:
    """A launch case, and its two sets of arguments as Python values."""

    def __init__(self, case: Case, launch: Launch, baseline: Baseline) -> None:
        self.kernel = launch.kernel
        self.count = launch.count
        self.pre_packed = launch.pre_packed
        self.needs_packing = launch.count > 0 and not launch.pre_packed
        self.are_pointers = launch.are_pointers
        self.is_struct = launch.type.startswith("struct")
        code, self.ctype = _TYPES["pointer" if launch.are_pointers else launch.type]
        self.layout = struct.Struct(code * launch.count)
        self._case = case
        self._baseline = baseline

    def sets(self, allocate: Callable[[int], Any] | None = None) -> list[tuple[Any, ...]]:
        """Return both sets. Pointers come from `allocate(size)`, or are addresses; a struct is bytes."""
        if not self.are_pointers:
            return list(self.layout.iter_unpack(self._baseline.arguments(self._case.name)))
        make = allocate or self._baseline.allocate
        return [tuple(make(4) for _ in range(self.count)) for _ in range(2)]

    def tensor_sets(self) -> list[tuple[Any, ...]]:
        """Return both sets as torch tensors."""
        if self._baseline.describe("testbed")["driver_kind"] == "null":
            raise Unsupported("torch needs the CUDA runtime, which does not start on the null driver")
        if importlib.util.find_spec("torch") is None:
            raise Unsupported("torch is not installed")
        import torch

        if not torch.cuda.is_available():
            raise Unsupported("this torch cannot use CUDA")
        return self.sets(lambda size: torch.empty(size, dtype=torch.uint8, device="cuda"))

    def pointers(self, sets: Sequence[tuple[Any, ...]], address: Callable[[Any], int] = int) -> list[int]:
        return [address(value) for values in sets for value in values] if self.are_pointers else []


class KernelParams:
    """A kernelParams array over one reusable buffer, for a binding that packs no arguments itself.

    `pack` is the quickest way in the standard library to fill it.
    """

    def __init__(self, launch: LaunchArguments, values: tuple[Any, ...]) -> None:
        self.pack = launch.layout.pack_into
        self.buffer = ctypes.create_string_buffer(launch.layout.pack(*values))
        start, stride = ctypes.addressof(self.buffer), ctypes.sizeof(launch.ctype)
        self.array = (ctypes.c_void_p * launch.count)(*(start + i * stride for i in range(launch.count)))
        self.address = ctypes.addressof(self.array) if launch.count else 0

    def for_pack(self, sets: Sequence[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """Return each set as the whole argument tuple of `pack`, so that the loop builds none."""
        return [(self.buffer, 0, *values) for values in sets]

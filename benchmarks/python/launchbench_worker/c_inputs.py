"""The cases' inputs as C data, for the bindings that take structs and arrays by address."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any

from launchbench_worker import inputs

# From cuda.h.
COMPUTE_CAPABILITY_MAJOR = 75
EVENT_DISABLE_TIMING = 2
STREAM_NON_BLOCKING = 1
CAPTURE_THREAD_LOCAL = 1
MAX_THREADS_PER_BLOCK = 0
MEMORY_TYPE = 2
POINTER_ATTRIBUTES = (MEMORY_TYPE, 3, 4, 7)
_ATTRIBUTES = {
    "cooperative": (2, (1,)),
    "cluster": (4, (1, 1, 1)),
    "programmatic": (6, (1,)),
    "priority": (8, (inputs.PRIORITY,)),
}

_SHAPE = (1, 1, 1, 1, 1, 1, 0)


class CData:
    """Keeps the memory behind the addresses that it gives."""

    def __init__(self) -> None:
        self._kept: list[Any] = []

    def array(self, kind: Any, values: Sequence[Any]) -> int:
        self._kept.append((kind * len(values))(*values))
        return ctypes.addressof(self._kept[-1])

    def place(self, content: bytes, alignment: int = 8) -> int:
        self._kept.append(ctypes.create_string_buffer(len(content) + alignment))
        start = ctypes.addressof(self._kept[-1])
        start += -start % alignment
        ctypes.memmove(start, content, len(content))
        return start

    def strings(self, texts: Sequence[str]) -> int:
        return self.array(ctypes.c_char_p, [text.encode() for text in texts])

    def copy_sides(self, direction: str, allocate: Callable[[int], int]) -> list[int]:
        """The destination and the source of a copy "htod", "dtoh" or "dtod"."""
        size = inputs.COPIED_BYTES
        return [
            self.place(bytes(size)) if side == "h" else allocate(size)
            for side in (direction[3], direction[0])
        ]

    def launch_config(self, stream: int, attribute: str | None) -> int:
        """A CUlaunchConfig with one CUlaunchAttribute, or none."""
        if attribute is None:
            return self.place(struct.pack("7IPPI0P", *_SHAPE, stream, 0, 0))
        which, value = _ATTRIBUTES[attribute]
        attributes = self.place(struct.pack("i4x64s", which, struct.pack(f"{len(value)}i", *value)))
        return self.place(struct.pack("7IPPI0P", *_SHAPE, stream, attributes, 1))

    def kernel_node(self, function: int, kernel_params: int) -> int:
        """A CUDA_KERNEL_NODE_PARAMS."""
        return self.place(struct.pack("P7IPPPP", function, *_SHAPE, kernel_params, 0, 0, 0))

    def pointer_query(self) -> tuple[int, int, ctypes.c_uint64]:
        """The attributes and results of cuPointerGetAttributes, and where the buffer id arrives."""
        results = [ctypes.c_uint64() for _ in POINTER_ATTRIBUTES]
        self._kept.append(results)
        places = self.array(ctypes.c_void_p, [ctypes.addressof(result) for result in results])
        return self.array(ctypes.c_int, POINTER_ATTRIBUTES), places, results[-1]

    def tensor_map(self, tensor: inputs.Tensor, address: int) -> list[int | ctypes.c_void_p]:
        """The arguments of the tensor's cuTensorMapEncode function, less the map. Addresses are c_void_p."""

        def array(kind: Any, values: Sequence[int]) -> ctypes.c_void_p:
            return ctypes.c_void_p(self.array(kind, values))

        rank = len(tensor.sizes)
        sizes, strides = array(ctypes.c_uint64, tensor.sizes), array(ctypes.c_uint64, tensor.strides)
        steps, corner = array(ctypes.c_uint32, [1] * rank), array(ctypes.c_int, [0])
        middle: list[int | ctypes.c_void_p]
        if tensor is inputs.TILED:
            middle = [array(ctypes.c_uint32, inputs.TILED_BOX), steps, 0]
        elif tensor is inputs.IM2COL:
            middle = [corner, corner, inputs.CHANNELS, inputs.PIXELS, steps, 0]
        else:
            middle = [0, 0, inputs.CHANNELS, inputs.PIXELS, steps, 0, 0]
        return [tensor.type, rank, ctypes.c_void_p(address), sizes, strides, *middle, tensor.swizzle, 0, 0]

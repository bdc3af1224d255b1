"""What the cases work on, the same for every path. inputs.hpp has these for C++."""

from dataclasses import dataclass

ALLOCATED_BYTES = 1024
QUERIED_BYTES = 256 << 10
TENSOR_BYTES = 1 << 20
COPIED_BYTES = 8

EMPTY_KERNEL = "empty"
EMPTY_SOURCE = 'extern "C" __global__ void empty() {}'
PROGRAM_NAME = "empty.cu"
COMPILE_OPTION = "--fmad=false"
HEADER_NAMES = tuple(f"header_{index}.cuh" for index in range(100))
HEADER_TEXT = "// empty"

PRIORITY = -1

CALL_ELEMENTS = 1024
"""Of each array of an everyday call."""
CALL_BLOCKS = 4
CALL_THREADS = 256
CALL_SETS = ((2.0, 1024), (0.5, 1000))
"""The first float and the first int of each set of arguments."""

CHANNELS = 32
PIXELS = 32
TILED_BOX = (64, 64)


@dataclass(frozen=True)
class Tensor:
    """Innermost first. Sizes are in elements, and strides in bytes."""

    type: int
    """A CUtensorMapDataType."""
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    swizzle: int = 0


TILED = Tensor(7, (128, 128), (512,))
IM2COL = Tensor(6, (32, 64, 64), (64, 4096))
IM2COL_WIDE = Tensor(6, (32, 64, 64), (64, 4096), swizzle=3)


def compile_options(architecture: str) -> list[str]:
    return [COMPILE_OPTION, f"--gpu-architecture={architecture}"]

"""A thin, checked wrapper over the CUDA driver. Importing it starts no CUDA."""

import os
import sys

from culite import _core
from culite._core import (
    AddressRange,
    BoundLaunch,
    Buffer,
    Condition,
    ConditionalNode,
    Context,
    Device,
    DeviceProperties,
    Event,
    ExecutableGraph,
    Graph,
    GraphNode,
    GreenContext,
    Im2colBox,
    Image,
    Kernel,
    Launcher,
    Library,
    MemoryPool,
    Module,
    Occupancy,
    PointerAttributes,
    PointerInfo,
    PrimaryContext,
    Rows,
    Stream,
    StridedView,
    TensorLayout,
    TensorMap,
    TensorMapEncoder,
    compile,
    compile_image,
    link,
    memory_type,
    pointer_attributes,
    pointer_info,
)
from culite.errors import (
    ArgumentError,
    ArgumentRangeError,
    ClosedError,
    CompileError,
    DriverError,
    Error,
    ForkError,
    LibraryError,
    ReadOnlyError,
)

TYPE_CHECKING = False  # typing is slow to import
if TYPE_CHECKING:
    from culite.enums import ImageFormat, MemoryKind, Until

__all__ = [
    "AddressRange",
    "ArgumentError",
    "ArgumentRangeError",
    "BoundLaunch",
    "Buffer",
    "ClosedError",
    "CompileError",
    "Condition",
    "ConditionalNode",
    "Context",
    "Device",
    "DeviceProperties",
    "DriverError",
    "Error",
    "Event",
    "ExecutableGraph",
    "ForkError",
    "Graph",
    "GraphNode",
    "GreenContext",
    "Im2colBox",
    "Image",
    "ImageFormat",
    "Kernel",
    "Launcher",
    "Library",
    "LibraryError",
    "MemoryKind",
    "MemoryPool",
    "Module",
    "Occupancy",
    "PointerAttributes",
    "PointerInfo",
    "PrimaryContext",
    "ReadOnlyError",
    "Rows",
    "Stream",
    "StridedView",
    "TensorLayout",
    "TensorMap",
    "TensorMapEncoder",
    "Until",
    "compile",
    "compile_image",
    "link",
    "memory_type",
    "pointer_attributes",
    "pointer_info",
]


def __getattr__(name: str) -> object:
    """Import culite.driver, culite.nvrtc and the enums at first use."""
    import importlib

    if name in ("ImageFormat", "MemoryKind", "Until"):
        globals()[name] = found = getattr(importlib.import_module("culite.enums"), name)
        return found
    if name in ("driver", "nvrtc"):
        return importlib.import_module(f"culite.{name}")
    raise AttributeError(f"module 'culite' has no attribute {name!r}")


for _folder in sys.path:
    if os.path.isdir(os.path.join(_folder, "nvidia")):  # noqa: PTH112, PTH118 - pathlib is slow to import
        _core.add_package_directory(os.fsencode(_folder))

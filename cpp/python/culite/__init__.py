"""A thin, checked wrapper over the CUDA driver. Importing it starts no CUDA."""

import os
import sys

from culite import _core
from culite._core import (
    BoundLaunch,
    Buffer,
    Context,
    Device,
    Event,
    Image,
    Kernel,
    Launcher,
    Module,
    PrimaryContext,
    Stream,
    compile,
    compile_image,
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
)

__all__ = [
    "ArgumentError",
    "ArgumentRangeError",
    "BoundLaunch",
    "Buffer",
    "ClosedError",
    "CompileError",
    "Context",
    "Device",
    "DriverError",
    "Error",
    "Event",
    "ForkError",
    "Image",
    "Kernel",
    "Launcher",
    "LibraryError",
    "Module",
    "PrimaryContext",
    "Stream",
    "compile",
    "compile_image",
]

for _folder in sys.path:
    if os.path.isdir(os.path.join(_folder, "nvidia")):  # noqa: PTH112, PTH118 - pathlib is slow to import
        _core.add_package_directory(os.fsencode(_folder))

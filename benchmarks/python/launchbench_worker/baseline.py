"""The compiled driver loops and the testbed that they set up, through ctypes."""

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

_Sink = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t)
_Run = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_size_t)

Timer = Callable[[], int]
"""Times one batch, in nanoseconds."""


class BaselineError(RuntimeError):
    """A native call failed, or an operation did not have its case's effect."""


class Baseline:
    def __init__(self, native_dir: Path, scratch_dir: Path) -> None:
        self._native_dir = native_dir
        self._cubin_file = scratch_dir / "kernels.cubin"
        self._ptx_file = scratch_dir / "kernels.ptx"
        self._library = ctypes.CDLL(str(native_dir / "liblaunchbench_baseline.so"))
        self._library.lb_error.restype = ctypes.c_char_p
        for folder in sys.path:
            if Path(folder, "nvidia").is_dir():
                self._call("lb_add_package_directory", os.fsencode(folder))

    def _call(self, name: str, *arguments: object) -> int:
        function = getattr(self._library, name)
        function.restype = ctypes.c_int64
        result: int = function(*(ctypes.c_size_t(a) if isinstance(a, int) else a for a in arguments))
        if result < 0:
            raise BaselineError(self._library.lb_error().decode(errors="replace"))
        return result

    def _collect(self, name: str, *arguments: object) -> dict[str, bytes]:
        items: dict[str, bytes] = {}
        sink = _Sink(lambda key, data, size: items.update({key.decode(): ctypes.string_at(data, size)}))
        self._call(name, *arguments, sink)
        return items

    def describe(self, what: str) -> dict[str, str]:
        """Return the facts of "testbed", which starts the driver, or of "nvrtc"."""
        return {key: os.fsdecode(value) for key, value in self._collect(f"lb_describe_{what}").items()}

    def compile_kernels(self) -> None:
        compiled = self._collect("lb_compile_kernels")
        self._cubin_file.write_bytes(compiled["cubin"])
        self._ptx_file.write_bytes(compiled["ptx"])

    def load_kernels(self) -> None:
        self._call("lb_use_kernels", self.cubin, len(self.cubin), self.ptx.encode())

    @cached_property
    def cubin(self) -> bytes:
        return self._cubin_file.read_bytes()

    @cached_property
    def ptx(self) -> str:
        return self._ptx_file.read_text(encoding="utf-8")

    @property
    def context(self) -> int:
        """Device 0's primary context, which is current."""
        return self._call("lb_context")

    @property
    def stream(self) -> int:
        """The non-blocking stream that every path launches on."""
        return self._call("lb_stream")

    def add_native_path(self, name: str) -> None:
        library = ctypes.CDLL(str(self._native_dir / f"liblaunchbench_{name}.so"))
        library.lb_add_path()

    def drain(self) -> None:
        self._call("lb_drain")

    def allocate(self, size: int) -> int:
        """Return device memory that lasts as long as the process."""
        return self._call("lb_allocate", size)

    def arguments(self, case: str) -> bytes:
        """Return both sets of a launch case's values, packed."""
        return self._collect("lb_arguments", case.encode())["arguments"]

    def verify(self, case: str, run: Callable[[int], int], pointers: Sequence[int]) -> None:
        """Check the effect of `run(count)` with the code that checks the native paths."""
        raised: list[BaseException] = []

        def guarded(count: int) -> int:
            try:
                return run(count)
            except BaseException as error:  # An exception cannot cross the C++ frames.
                raised.append(error)
                return -1

        array = (ctypes.c_uint64 * len(pointers))(*pointers)
        try:
            self._call("lb_verify", case.encode(), _Run(guarded), array, len(pointers))
        finally:
            if raised:
                raise raised[0]

    def timer(self, case: str, path: str | None, batch: int, cleanup: ExitStack) -> Timer:
        """Set up and verify a native path; the empty loop for no path."""
        if path is None:
            operation = self._call("lb_prepare_empty")
        else:
            operation = self._call("lb_prepare", case.encode(), path.encode())
        cleanup.callback(self._call, "lb_destroy", operation)
        return lambda: self._call("lb_time", operation, batch)

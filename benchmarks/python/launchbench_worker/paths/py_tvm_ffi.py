"""tvm-ffi's cubin launcher in its driver-API form, called through a tvm_ffi.Function.

py_tvm_ffi.hpp makes one such function for each kernel and stream.
"""

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from launchbench_worker import inputs
from launchbench_worker.arguments import LaunchArguments, Values
from launchbench_worker.array_libraries import import_array_library
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Binding, Loop, Operation
from launchbench_worker.everyday import CallArguments, CallArrays
from launchbench_worker.loops import timed
from launchbench_worker.timers import fastest, threads_timer


def _cuda_headers() -> Path:
    nvcc = shutil.which("nvcc")
    homes = [
        *map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")),
        nvcc and Path(nvcc).parents[1],
        "/usr/local/cuda",
    ]
    for home in filter(None, homes):
        if Path(home, "include", "cuda_runtime.h").exists():
            return Path(home, "include")
    raise Unsupported("it needs the CUDA toolkit's headers: set CUDA_HOME")


def _require_tools() -> None:
    compiler = os.environ.get("CXX", "c++")
    if not any(map(shutil.which, shlex.split(compiler)[:1])):
        raise Unsupported(f"it needs a C++ compiler, and {compiler} was not found")
    if not shutil.which("ninja"):
        raise Unsupported("it needs ninja, which was not found")


def _loop(function: Any, count: int, *, release_gil: bool = False) -> Loop:
    function.release_gil = release_gil
    return timed("function(*values)" if count else "function()", function=function)


class PyTvmFfi(Binding):
    name = "py-tvm-ffi"
    path_summary = (
        "a C++ function on its cubin launcher, which holds the kernel and stream; addresses or own tensors"
    )
    order = 90
    chart_colour = ("#ac54e9", "#d194ff")
    chart_marker = ">"
    module = "tvm_ffi"
    distribution = "apache-tvm-ffi"
    imports = ("tvm_ffi",)

    def __init__(self, baseline: Baseline) -> None:
        _require_tools()
        headers = _cuda_headers()
        import tvm_ffi.cpp

        super().__init__(baseline)
        # It builds under a lock, into TVM_FFI_CACHE_DIR. The cubin stays out, so one build serves every run.
        self.library = tvm_ffi.cpp.load_inline(
            "launchbench",
            cpp_sources=Path(__file__).with_suffix(".hpp").read_text(encoding="utf-8"),
            functions=[
                "load",
                "launcher",
                "bound_launcher",
                "extended_launcher",
                "call_launcher",
                "tensor_at",
            ],
            extra_include_paths=[str(headers)],
            extra_ldflags=[shlex.quote(baseline.describe("testbed")["driver_library"])],
        )
        self.library.load(baseline.cubin)
        self._releases_gil = {1: False}
        """By the number of threads."""

    def _is_faster_without_gil(self, launch: LaunchArguments) -> bool:
        def time(release_gil: bool) -> int:
            streams = map(self.baseline.stream_of, range(launch.threads))
            functions = [self.library.launcher(launch.kernel, each, launch.type, 0) for each in streams]
            loops = [Operation(_loop(each, 0, release_gil=release_gil)) for each in functions]
            timer = threads_timer(loops, 128 * launch.threads, self.baseline)
            return sorted(timer()[0] for _ in range(3))[1]

        if launch.threads not in self._releases_gil:
            self._releases_gil[launch.threads] = time(True) < time(False)
        return self._releases_gil[launch.threads]

    def _taking(
        self,
        launch: LaunchArguments,
        kind: str,
        sets: Sequence[Values],
        pointers: Sequence[int],
        argument: str | None = None,
    ) -> Operation:
        function = self.library.launcher(launch.kernel, launch.stream, kind, launch.count)
        loop = _loop(function, launch.count, release_gil=self._is_faster_without_gil(launch))
        return Operation(loop, sets, pointers, argument=argument)

    def launch(self, launch: LaunchArguments) -> Operation:
        sets = launch.sets()
        pointers = launch.pointers(sets)
        if launch.pre_packed:
            function = self.library.bound_launcher(launch.kernel, launch.stream, launch.layout.pack(*sets[0]))
            return Operation(_loop(function, 0), pointers=pointers)
        plain = self._taking(launch, launch.type, sets, pointers)
        if not pointers:
            return plain
        tensors = [tuple(map(self.library.tensor_at, values)) for values in sets]
        own = self._taking(launch, "tensor", tensors, pointers, "own buffer")
        return fastest([plain, own], self.baseline.drain)

    def launch_arrays(self, launch: LaunchArguments) -> Operation:
        arrays = launch.arrays()
        operation = self._taking(launch, launch.type, arrays.sets, arrays.pointers, arrays.argument)
        function = self.library.launcher(launch.kernel, launch.stream, "pointer", launch.count)
        function.release_gil = False
        loop = timed(f"function({launch.addresses})", function=function, address=arrays.address)
        by_address = Operation(loop, arrays.sets, arrays.pointers, argument=arrays.by_address)
        if launch.type == "tensor":
            return fastest([operation, by_address], self.baseline.drain)
        # tvm-ffi asks for a CuPy array with no stream. CuPy then makes the legacy stream wait for its current
        # one, which it may not do while the check captures that.
        cupy = import_array_library("cupy", self.baseline)
        as_arrays = replace(operation, while_checked=lambda: cupy.cuda.Stream.null)
        return fastest([by_address, as_arrays], self.baseline.drain)

    def everyday(self, call: CallArguments) -> Operation:
        """On the null driver, where torch does not start, with its own tensors."""
        if self.baseline.is_null:
            memory = call.addresses()
            arrays = CallArrays(
                lambda: self.library.tensor_at(memory.make()), lambda own: own.data_ptr(), "own buffer"
            )
        else:
            arrays = call.tensors()
        counts = len(call.floats), len(call.arrays), len(call.ints)
        kernels = [
            self.library.call_launcher(symbol, self.baseline.stream, *counts) for symbol in call.symbols
        ]
        return call.operation(f"kernel(blocks, threads, {call.listed()})", kernels, arrays)

    def launch_ex(self, launch: LaunchArguments) -> Loop:
        make = self.library.extended_launcher
        return _loop(make(launch.kernel, launch.stream, launch.attribute, inputs.PRIORITY), 0)

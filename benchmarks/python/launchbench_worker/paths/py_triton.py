"""Triton's compiled kernel, launched as in its softmax tutorial: `warmup` once, then `kernel[grid](...)`.

That leaves out the binding, specializing and cache lookup of a call to the @triton.jit function, which the
everyday cases time.
"""

import ctypes
import fcntl
import linecache
import os
import shutil
from collections.abc import Iterator, Sequence
from typing import Any

from launchbench_worker import inputs
from launchbench_worker.arguments import LaunchArguments, Values
from launchbench_worker.array_libraries import import_array_library
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Binding, Operation, Start
from launchbench_worker.everyday import CallArguments
from launchbench_worker.loops import fail, timed
from launchbench_worker.timers import fastest

_GRID = (1, 1, 1)
_POINTER = ("*i32", "tl.store(a0, 1)")
# By their names in the catalogue: the parameters' type, and the kernel's body.
_KERNELS = {
    "pointer": _POINTER,
    "tensor": _POINTER,
    "cupy_array": _POINTER,
    "boolean": ("u1", "pass"),
    "int8": ("i8", "pass"),
    "int32": ("i32", "pass"),
    "int64": ("i64", "pass"),
    "float64": ("fp64", "pass"),
    "flag": ("i64", "tl.store(a0.to(tl.pointer_type(tl.int32)), 1)"),
}
_OPTIONS: dict[str | None, dict[str, bool]] = {
    None: {},
    "cooperative": {"launch_cooperative_grid": True},
    "programmatic": {"launch_pdl": True},
}


def _require_compiler() -> None:
    if not (os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")):
        raise Unsupported("it needs a C compiler, and neither gcc nor clang was found")


def _define(name: str, source: str) -> Any:
    import triton.language

    file = f"<{name}>"
    # Triton reads a kernel's source through inspect.
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    names: dict[str, Any] = {"__name__": __name__, "tl": triton.language}
    exec(compile(source, file, "exec"), names)
    return names[name]


def _compile(name: str, kind: str, count: int, attribute: str | None = None) -> Any:
    """Return the launcher of a kernel like launch.cu's, loaded, with no argument specialized away."""
    import triton

    annotation, body = _KERNELS[kind]
    parameters = ", ".join(f"a{index}: {annotation!r}" for index in range(count))
    source = f"def {name}({parameters}):\n    {body if count else 'pass'}\n"
    function = triton.jit(_define(name, source), do_not_specialize=list(range(count)))
    return function.warmup(*[0] * count, grid=_GRID, num_warps=1, **_OPTIONS[attribute])[_GRID]


def call_kernel(call: CallArguments, variant: int) -> Any:
    """Return an everyday kernel as the vector-addition tutorial would write it."""
    import triton

    name = call.symbols[variant]
    source = (
        f"def {name}({call.listed()}, BLOCK_SIZE: tl.constexpr):\n"
        "    i = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)\n"
        f"    added = {call.sum_at('tl.load({} + i, mask=i < n)', variant)}\n"
        "    tl.store(y + i, tl.load(y + i, mask=i < n) + added, mask=i < n)\n"
    )
    return triton.jit(_define(name, source))


class PyTriton(Binding):
    name = "py-triton"
    path_summary = "`warmup` once, then `compiled[grid](..., stream=)`; its own kernels, of one warp"
    order = 70
    chart_colour = ("#3d2d96", "#6f5bd2")
    chart_marker = "X"
    module = "triton"
    distribution = "triton"
    own_kernels = True
    # Its C module needs driver functions that the null driver lacks, and older releases need torch.
    needs_runtime = True
    lacks = (
        "launch.*_pre_packed",
        "launch.launch_2048b",
        "launch.launch_32000b",
        "launch.launch_ex_attributes",
        "launch.launch_cluster",
    )
    imports = ("triton",)
    later_imports = ("torch",)
    startup_steps = ("compile", "first_launch")
    cache_variable = "TRITON_CACHE_DIR"

    def __init__(self, baseline: Baseline) -> None:
        _require_compiler()
        import triton

        super().__init__(baseline)
        # Older releases find the device through torch.
        if tuple(map(int, triton.__version__.split(".")[:2])) < (3, 9):
            import_array_library("torch", baseline)
        self._launchers: dict[tuple[str, str | None], Any] = {}
        self._call_kernels: dict[str, Any] = {}

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        """Triton leaves the context and the wait to others. The driver is the quickest of them."""

        def call(name: str, *arguments: object) -> None:
            if status := driver[name](*arguments):
                fail(status)

        _require_compiler()
        driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        call("cuInit", 0)
        call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        call("cuCtxSetCurrent", context)
        yield "context"
        kernel = _compile(inputs.EMPTY_KERNEL, "pointer", 0)
        yield "compile"
        kernel(stream=0)
        call("cuCtxSynchronize")
        yield "first_launch"

    def _launcher(self, launch: LaunchArguments) -> Any:
        key = launch.kernel, launch.attribute
        if key not in self._launchers:
            # One worker compiles, and the others then find the kernel in Triton's cache.
            with (self.baseline.scratch_dir / f"triton-{launch.kernel}.lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._launchers[key] = _compile(launch.kernel, launch.type, launch.count, launch.attribute)
        return self._launchers[key]

    def _launch(
        self, launch: LaunchArguments, sets: Sequence[Values], pointers: Sequence[int], argument: str | None
    ) -> Operation:
        statement = "kernel(*values, stream=stream)" if launch.count else "kernel(stream=stream)"
        loop = timed(statement, kernel=self._launcher(launch), stream=launch.stream)
        return Operation(loop, sets, pointers, argument=argument)

    def launch(self, launch: LaunchArguments) -> Operation:
        sets = launch.sets()
        return self._launch(launch, sets, launch.pointers(sets), None)

    launch_ex = launch

    def launch_arrays(self, launch: LaunchArguments) -> Operation:
        arrays = launch.arrays()
        names = {"kernel": self._launcher(launch), "stream": launch.stream, "address": arrays.address}
        loop = timed(f"kernel({launch.addresses}, stream=stream)", **names)
        by_address = Operation(loop, arrays.sets, arrays.pointers, argument=arrays.by_address)
        if launch.type != "tensor":
            return by_address
        as_tensors = self._launch(launch, arrays.sets, arrays.pointers, arrays.argument)
        return fastest([as_tensors, by_address], self.baseline.drain)

    def everyday(self, call: CallArguments) -> Operation:
        arrays = call.tensors()
        for variant, symbol in enumerate(call.symbols):
            if symbol not in self._call_kernels:
                self._call_kernels[symbol] = call_kernel(call, variant)
        kernels = [self._call_kernels[symbol] for symbol in call.symbols]
        return call.operation(f"kernel[(blocks,)]({call.listed()}, BLOCK_SIZE=threads)", kernels, arrays)

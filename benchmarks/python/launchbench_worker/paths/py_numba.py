"""numba-cuda, with kernels that are typed eagerly, so that a launch infers no types.

Its calls raise on failure. A dropped object joins a queue that numba releases every few drops.
"""

import fcntl
import hashlib
import importlib
import importlib.util
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from launchbench_worker import inputs
from launchbench_worker.arguments import LaunchArguments
from launchbench_worker.baseline import Baseline
from launchbench_worker.binding import Binding, Loop, Operation, Result, Start
from launchbench_worker.catalogue import Case
from launchbench_worker.everyday import CallArguments, CallArrays
from launchbench_worker.loops import timed

# numba has no volatile store of its own.
_SIGNAL = """
from llvmlite import ir
from numba.cuda import types
from numba.cuda.extending import intrinsic

@intrinsic
def signal(typing_context, flag):
    def generate(context, builder, signature, arguments):
        address = builder.ptrtoint(arguments[0], ir.IntType(64))
        kind = ir.FunctionType(ir.VoidType(), [address.type])
        builder.asm(kind, "st.volatile.u32 [$0], 1;", "l", [address], side_effect=True)
        return context.get_dummy_value()
    return types.void(flag), generate
"""


def empty() -> None:
    """The kernel of the cases that have no LaunchArguments."""


def _source(launch: LaunchArguments) -> str:
    """Return the kernel of launch.cu in Python."""
    head = f"def {launch.kernel}({', '.join(f'a{index}' for index in range(launch.count))}):"
    if launch.type == "flag":
        return f"{_SIGNAL}\n{head} signal(a0)\n"
    return f"{head} {'a0[0] = 1' if launch.are_pointers and launch.count else 'pass'}\n"


def _source_folder(baseline: Baseline) -> Path:
    """numba caches a kernel beside its source file, so a folder that lasts saves compiling at each run."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "launchbench", "numba")
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return baseline.scratch_dir


def _configure(kernel: Any, stream: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size 1 ")
        return kernel[1, 1, stream]


class PyNumba(Binding):
    name = "py-numba"
    path_summary = (
        "its own kernels, typed eagerly and configured once, inside `require_context`; "
        "addresses as `CPointer`"
    )
    order = 80
    chart_colour = ("#91921c", "#cdd66a")
    chart_marker = "<"
    module = "numba_cuda"
    distribution = "numba-cuda"
    own_kernels = True
    # It packs the arguments anew at each launch, and passes a record by its address.
    lacks = ("launch.*_pre_packed", "launch.launch_2048b", "launch.launch_32000b")
    # The first makes numba.cuda mean numba-cuda, not numba's own old target. A .pth file imports it, but
    # only where the packages are a site folder.
    imports = ("_numba_cuda_redirector", "numba.cuda")
    startup_steps = ("cu_init", "context", "compile", "first_launch")
    cache_variable = "NUMBA_CACHE_DIR"

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline)
        _, self.cuda = map(importlib.import_module, self.imports)
        self.stream = self.cuda.external_stream(baseline.stream)
        # Most of numba is imported at the first kernel, which is where a broken installation shows.
        self.kernels = {inputs.EMPTY_KERNEL: self.cuda.jit("void()")(empty)}

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        from numba import cuda

        len(cuda.gpus)
        yield "cu_init"
        stream = cuda.stream()
        yield "context"
        kernel = cuda.jit("void()", cache=start.cached)(empty)
        kernel.get_max_threads_per_block()  # Loads a kernel that came from the cache.
        yield "compile"
        _configure(kernel, stream)()
        stream.synchronize()
        yield "first_launch"
        # The cache is off by default, so a cold start does not pay to fill it.
        cuda.jit("void()", cache=True)(empty)

    def around(self, case: Case, work: Callable[[], Result]) -> Result:
        """Under require_context numba stops asking for the context.

        That is what the ctx_device cases are about, and no tutorial's launch stands inside it.
        """
        attached: Callable[[], Result] = self.cuda.require_context(work)
        return work() if case.group in ("ctx_device", "everyday") else attached()

    def ctx_get_current(self) -> Operation:
        loop = timed("context = current()", "context", current=self.cuda.current_context)
        return Operation(loop, result=lambda context: int(context.handle))

    def ctx_get_device(self) -> Loop:
        return timed("device = gpus.current", "device.id", gpus=self.cuda.gpus)

    def device_get(self) -> Loop:
        return timed("device = gpus[0]", "device.id", gpus=self.cuda.gpus)

    def device_get_attribute(self) -> Loop:
        return timed("major = device.compute_capability[0]", "major", device=self.cuda.get_current_device())

    @contextmanager
    def _imported(self, kernel: str, source: str) -> Iterator[Any]:
        name = f"{kernel}_{hashlib.sha256(source.encode()).hexdigest()[:12]}"
        file = _source_folder(self.baseline) / f"{name}.py"
        with file.open("a+", encoding="utf-8") as held:
            # One worker compiles, and the others wait to read its result from numba's cache.
            fcntl.flock(held, fcntl.LOCK_EX)
            if file.read_text(encoding="utf-8") != source:
                file.write_text(source, encoding="utf-8")
            spec = importlib.util.spec_from_file_location(name, file)
            assert spec is not None
            assert spec.loader is not None
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            yield getattr(module, kernel)

    def _compile(self, launch: LaunchArguments) -> Any:
        types = self.cuda.types
        is_address = launch.are_pointers or launch.type == "flag"
        kind = types.CPointer(types.int32) if is_address else getattr(types, launch.type)
        with self._imported(launch.kernel, _source(launch)) as function:
            return self.cuda.jit((kind,) * launch.count, cache=True)(function)

    def everyday(self, call: CallArguments) -> Operation:
        """The kernels are typed at their first call, and each later one looks its types up."""
        if self.baseline.is_null:
            make = partial(self.cuda.device_array, inputs.CALL_ELEMENTS, "float32")
            arrays = CallArrays(make, lambda array: array.__cuda_array_interface__["data"][0], "own buffer")
        else:
            arrays = call.tensors()
        for variant, symbol in enumerate(call.symbols):
            if symbol not in self.kernels:
                body = (
                    f"    i = cuda.grid(1)\n    if i < n:\n        y[i] += {call.sum_at('{}[i]', variant)}\n"
                )
                source = f"from numba import cuda\n\ndef {symbol}({call.listed()}):\n{body}"
                with self._imported(symbol, source) as function:
                    self.kernels[symbol] = self.cuda.jit(cache=True)(function)
        warnings.filterwarnings("ignore", f".*Grid size {inputs.CALL_BLOCKS} ")
        kernels = [self.kernels[symbol] for symbol in call.symbols]
        return call.operation(
            f"kernel[blocks, threads, stream]({call.listed()})", kernels, arrays, stream=self.stream
        )

    def _launch_loop(self, launch: LaunchArguments, given: str, **names: object) -> Loop:
        if launch.kernel not in self.kernels:
            self.kernels[launch.kernel] = self._compile(launch)
        kernel = _configure(self.kernels[launch.kernel], self.cuda.external_stream(launch.stream))
        loop = timed(f"kernel({given})", kernel=kernel, **names)
        attached: Loop = self.cuda.require_context(loop)
        return attached if launch.in_threads else loop

    def launch(self, launch: LaunchArguments) -> Operation:
        # A CPointer takes an address as it is. An array would go as seven parameters.
        sets = launch.sets()
        loop = self._launch_loop(launch, "*values" if launch.count else "")
        return Operation(loop, sets, launch.pointers(sets))

    def launch_arrays(self, launch: LaunchArguments) -> Operation:
        arrays = launch.arrays()
        loop = self._launch_loop(launch, launch.addresses, address=arrays.address)
        return Operation(loop, arrays.sets, arrays.pointers, argument=arrays.by_address)

    def _on_event(self, statement: str, result: str = "None") -> Operation:
        event = self.cuda.event(timing=False)
        event.record(self.stream)
        event.synchronize()
        loop = timed(statement, result, event=event, stream=self.stream)
        return Operation(loop, pointers=[int(event.handle)])

    def event_create_destroy(self) -> Loop:
        return timed("create(False)", create=self.cuda.event)

    def event_record(self) -> Operation:
        return self._on_event("event.record(stream)")

    def event_query(self) -> Operation:
        return self._on_event("done = event.query()", "done")

    def event_synchronize(self) -> Operation:
        return self._on_event("event.synchronize()")

    def stream_synchronize(self) -> Loop:
        return timed("stream.synchronize()", stream=self.stream)

    def mem_alloc_free(self) -> Loop:
        import numpy

        return timed(
            "allocate(shape, kind)",
            allocate=self.cuda.device_array,
            shape=(inputs.ALLOCATED_BYTES,),
            kind=numpy.dtype("uint8"),
        )

    def _copy(self, statement: str, *sides: str) -> Operation:
        import numpy

        host = numpy.zeros(inputs.COPIED_BYTES, "uint8")
        arrays = {name: self.cuda.device_array_like(host) for name in ("array", "other")}
        addresses = {name: array.__cuda_array_interface__["data"][0] for name, array in arrays.items()}
        addresses["host"] = host.ctypes.data
        loop = timed(statement, host=host, **arrays)
        return Operation(loop, pointers=[addresses[side] for side in sides])

    def memcpy_htod(self) -> Operation:
        return self._copy("array.copy_to_device(host)", "array", "host")

    def memcpy_dtoh(self) -> Operation:
        return self._copy("array.copy_to_host(host)", "host", "array")

    def memcpy_dtod(self) -> Operation:
        return self._copy("array.copy_to_device(other)", "array", "other")

    def func_get_attribute(self) -> Loop:
        kernel = self.kernels[inputs.EMPTY_KERNEL]
        return timed("most = kernel.get_max_threads_per_block()", "most", kernel=kernel)

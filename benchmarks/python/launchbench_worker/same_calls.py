"""The baseline of a user's statement: the same driver calls from C, on objects and memory of its own.

A call is spelt as its function's name. A launch adds "packed" or "listed" for how its arguments are given,
"default" or "own" for its stream, and OFFSET:SIZE for each parameter.
"""

import ctypes
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from launchbench_worker.arguments import Extra
from launchbench_worker.baseline import Baseline, BaselineError
from launchbench_worker.c_inputs import EVENT_DISABLE_TIMING, STREAM_NON_BLOCKING, CData
from launchbench_worker.counting import Launch

LAUNCHES = ("cuLaunchKernel", "cuLaunchKernelEx")
_WAITS = ("cuCtxSynchronize", "cuEventSynchronize", "cuStreamSynchronize")
_ARGUMENTS: dict[str, tuple[str | int, ...]] = {
    "cuCtxPushCurrent": ("context",),
    "cuCtxGetCurrent": ("out",),
    "cuCtxSetCurrent": ("context",),
    "cuCtxGetDevice": ("out",),
    "cuCtxGetId": ("context", "out"),
    "cuDeviceGet": ("out", 0),
    "cuDevicePrimaryCtxGetState": (0, "out", "out"),
    "cuPointerGetAttribute": ("out", 3, "memory"),  # CU_POINTER_ATTRIBUTE_DEVICE_POINTER
    "cuStreamGetCtx": ("stream", "out"),
    "cuStreamGetId": ("stream", "out"),
    "cuStreamIsCapturing": ("stream", "out"),
    "cuStreamGetCaptureInfo": ("stream", "out"),
    "cuStreamQuery": ("stream",),
    "cuEventRecord": ("event", "stream"),
    "cuEventQuery": ("event",),
    "cuEventSynchronize": ("event",),
    "cuStreamSynchronize": ("stream",),
    "cuCtxSynchronize": (),
    "cuCtxPopCurrent": ("out",),
}
"""The calls whose cost does not depend on the user's objects and sizes, in the order that they are made."""
_ABI = 12040
_PAST_THE_LAST = 1
"""CUDA_ERROR_INVALID_VALUE, for the index of a parameter."""
_MOST_LAUNCHES = 256
"""In a batch, so that it stays well under the launch queue's length."""
_DEFAULT_STREAMS = (0, 1, 2)


class Driver:
    """Through cuGetProcAddress, as the suite's baseline calls it."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL("libcuda.so.1")

    def address(self, name: str) -> int:
        found = ctypes.c_size_t()
        self._library.cuGetProcAddress_v2(name.encode(), ctypes.byref(found), _ABI, ctypes.c_uint64(1), None)
        if not found.value:
            raise BaselineError(f"the driver has no {name}")
        return found.value

    def status(self, name: str, *arguments: int) -> int:
        kind = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * len(arguments))
        return int(kind(self.address(name))(*arguments))

    def call(self, name: str, *arguments: int) -> None:
        if status := self.status(name, *arguments):
            raise BaselineError(f"{name} failed with status {status}")

    def made(self, name: str, *arguments: int) -> int:
        handle = ctypes.c_size_t()
        self.call(name, ctypes.addressof(handle), *arguments)
        return handle.value

    def current_context(self) -> int:
        """Zero if there is none, or the driver has not been started."""
        handle = ctypes.c_size_t()
        self.status("cuCtxGetCurrent", ctypes.addressof(handle))
        return handle.value

    def parameters(self, function: int) -> list[str] | None:
        """A handle may be a module's function or a library's kernel."""
        offset, size, answers = ctypes.c_size_t(), ctypes.c_size_t(), []
        for name in ("cuFuncGetParamInfo", "cuKernelGetParamInfo"):
            found: list[str] = []
            while not (
                status := self.status(name, function, len(found), *map(ctypes.addressof, (offset, size)))
            ):
                found.append(f"{offset.value}:{size.value}")
            if status == _PAST_THE_LAST and found:
                return found
            answers.append(status)
        return [] if _PAST_THE_LAST in answers else None


def obstacle(calls: Mapping[str, float], launches: Sequence[Launch]) -> str | None:
    """Return why no baseline would be fair, if that is so."""
    if not calls:
        return "it makes no driver call"
    if any(number != round(number) for number in calls.values()):
        return "its driver calls differ from one execution to the next"
    if unknown := sorted(calls.keys() - {*_ARGUMENTS, *LAUNCHES}):
        return f"it calls {', '.join(unknown[:3])}, which cannot be repeated fairly on other objects"
    if launches and calls.keys() & _WAITS:
        return "it waits for its own kernels, so the GPU is part of its time"
    if calls.get("cuCtxPushCurrent") != calls.get("cuCtxPopCurrent"):
        return "it leaves another context current"
    if any(each.has_attributes for each in launches):
        return "it launches with attributes"
    if len(launches) > _MOST_LAUNCHES:
        return f"it makes more than {_MOST_LAUNCHES} launches, which could fill the GPU's queue"
    return None


def spelt(calls: Mapping[str, float], launches: Sequence[Launch], driver: Driver) -> list[str] | None:
    """Return None if a kernel is gone, and with it the sizes of its parameters."""
    found = [name for name in _ARGUMENTS for _ in range(round(calls.get(name, 0)))]
    names = [name for name in LAUNCHES for _ in range(round(calls.get(name, 0)))]
    for name, each in zip(names, launches, strict=False):
        if (parameters := driver.parameters(each.function)) is None:
            return None
        stream = "default" if each.stream in _DEFAULT_STREAMS else "own"
        found.append(" ".join([name, "packed" if each.packed else "listed", stream, *parameters]))
    return found


def most_executions(calls: Sequence[str]) -> int:
    return max(_MOST_LAUNCHES // max(sum(each.startswith(LAUNCHES) for each in calls), 1), 1)


def _empty_kernel(parameters: Sequence[tuple[int, int]]) -> bytes:
    """No alignment is above 8, since the compiler counts larger ones from another start than the first."""
    declared = []
    for at, (offset, size) in enumerate(parameters):
        end = parameters[at + 1][0] if parameters[at + 1 :] else offset + size
        # A gap that the next one's alignment does not make becomes part of this one.
        size = size if end - offset - size < math.gcd(end, 8) else end - offset
        declared.append(f".param .align {math.gcd(offset, 8)} .b8 p{at}[{size}]")
    listed = ", ".join(declared)
    head = ".version 8.1\n.target sm_70\n.address_size 64\n"
    return f"{head}.visible .entry empty({listed})\n{{\nret;\n}}\n\0".encode()


class SameCalls:
    """It works in the user's context, or else in device 0's, and leaves the current one as it was."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline, self._driver, self._data = baseline, Driver(), CData()
        self._keep: list[object] = []
        self._kernels: dict[bytes, int] = {}

    @cached_property
    def context(self) -> int:
        self._driver.call("cuInit", 0)
        return self._driver.current_context() or self._driver.made("cuDevicePrimaryCtxRetain", 0)

    @contextmanager
    def _current(self) -> Iterator[None]:
        self._driver.call("cuCtxPushCurrent", self.context)
        try:
            yield
        finally:
            self._driver.made("cuCtxPopCurrent")

    @cached_property
    def stream(self) -> int:
        return self._driver.made("cuStreamCreate", STREAM_NON_BLOCKING)

    @cached_property
    def event(self) -> int:
        return self._driver.made("cuEventCreate", EVENT_DISABLE_TIMING)

    @cached_property
    def memory(self) -> int:
        return self._driver.made("cuMemAlloc", 256)

    @cached_property
    def out(self) -> int:
        return self._data.place(bytes(16))

    def _launch(self, name: str, how: str, stream: str, *places: str) -> list[int]:
        parameters = [(int(offset), int(size)) for offset, size in (each.split(":") for each in places)]
        if (source := _empty_kernel(parameters)) not in self._kernels:
            module = self._driver.made("cuModuleLoadData", self._data.place(source))
            self._kernels[source] = self._driver.made(
                "cuModuleGetFunction", module, self._data.place(b"empty\0")
            )
        size = sum(parameters[-1]) if parameters else 0
        extra = Extra(values := ctypes.create_string_buffer(size + 1), size)
        listed = (ctypes.c_size_t * len(parameters))(*(ctypes.addressof(values) + at for at, _ in parameters))
        self._keep += [extra, values, listed]
        given = [0, extra.address] if how == "packed" and size else [ctypes.addressof(listed), 0]
        kernel, on = self._kernels[source], 0 if stream == "default" else self.stream
        if name == "cuLaunchKernelEx":
            return [self._data.launch_config(on, None), kernel, *given]
        return [kernel, 1, 1, 1, 1, 1, 1, 0, on, *given]

    def prepare(self, calls: Sequence[str]) -> "ctypes.Array[ctypes.Array[ctypes.c_size_t]]":
        table = (ctypes.c_size_t * 12 * len(calls))()
        with self._current():
            for row, (name, *details) in zip(table, map(str.split, calls), strict=True):
                if details:
                    arguments = self._launch(name, *details)
                else:
                    arguments = [
                        getattr(self, each) if isinstance(each, str) else each for each in _ARGUMENTS[name]
                    ]
                row[: 1 + len(arguments)] = [self._driver.address(name), *arguments]
        return table

    def time(self, table: "ctypes.Array[ctypes.Array[ctypes.c_size_t]]", times: int) -> int:
        with self._current():
            if (elapsed := self._baseline.time_calls(table, times)) < 0:
                raise BaselineError(f"a call of the baseline failed with status {-elapsed}")
        return elapsed

    def drain(self) -> None:
        """Wait for all work, the user's too. Does not start CUDA for a statement that has not."""
        if "context" in vars(self) or self._driver.current_context():
            with self._current():
                self._driver.call("cuCtxSynchronize")

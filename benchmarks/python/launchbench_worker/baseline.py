"""The compiled driver loops and the testbed that they set up, through ctypes."""

import ctypes
import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from launchbench_worker.native_path import NativePath
from launchbench_worker.protocol import Job, ReasonCode

_Sink = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t)
_Run = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_size_t)
_UNSUPPORTED = -2

Timer = Callable[[], tuple[int, Sequence[int]]]
"""Times one batch. Gives its nanoseconds, and those of each call where calls are timed singly."""


class BaselineError(RuntimeError):
    """A native call failed, or an operation did not have its case's effect."""


class Unsupported(Exception):
    """Raised for a case that a path cannot express here. The row is skipped with the message."""

    code = ReasonCode.UNSUPPORTED


class NotOnPath(Unsupported):
    """A C++ plug-in names the case, and then leaves it out."""

    code = ReasonCode.NOT_ON_PATH


@contextmanager
def _for_cpp(run: Callable[[int], int]) -> Iterator[object]:
    """Give `run` as a C function. What it raises is raised on leaving, as it cannot cross the C++ frames."""
    raised: list[BaseException] = []

    def guarded(count: int) -> int:
        try:
            return run(count)
        except BaseException as error:
            raised.append(error)
            return -1

    try:
        yield _Run(guarded)
    finally:
        if raised:
            raise raised[0]


class Baseline:
    def __init__(
        self,
        native_dir: Path,
        scratch_dir: Path,
        own_dir: Path | None = None,
        packages: Sequence[str] = (),
        libraries: Mapping[str, str] | None = None,
    ) -> None:
        self._plugin_libraries = libraries or {}
        self._paths_dir = own_dir or native_dir
        self._scratch_dir = scratch_dir
        self._library = ctypes.CDLL(str(native_dir / "liblaunchbench_baseline.so"))
        self._library.lb_error.restype = ctypes.c_char_p
        self._library.lb_wait_for_signal.restype = ctypes.c_int64
        for folder in (*sys.path, *packages):
            if Path(folder, "nvidia").is_dir():
                self._call("lb_add_package_directory", os.fsencode(folder))

    @classmethod
    def of(cls, job: Job) -> Self:
        own_dir = Path(job.own_dir) if job.own_dir else None
        return cls(Path(job.native_dir), Path(job.scratch_dir), own_dir, job.package_dirs, job.libraries)

    def check(self, result: int) -> int:
        if result < 0:
            kind = Unsupported if result == _UNSUPPORTED else BaselineError
            raise kind(self._library.lb_error().decode(errors="replace"))
        return result

    def _call(self, name: str, *arguments: object) -> int:
        function = getattr(self._library, name)
        function.restype = ctypes.c_int64
        return self.check(function(*(ctypes.c_size_t(a) if isinstance(a, int) else a for a in arguments)))

    def _collect(self, name: str, *arguments: object) -> dict[str, bytes]:
        items: dict[str, bytes] = {}
        sink = _Sink(lambda key, data, size: items.update({key.decode(): ctypes.string_at(data, size)}))
        self._call(name, *arguments, sink)
        return items

    def describe(self, what: str) -> dict[str, str]:
        """Return the facts of "testbed", which starts the driver, or of "nvrtc" or "cupti"."""
        return {key: os.fsdecode(value) for key, value in self._collect(f"lb_describe_{what}").items()}

    def compile_kernels(self) -> None:
        for name, code in self._collect("lb_compile_kernels").items():
            (self._scratch_dir / f"kernels.{name}").write_bytes(code)

    def load_kernels(self) -> None:
        cubin, empty = self.cubin, self.empty_cubin
        self._call("lb_use_kernels", cubin, len(cubin), self.ptx.encode(), empty, len(empty))

    @property
    def cubin_file(self) -> Path:
        return self._scratch_dir / "kernels.cubin"

    @cached_property
    def cubin(self) -> bytes:
        """The kernels of kernels/launch.cu."""
        return self.cubin_file.read_bytes()

    @cached_property
    def ptx(self) -> str:
        return (self._scratch_dir / "kernels.ptx").read_text(encoding="utf-8")

    @cached_property
    def empty_cubin(self) -> bytes:
        """The empty kernel alone, for the module cases."""
        return (self._scratch_dir / "kernels.empty_cubin").read_bytes()

    @property
    def scratch_dir(self) -> Path:
        """A folder that all workers of a run share, and that ends with the run."""
        return self._scratch_dir

    @cached_property
    def is_null(self) -> bool:
        return self.describe("testbed")["driver_kind"] == "null"

    @cached_property
    def architecture(self) -> str:
        """Such as "sm_90"."""
        return self.describe("testbed")["architecture"]

    @property
    def context(self) -> int:
        """Device 0's primary context, which is current."""
        return self._call("lb_context")

    @property
    def stream(self) -> int:
        """The non-blocking stream that every path works on."""
        return self.stream_of(0)

    def stream_of(self, thread: int) -> int:
        return self._call("lb_stream", thread)

    def drain(self, thread: int = 0) -> None:
        self._call("lb_drain", thread)

    def allocate(self, size: int) -> int:
        """Return device memory that lasts as long as the process."""
        return self._call("lb_allocate", size)

    def compile(self, source: str) -> tuple[bytes, str]:
        """Return the cubin and the PTX of CUDA C++ source, for the device in use."""
        made = self._collect("lb_compile", source.encode())
        return made["cubin"], made["ptx"].decode()

    def _add_plugin(self, path: NativePath) -> Collection[str]:
        if path.name not in self._plugin_libraries:
            raise Unsupported("a C++ plug-in fits only the driver loops of the installed launchbench")
        cases = self._collect(
            "lb_add_plugin", os.fsencode(self._plugin_libraries[path.name]), path.name.encode()
        )
        if unnamed := sorted(cases.keys() - path.cases):
            raise BaselineError(
                f'the plug-in adds {unnamed[0]}, so its source must have "{unnamed[0]}" in full'
            )
        return cases

    def add_native_path(self, path: NativePath) -> Collection[str]:
        """Return its cases. Starts no CUDA."""
        if path.source:
            return self._add_plugin(path)
        if path.is_baseline:
            return path.cases
        file = self._paths_dir / f"liblaunchbench_{path.identifier}.so"
        if not file.exists():
            cause = f": {path.unavailable}" if path.unavailable else ""
            raise Unsupported(f"this build has no {path.name} path{cause}")
        self._call("lb_add_path", ctypes.CDLL(str(file))[f"lb_add_{path.identifier}"])
        return path.cases

    def versions_of(self, path: NativePath) -> dict[str, str]:
        """Return those of the libraries that an added path uses."""
        # A revision that `ab` builds may have no way to tell, and a library that is missing skips each case.
        if hasattr(self._library, "lb_path_versions"):
            with suppress(Unsupported):
                found = self._collect("lb_path_versions", path.name.encode())
                return {library: version.decode() for library, version in found.items()}
        return {}

    def arguments(self, case: str) -> bytes:
        """Return both sets of a launch case's values, packed."""
        return self._collect("lb_arguments", case.encode())["arguments"]

    def verify(
        self, case: str, run: Callable[[int], int], pointers: Sequence[int], own_kernel: bool = False
    ) -> None:
        """Check the effect of `run(count)` with the code that checks the native paths."""
        array = (ctypes.c_uint64 * len(pointers))(*pointers)
        with _for_cpp(run) as function:
            self._call("lb_verify", case.encode(), function, array, len(pointers), own_kernel)

    def prepare_same_launch(self, run: Callable[[int], int], cleanup: ExitStack) -> int:
        """Set the driver up to make the launches that `run(count)` makes."""
        with _for_cpp(run) as function:
            prepared = self._call("lb_prepare_same_launch", function)
        cleanup.callback(self._call, "lb_destroy", prepared)
        return prepared

    def prepare(self, case: str, path: str | None, cleanup: ExitStack) -> int:
        """Set up and verify a native path, or the empty loop for no path."""
        prepared = self._call("lb_prepare", case.encode(), path and path.encode())
        cleanup.callback(self._call, "lb_destroy", prepared)
        return prepared

    def timer(self, prepared: int, count: int) -> Timer:
        calls = (ctypes.c_int64 * count)()
        view = memoryview(calls).cast("B").cast("q")
        return lambda: (self._call("lb_time", prepared, calls, count), view)

    def run(self, prepared: int, count: int) -> None:
        self._call("lb_run", prepared, count)

    def time_calls(self, calls: "ctypes.Array[Any]", times: int) -> int:
        """Make a list of driver calls so many times. Return the nanoseconds, or a failed status negated."""
        self._library.lb_time_calls.restype = ctypes.c_int64
        return int(self._library.lb_time_calls(calls, ctypes.c_size_t(len(calls)), ctypes.c_size_t(times)))

    def run_marked(self, prepared: int, counts: Sequence[int]) -> None:
        self._call("lb_run_marked", prepared, (ctypes.c_size_t * len(counts))(*counts), len(counts))

    def reset_signal(self) -> None:
        self._call("lb_reset_signal")

    @property
    def wait_for_signal(self) -> Callable[[], int]:
        """The bare function, which must be entered before the signal comes. Its result needs `check`."""
        function: Callable[[], int] = self._library.lb_wait_for_signal
        return function

    @property
    def mark(self) -> Callable[[], object]:
        """A function that does nothing, for a profiler to watch."""
        function: Callable[[], object] = self._library.lb_mark
        return function

    def use_cores(self, cores: Sequence[int]) -> None:
        self._call("lb_use_cores", (ctypes.c_int * len(cores))(*cores), len(cores))

    def enter_thread(self, thread: int) -> None:
        self._call("lb_enter_thread", thread)

    def time_startup(self, path: str, folder: Path, cached: bool) -> dict[str, int]:
        steps = self._collect("lb_time_startup", path.encode(), os.fsencode(folder), cached)
        return {step: int(time) for step, time in steps.items()}

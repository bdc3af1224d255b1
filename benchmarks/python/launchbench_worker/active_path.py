"""One path, set up in this process: its operations, checked and ready to time or count."""

import importlib.metadata
import importlib.util
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from launchbench_worker import timers
from launchbench_worker.arguments import LaunchArguments
from launchbench_worker.array_libraries import on_shared_stream
from launchbench_worker.baseline import Baseline, BaselineError, NotOnPath, Unsupported
from launchbench_worker.binding import Binding, Operation, Result
from launchbench_worker.catalogue import OWN_LAUNCH, SYNCHRONIZE, Case
from launchbench_worker.everyday import CallArguments
from launchbench_worker.native_path import NativePath
from launchbench_worker.plugins import Suite
from launchbench_worker.protocol import DRIVER, NATIVE_LOOP, Failed

NO_RUNTIME = "it needs the CUDA runtime, which does not start on the null driver"
_ANY_BATCH_CASE = "launch.launch_empty_kernel"
NO_GPU = "it needs a GPU"


def require_installed(kind: type[Binding]) -> None:
    with suppress(ModuleNotFoundError):
        if importlib.util.find_spec(kind.module) is not None:
            return
    raise Unsupported(f"{kind.distribution or kind.module} is not installed")


def add_native_path(path: NativePath, baseline: Baseline, null_driver: bool) -> Collection[str]:
    if null_driver and (path.needs_runtime or path.needs_gpu):
        raise Unsupported(NO_RUNTIME if path.needs_runtime else NO_GPU)
    return baseline.add_native_path(path)


def versions_of(kind: type[Binding]) -> dict[str, str]:
    """Return the path's own version, and those of the libraries that it was seen to use."""
    versions = {}
    if kind.distribution:
        try:
            versions[kind.distribution] = importlib.metadata.version(kind.distribution)
        except importlib.metadata.PackageNotFoundError:
            versions[kind.distribution] = str(getattr(sys.modules.get(kind.module), "__version__", "unknown"))
    for name in ("torch", "cupy", "numba"):
        if version := getattr(sys.modules.get(name), "__version__", None):
            versions[name] = str(version)
    return versions


class _WatchedBatch(list[Any]):
    """Notes whether a loop went through it, or asked how long it is."""

    used = False

    def __iter__(self) -> Iterator[Any]:
        yield from super().__iter__()
        self.used = True

    def __len__(self) -> int:
        self.used = True
        return super().__len__()


def _run_watched(operation: Operation, count: int) -> Any:
    batch = _WatchedBatch(timers.make_batch(operation, count))
    last = operation.loop(batch)
    if not batch.used:
        raise BaselineError("the loop returned without doing an operation for each entry of its batch")
    return last


class ActivePath:
    def __init__(self, path: str, suite: Suite, baseline: Baseline) -> None:
        self.path = path
        self.suite = suite
        self.baseline = baseline
        self.binding: Binding | None = None
        self.chooses_by_timing = True
        """Among a path's spellings. A count must not depend on a timing, and takes the first."""
        self._native_versions: dict[str, str] = {}
        self._native_cases: Collection[str] = ()
        if kind := suite.bindings.get(path):
            require_installed(kind)
            if kind.needs_runtime and baseline.is_null:
                raise Unsupported(NO_RUNTIME)
            self.binding = kind(baseline)
        else:
            native = suite.native_paths[path]
            self._native_cases = add_native_path(native, baseline, baseline.is_null)
            self._native_versions = baseline.versions_of(native)

    @property
    def versions(self) -> dict[str, str]:
        return (
            self.binding.versions() | versions_of(type(self.binding))
            if self.binding
            else self._native_versions
        )

    def get_ready(self, case: Case) -> bool:
        """Import or compile what the case needs, while other workers start too. Return whether it did."""
        if case.method == "nvrtc_compile_program":  # NVRTC's first compilation takes many times longer.
            with suppress(Exception), ExitStack() as cleanup:
                self.baseline.prepare(case.name, DRIVER, cleanup)
            return True
        if self.binding is None or (case.launch is None and case.arrays is None) or case.like:
            return False
        with suppress(Exception):  # It fails again when its turn comes, and is reported then.
            # A library's first call may import much, as torch's custom operators do.
            is_slow_at_first = self.binding.own_kernels or case.call is not None
            self.around(case, partial(self.operations, case) if is_slow_at_first else list)
        return case.arrays is not None or self.binding.own_kernels

    def around(self, case: Case, work: Callable[[], Result]) -> Result:
        if self.binding is None:
            if (case.baseline or case.name) not in self._native_cases:
                raise NotOnPath("the path does not have this case")
            return work()
        with on_shared_stream(self.binding.call_arrays if case.call else case.arrays, self.baseline):
            return self.binding.around(case, work)

    def for_each(self, names: Iterable[str], work: Callable[[Case], Result]) -> Iterator[Result | Failed]:
        for case in map(self.suite.cases.__getitem__, names):
            try:
                yield self.around(case, partial(work, case))
            except Unsupported as reason:
                yield Failed(reason.code, str(reason))

    def _make(self, case: Case, thread: int = 0) -> Operation:
        if not (method := getattr(self.binding, case.method, None)):
            raise Unsupported("the revision that is measured declares this case in another way")
        if case.launch:
            made = method(LaunchArguments(case, case.launch, self.baseline, self.baseline.stream_of(thread)))
        elif case.call:
            made = method(CallArguments(case.call, self.baseline))
        else:
            made = method()
        if not isinstance(made, Operation) and not callable(made):
            raise BaselineError(f"{case.method} must return a loop or an Operation, not {made!r}")
        operation = made if isinstance(made, Operation) else Operation(made)
        return operation.choose() if operation.choose and self.chooses_by_timing else operation

    def _verify(self, case: Case, operation: Operation) -> None:
        def run(count: int) -> int:
            last = _run_watched(operation, count)
            return 0 if last is None else operation.result(last)

        if case.name in self.suite.added or (case.call and operation.check):
            last = _run_watched(operation, 2)
            self.baseline.drain()
            if operation.check and not operation.check(last):
                raise BaselineError(
                    f"wrong effect: the case's own check failed on the result {repr(last)[:200]}"
                )
        else:
            own_kernel = self.binding is not None and self.binding.own_kernels
            self.baseline.verify(case.name, run, operation.pointers, own_kernel)

    def prepare_baselines(
        self, case: Case, operations: Sequence[Operation], cleanup: ExitStack
    ) -> dict[str, int]:
        """For a case with a launch of its own, return the driver's loops, by the names of their samples."""
        if case.baseline != OWN_LAUNCH:
            return {}

        def run(count: int) -> int:
            _run_watched(operations[0], count)
            return 0

        return {
            DRIVER: self.baseline.prepare_same_launch(run, cleanup),
            NATIVE_LOOP: self.baseline.prepare(_ANY_BATCH_CASE, None, cleanup),
        }

    def operations(self, case: Case) -> list[Operation]:
        """Set up a Python path's case, an operation for each thread, and check its effect."""
        first = self._make(case)
        with first.while_checked():
            self._verify(case, first)
        if case.synchronize:
            first = timers.then(first, case.repeat, self._make(self.suite.cases[SYNCHRONIZE]))
        return [first, *(self._make(case, thread) for thread in range(1, case.threads))]

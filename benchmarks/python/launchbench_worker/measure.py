"""Measuring the cases of one path."""

import importlib.metadata
import importlib.util
import random
import sys
from contextlib import ExitStack
from functools import partial

from launchbench_worker import paths, sampler
from launchbench_worker.baseline import Baseline, Timer
from launchbench_worker.binding import Binding, LaunchArguments, Operation, Unsupported
from launchbench_worker.catalogue import Case
from launchbench_worker.protocol import CONTROL, DRIVER, NATIVE_LOOP, PACKED, PYTHON_LOOP, Measured, Sampling


def _is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def _version(distribution: str) -> str:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return "unknown"


class Measurer:
    """One path, set up in this process."""

    def __init__(self, path: str, baseline: Baseline) -> None:
        self.path = path
        self.baseline = baseline
        self.versions: dict[str, str] = {}
        self._binding: Binding | None = None
        # A binding that releases by dropping can report a failure only in this way.
        self._unraisable: list[BaseException | None] = []
        sys.unraisablehook = lambda report: self._unraisable.append(report.exc_value)

        if kind := paths.find_all().get(path):
            if not _is_installed(kind.module):
                raise Unsupported(f"{kind.distribution or kind.module} is not installed")
            self._binding = kind(baseline)
            if kind.distribution:
                self.versions[kind.distribution] = _version(kind.distribution)
        elif path != DRIVER:
            baseline.add_native_path(path)

    def operation(self, case: Case) -> Operation:
        """Set up a Python path's case, and check its effect."""
        method = getattr(self._binding, case.method)
        made = method(LaunchArguments(case, case.launch, self.baseline)) if case.launch else method()
        operation = made if isinstance(made, Operation) else Operation(made)
        self.baseline.verify(
            case.name,
            lambda count: operation.loop(sampler.make_batch(operation, count)) or 0,
            operation.pointers,
        )
        return operation

    def _is_precise(self, case: Case, samples: sampler.Samples) -> bool:
        times = samples[CONTROL if self.path == DRIVER else self.path]
        return all(
            sampler.is_precise(times, samples[name], case.batch) for name in {DRIVER, PACKED} & set(samples)
        )

    def measure(self, case: Case, sampling: Sampling, shuffler: random.Random) -> Measured:
        native: dict[str, str | None] = {NATIVE_LOOP: None, DRIVER: DRIVER}
        if PACKED in case.native_paths:
            native[PACKED] = PACKED
        if self.path == DRIVER:
            native[CONTROL] = DRIVER
        elif self._binding is None:
            native[self.path] = self.path

        has_pointers = case.launch and case.launch.are_pointers and case.launch.count
        argument = (self._binding or Binding).argument if has_pointers else None
        with ExitStack() as cleanup:
            timers: dict[str, Timer] = {
                name: self.baseline.timer(case.name, path, case.batch, cleanup)
                for name, path in native.items()
            }
            if self._binding is not None:
                operation = self.operation(case)
                argument = operation.argument or argument
                for name, timed in ((self.path, operation), (PYTHON_LOOP, Operation(sampler.empty_loop))):
                    timers[name] = sampler.python_timer(timed, case.batch, self.baseline.drain)
            samples = sampler.sample(timers, sampling, shuffler, partial(self._is_precise, case))
        if self._unraisable:
            raise RuntimeError(f"a destructor failed: {self._unraisable[0]}")

        return Measured(case.name, case.batch, samples, argument)

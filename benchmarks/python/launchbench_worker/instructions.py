"""Counting the instructions of an operation, in a worker that runs under callgrind.

callgrind writes a numbered file of the counts so far whenever MARK is entered.
"""

import itertools
import os
import re
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from launchbench_worker import sampler, timers
from launchbench_worker.baseline import Unsupported
from launchbench_worker.binding import Operation
from launchbench_worker.catalogue import Case
from launchbench_worker.measure import argument_of, native_paths
from launchbench_worker.protocol import PYTHON_LOOP, Failed, Measured, Profile
from launchbench_worker.subject import Subject

MARK = "lb_marked"
DUMP = "callgrind.%p"
_OPERATIONS = 16
_TRIALS = 3

Runs = Callable[[int], Callable[[], object]]
"""Gives the function that does an operation so many times."""


def _python_runs(operation: Operation) -> Runs:
    return lambda count: partial(operation.loop, timers.make_batch(operation, count))


class Profiler:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._dumps = itertools.count(1)
        self._stem = subject.baseline.scratch_dir / DUMP.replace("%p", str(os.getpid()))

    def _instructions(self, run: Callable[[], object]) -> int:
        mark = self._subject.baseline.mark
        mark()
        run()
        mark()
        before, during = (Path(f"{self._stem}.{next(self._dumps)}") for _ in range(2))
        total = re.search(rb"^totals: (\d+)", during.read_bytes(), re.MULTILINE)
        if total is None:
            raise RuntimeError("callgrind wrote no total")
        before.unlink()
        during.unlink()
        self._subject.baseline.drain()
        return int(total[1])

    def _of_operations(self, runs: Runs, count: int) -> int:
        """N operations against 2N, so that the marks and what a loop does only once drop out."""
        few, many = runs(count), runs(2 * count)
        # Until the interpreter has specialized the loop, which takes some calls of it.
        for _ in range(8):
            runs(2)()
        many()
        self._subject.baseline.drain()
        return statistics.median_low(
            self._instructions(many) - self._instructions(few) for _ in range(_TRIALS)
        )

    def profile(self, case: Case) -> Measured:
        subject, baseline = self._subject, self._subject.baseline
        count, operations = min(_OPERATIONS, case.batch + case.batch % 2), []
        with ExitStack() as cleanup, sampler.no_collection():
            all_runs: dict[str, Runs] = {}
            for name, path in native_paths(subject, case).items():
                run = baseline.runner(baseline.prepare(case.baseline or case.name, path, cleanup))
                all_runs[name] = partial(partial, run)
            if subject.binding is not None:
                operations = subject.operations(case)
                all_runs[subject.path] = _python_runs(operations[0])
                all_runs[PYTHON_LOOP] = _python_runs(Operation(timers.empty_loop))
            counts = {name: [self._of_operations(runs, count)] for name, runs in all_runs.items()}
        return Measured(case.name, count, counts, argument_of(subject, case, operations), None, {})

    def profile_all(self, command: Profile) -> Iterator[Measured | Failed]:
        for name in command.cases:
            try:
                case = self._subject.suite.cases[name]
                yield self._subject.around(case, partial(self.profile, case))
            except Unsupported as reason:
                yield Failed("skipped", str(reason))

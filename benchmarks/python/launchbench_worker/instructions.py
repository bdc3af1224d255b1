"""Counting the instructions of an operation, in a worker that runs under callgrind.

callgrind writes a numbered file of the counts so far whenever MARK is entered.
"""

import itertools
import os
import statistics
import subprocess
from collections.abc import Callable, Iterator, Sequence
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
PIPES = "vgdb"
_OPERATIONS = 64
_LONG_OPERATIONS = 8
"""Of launches with many arguments, and of large graphs."""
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

    def _instrument(self) -> None:
        """Only now, since starting under callgrind's instrumentation takes several times as long."""
        pipes = self._subject.baseline.scratch_dir / PIPES
        command = ["vgdb", f"--pid={os.getpid()}", f"--vgdb-prefix={pipes}", "--max-invoke-ms=0"]
        with subprocess.Popen([*command, "instrumentation", "on"]) as asking:
            # valgrind looks for commands only while the program runs.
            while asking.poll() is None:
                pass
        if asking.returncode:
            raise RuntimeError("valgrind's vgdb could not start callgrind's counting")

    def _instructions(self, runs: Sequence[Callable[[], object]]) -> list[int]:
        mark = self._subject.baseline.mark
        mark()
        for run in runs:
            run()
            mark()
        totals = []
        for number in itertools.islice(self._dumps, len(runs) + 1):
            dump = Path(f"{self._stem}.{number}")
            totals.append(int(dump.read_bytes().rpartition(b"totals:")[2]))
            dump.unlink()
        return totals[1:]

    def _of_operations(self, runs: Runs, count: int) -> int:
        """N operations against 2N, so that the marks and what a loop does only once drop out."""
        few, many, two = runs(count), runs(2 * count), runs(2)
        # Until the interpreter has specialized the loop, which takes some calls of it.
        for run in (*[two] * 8, many):
            run()
        self._subject.baseline.drain()
        totals = self._instructions([few, many] * _TRIALS)
        self._subject.baseline.drain()
        return statistics.median_low(b - a for a, b in zip(totals[::2], totals[1::2], strict=True))

    def profile(self, case: Case) -> Measured:
        subject, baseline = self._subject, self._subject.baseline
        is_long = max(case.nodes, case.launch.count if case.launch else 0) > 16
        count, operations = min(_LONG_OPERATIONS if is_long else _OPERATIONS, case.batch + case.batch % 2), []
        with ExitStack() as cleanup, sampler.no_collection():
            all_runs: dict[str, Runs] = {}
            for name, path in native_paths(subject, case).items():
                prepared = baseline.prepare(case.baseline or case.name, path, cleanup)
                all_runs[name] = partial(baseline.runner, prepared)
            if subject.binding is not None:
                operations = subject.operations(case)
                all_runs[subject.path] = _python_runs(operations[0])
                all_runs[PYTHON_LOOP] = _python_runs(Operation(timers.empty_loop))
            counts = {name: [self._of_operations(runs, count)] for name, runs in all_runs.items()}
        note = operations[0].note if operations else None
        return Measured(case.name, count, counts, argument_of(subject, case, operations), None, {}, note)

    def profile_all(self, command: Profile) -> Iterator[Measured | Failed]:
        self._instrument()
        for name in command.cases:
            try:
                case = self._subject.suite.cases[name]
                yield self._subject.around(case, partial(self.profile, case))
            except Unsupported as reason:
                yield Failed("skipped", str(reason))

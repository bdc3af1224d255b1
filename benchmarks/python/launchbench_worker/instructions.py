"""Counting the instructions of an operation, in a worker that runs under callgrind.

callgrind writes a numbered file of the counts so far whenever MARK is entered.
"""

import itertools
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from launchbench_worker import callgrind, sampler, timers
from launchbench_worker.active_path import ActivePath
from launchbench_worker.binding import Operation
from launchbench_worker.catalogue import Case
from launchbench_worker.differences import of_note
from launchbench_worker.measure import argument_of, native_paths
from launchbench_worker.protocol import PYTHON_LOOP, BreakDown, Dumped, Failed, Measured, Profile

MARK = "lb_marked"
DUMP = "callgrind.%p"
PIPES = "vgdb"
_SETTLING_SECONDS = 0.02
_OPERATIONS = 64
_LONG_OPERATIONS = 8
"""Of launches with many arguments, and of large graphs."""

Runs = Callable[[Sequence[int]], None]
"""Does an operation so many times for each count, with a mark before and after each."""


def _operations_of(case: Case) -> int:
    is_long = max(case.nodes, case.launch.count if case.launch else 0) > 16
    return min(_LONG_OPERATIONS if is_long else _OPERATIONS, case.batch + case.batch % 2)


def _run_marked(operation: Operation, mark: Callable[[], object], counts: Sequence[int]) -> None:
    batches, loop = [timers.make_batch(operation, count) for count in counts], operation.loop
    # Until the interpreter has specialized the loop, which takes some calls of it.
    for _ in range(8):
        loop(batches[0][:2])
    mark()
    for batch in batches:
        loop(batch)
        mark()


class Profiler:
    def __init__(self, active: ActivePath) -> None:
        self._active = active
        self._dumps = itertools.count(1)
        self._stem = active.baseline.scratch_dir / DUMP.replace("%p", str(os.getpid()))

    def _instrument(self) -> None:
        """Only now, since starting under callgrind's instrumentation takes several times as long."""
        pipes = self._active.baseline.scratch_dir / PIPES
        command = ["vgdb", f"--pid={os.getpid()}", f"--vgdb-prefix={pipes}", "--max-invoke-ms=0"]
        with subprocess.Popen([*command, "instrumentation", "on"]) as asking:
            # valgrind looks for commands only while the program runs.
            while asking.poll() is None:
                pass
        if asking.returncode:
            raise RuntimeError("valgrind's vgdb could not start callgrind's counting")

    def _dumps_of(self, runs: Runs, count: int) -> list[Path]:
        """N operations and 2N, between which the marks and what a loop does only once drop out."""
        counts = [2 * count, count, count, 2 * count]
        runs(counts)
        self._active.baseline.drain()
        dumps = [Path(f"{self._stem}.{number}") for number in itertools.islice(self._dumps, len(counts) + 1)]
        for dump in dumps[:-2]:
            dump.unlink()
        return dumps[-2:]

    def _of_operations(self, runs: Runs, count: int) -> int:
        dumps = self._dumps_of(runs, count)
        few, many = (callgrind.instructions(dump.read_bytes()) for dump in dumps)
        for dump in dumps:
            dump.unlink()
        return many - few

    def profile(self, case: Case) -> Measured:
        active, baseline = self._active, self._active.baseline
        count, operations = _operations_of(case), []
        with ExitStack() as cleanup, sampler.no_collection():
            all_runs: dict[str, Runs] = {}
            for name, path in native_paths(active, case).items():
                prepared = baseline.prepare(case.baseline or case.name, path, cleanup)
                all_runs[name] = partial(baseline.run_marked, prepared)
            if active.binding is not None:
                operations = active.operations(case)
                for name, prepared in active.prepare_baselines(case, operations, cleanup).items():
                    all_runs[name] = partial(baseline.run_marked, prepared)
                all_runs[active.path] = partial(_run_marked, operations[0], baseline.mark)
                all_runs[PYTHON_LOOP] = partial(_run_marked, Operation(timers.empty_loop), baseline.mark)
            # Threads that checking the effect has woken must be done, as callgrind counts them too.
            time.sleep(_SETTLING_SECONDS)
            counts = {name: [self._of_operations(runs, count)] for name, runs in all_runs.items()}
        differences = of_note(operations[0].note) if operations else []
        return Measured(
            case.name, count, counts, argument_of(active, case, operations), None, {}, differences
        )

    def break_down(self, case: Case) -> Dumped:
        active, baseline, count = self._active, self._active.baseline, _operations_of(case)
        with ExitStack() as cleanup, sampler.no_collection():
            runs: Runs
            if active.binding is None:
                runs = partial(
                    baseline.run_marked, baseline.prepare(case.baseline or case.name, active.path, cleanup)
                )
            else:
                runs = partial(_run_marked, active.operations(case)[0], baseline.mark)
            time.sleep(_SETTLING_SECONDS)
            few, many = self._dumps_of(runs, count)
        return Dumped(case.name, str(few), str(many), count)

    def profile_all(self, command: Profile | BreakDown) -> Iterator[Measured | Dumped | Failed]:
        self._active.chooses_by_timing = False
        self._instrument()
        work = self.profile if isinstance(command, Profile) else self.break_down
        return self._active.for_each(command.cases, work)

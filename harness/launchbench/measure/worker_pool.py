"""Workers in waves. Those of a wave start side by side, and then measure one at a time.

Importing a binding and starting CUDA takes longer than measuring it, and needs no quiet machine.
"""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from launchbench.core.runs import Samples
from launchbench.measure import worker
from launchbench.measure.build import INSTALLED, Build
from launchbench.measure.machine import cpu, gpu
from launchbench.measure.probe import Probe
from launchbench.measure.worker import Worker
from launchbench_worker.differences import Difference
from launchbench_worker.protocol import (
    BreakDown,
    BrokenDown,
    Count,
    Counted,
    Dumped,
    Failed,
    Job,
    Measure,
    Measured,
    Profile,
    Ready,
    ReasonCode,
)

_MOST_TIME_OUTS = 3
_MOST_WORKERS = 80
_BYTES_A_WORKER = 1 << 30
"""Of the host's memory and of the GPU's. A context takes about half as much."""
# No case does arithmetic on the host, and these pools' threads would spin while the others start.
# The last is a pool of compiling processes, which could not be paused.
_NO_POOLS = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "TORCHINDUCTOR_COMPILE_THREADS"), "1")

Key = tuple[str, str]
"""A case and a worker's path."""


@dataclass
class Measurements:
    samples: list[Samples] = field(default_factory=list)
    failures: dict[Key, Failed] = field(default_factory=dict)
    """A case that fails once is not tried again on that path."""
    arguments: dict[Key, str | None] = field(default_factory=dict)
    statements: dict[Key, str | None] = field(default_factory=dict)
    calls: dict[Key, dict[str, float] | Failed] = field(default_factory=dict)
    declared: dict[Key, list[Difference]] = field(default_factory=dict)
    """How a row differs from the baseline in ways that counting its calls does not show."""
    packages: dict[str, str] = field(default_factory=dict)
    functions: dict[Key, BrokenDown] = field(default_factory=dict)
    dumps: dict[Key, Dumped] = field(default_factory=dict)


@dataclass(frozen=True)
class Task:
    """What one fresh process is to do."""

    path: str
    cases: Sequence[str]
    layout: int = 0
    """Which of the build's link orders it loads."""


Order = Callable[[Task], Measure | Profile | BreakDown]


def room_for_workers(found: Probe) -> int:
    """How many may be alive at once, going by cores, memory and the GPU's compute mode."""
    limits = [_MOST_WORKERS, 5 * len(os.sched_getaffinity(0)), cpu.available_memory() // _BYTES_A_WORKER]
    if not found.null_driver:
        state = gpu.read_state(found.facts["pci_bus_id"])
        limits.append((state.free_bytes or 0) // _BYTES_A_WORKER if state.shared else 1)
    return max(min(limits), 1)


@dataclass
class WorkerPool:
    scratch: Path
    plugins: list[str]
    null_driver: bool
    timeout: float
    size: int
    launcher: Sequence[str] = ()
    """The program that each worker runs under."""
    build: Build = INSTALLED
    found: Measurements = field(default_factory=Measurements)
    waited: float = 0
    """Seconds spent on starting and ending workers."""
    _time_outs: Counter[str] = field(default_factory=Counter)

    def pending(self, task: Task) -> list[str]:
        return [case for case in task.cases if (case, task.path) not in self.found.failures]

    def work(self, tasks: Iterable[Task], order: Order | None) -> None:
        """Measure each task as `order` says, if given, and count the driver calls that are not yet known."""
        queue = deque(tasks)
        while queue := deque(task for task in queue if self.pending(task)):
            with ExitStack() as stack:
                begun = time.monotonic()
                ready = self._start([queue.popleft() for _ in range(min(self.size, len(queue)))], stack)
                self.waited += time.monotonic() - begun
                if order:
                    ready = self._measure(ready, order, queue)
                self._count(ready, None if order else queue)
                begun = time.monotonic()
            self.waited += time.monotonic() - begun

    def job(self, task: Task) -> Job:
        return replace(
            self.build.job(self.scratch, task.layout),
            path=task.path,
            cases=self.pending(task),
            plugins=self.plugins,
            null_driver=self.null_driver,
        )

    def launch(self, task: Task, stack: ExitStack, variables: Mapping[str, str] | None = None) -> Worker:
        """Start a worker that lives as long as `stack`, without waiting for it."""
        return stack.enter_context(
            worker.start(
                self.job(task),
                timeout=self.timeout,
                python=self.build.python_for(task.path),
                launcher=self.launcher,
                variables={**_NO_POOLS, **(variables or {})},
            )
        )

    def greet(self, task: Task, process: Worker) -> bool:
        """Wait until a worker has started, and pause it. Return whether it is ready."""
        match event := process.next_event():
            case Ready(versions):
                self.found.packages.update(versions)
            case Failed():
                self.found.failures |= {(case, task.path): event for case in self.pending(task)}
        process.pause()
        return isinstance(event, Ready)

    def visit(self, task: Task, process: Worker, command: Measure) -> list[str] | None:
        """Let a paused worker measure the first of a task's cases. If it fails, return the task's others."""
        with cpu.keep_off(command.cores[0]):
            process.send(command)
            later = task.cases[len(command.cases) :]
            left = self._take_measurements(task.path, command.cases, process, later)
        process.pause()
        return left

    def _start(self, tasks: Sequence[Task], stack: ExitStack) -> list[tuple[Task, Worker]]:
        wave = [(task, self.launch(task, stack)) for task in tasks]
        # All before any is waited for, since each takes a while to give up its context.
        for _, process in wave:
            stack.callback(process.kill)
        return [(task, process) for task, process in wave if self.greet(task, process)]

    def _measure(
        self, wave: Sequence[tuple[Task, Worker]], order: Order, queue: deque[Task]
    ) -> list[tuple[Task, Worker]]:
        """Return the workers that are still sound. What a failed one left undone goes back in the queue."""
        outcomes, side_by_side = [], []
        for task, process in wave:
            command = order(Task(task.path, self.pending(task)))
            if not isinstance(command, Measure):
                process.send(command)
                side_by_side.append((task, process, command.cases))
            else:
                outcomes.append((task, process, self.visit(Task(task.path, command.cases), process, command)))
        for task, process, cases in side_by_side:
            outcomes.append((task, process, self._take_measurements(task.path, cases, process)))
        queue.extendleft(Task(task.path, left) for task, _, left in outcomes if left)
        return [(task, process) for task, process, left in outcomes if left is None]

    def _take_measurements(
        self, path: str, cases: list[str], process: Worker, later: Sequence[str] = ()
    ) -> list[str] | None:
        for done, case in enumerate(cases, 1):
            match event := process.next_event():
                case Measured():
                    self.found.samples.append(
                        Samples(case, path, event.batch, event.samples, event.own_batch, event.histograms)
                    )
                    self.found.arguments[case, path] = event.argument
                    self.found.statements[case, path] = event.statement
                    self.found.declared[case, path] = event.differences
                case Dumped():
                    self.found.dumps[case, path] = event
                case BrokenDown():
                    self.found.functions[case, path] = event
                case Failed():
                    self.found.failures[case, path] = event
                    if event.code == ReasonCode.TIMED_OUT:
                        self._note_time_out(path, [*cases[done:], *later])
                    if event.status == "error":
                        return [*cases[done:], *later]
        return None

    def _note_time_out(self, path: str, cases_left: Sequence[str]) -> None:
        """Give up a path that keeps hanging, which would otherwise cost a time-out for each case."""
        self._time_outs[path] += 1
        if self._time_outs[path] == _MOST_TIME_OUTS:
            reason = f"not tried, after {_MOST_TIME_OUTS} time-outs of this path"
            self.found.failures |= {(case, path): Failed(ReasonCode.FAILED, reason) for case in cases_left}

    def _count(self, wave: Sequence[tuple[Task, Worker]], queue: deque[Task] | None) -> None:
        """Side by side again. A count that fails spoils no measurement."""
        asked: dict[str, tuple[list[str], Worker]] = {}
        for task, process in wave:
            cases = [case for case in self.pending(task) if (case, task.path) not in self.found.calls]
            if cases and task.path not in asked:
                process.send(Count(cases))
                asked[task.path] = cases, process
            else:
                process.kill()
        for path, (cases, process) in asked.items():
            for done, case in enumerate(cases, 1):
                event = process.next_event()
                if isinstance(event, Counted):
                    self.found.calls[case, path] = event.calls
                    self.found.declared.setdefault((case, path), event.differences)
                elif isinstance(event, Failed):
                    self.found.calls[case, path] = event
                if isinstance(event, Failed) and event.status == "error":
                    if queue is not None:
                        queue.append(Task(path, cases[done:]))
                    break

"""The startup cases: fresh processes, one at a time, each timing its own way to a first launch."""

import random
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from typing import Literal

from launchbench.core.runs import Samples
from launchbench.measure import worker
from launchbench.measure.scheduler import LEAST_PROCESSES
from launchbench.measure.selection import Selection
from launchbench.measure.worker_pool import Task, WorkerPool
from launchbench.support.progress import Notify, Progress
from launchbench_worker.catalogue import Case
from launchbench_worker.differences import Difference, Kind
from launchbench_worker.protocol import CONTROL, DRIVER, NATIVE_LOOP, Failed, ReasonCode, Started

_Mode = Literal["cold", "cached"]
_MODES: tuple[_Mode, ...] = ("cold", "cached")

Steps = Mapping[str, int]


@dataclass(frozen=True)
class _Start:
    cold: Steps
    cached: Steps

    def steps_of(self, case: Case) -> Steps:
        return self.cached if case.cached else self.cold


_ORDER = ("cu_init", "context", "library_discovery", "compile", "first_launch")


def folded_into(step: str, own: Steps) -> list[str]:
    """Return the steps just before `step` that the path does not set apart from it."""
    folded: list[str] = []
    for earlier in _ORDER[: _ORDER.index(step)] if step in _ORDER else ():
        folded = [] if earlier in own else [*folded, earlier]
    return folded


def _times(case: Case, path: str, starts: Mapping[str, _Start]) -> tuple[dict[str, list[int]], list[str]]:
    """Return the path's time beside the driver's for the same steps, and the other steps among them."""
    step, own = case.step, starts[path].steps_of(case)
    driver = starts[DRIVER].steps_of(case)
    folded = [name for name in folded_into(step, own) if name in driver]

    def time(steps: Steps, *more: str) -> list[int]:
        return [sum(steps.values()) if step == "total" else sum(steps[name] for name in (step, *more))]

    times = {path: time(own), NATIVE_LOOP: [0]}
    if step != "import":
        times[DRIVER] = time(driver, *folded)
    if path == DRIVER:
        times[CONTROL] = time(starts[CONTROL].steps_of(case))
    return times, folded


@dataclass
class Starter:
    pool: WorkerPool
    selection: Selection
    architecture: str
    layout: int = 0

    def _launch(self, path: str, folder: str, mode: _Mode) -> AbstractContextManager[worker.Worker]:
        kind = self.selection.suite.bindings.get(path)
        variable = self.selection.suite.paths[path].cache_variable
        job = self.pool.job(Task(path, [], self.layout))
        return worker.start(
            replace(job, scratch_dir=folder, startup=mode, architecture=self.architecture),
            timeout=self.pool.timeout,
            python=self.pool.build.python_for(path),
            imports=kind.imports if kind else (),
            # The driver keeps what NVRTC compiles, too.
            variables={name: f"{folder}/{name}" for name in ("CUDA_CACHE_PATH", variable) if name},
        )

    def _warm_up(self, plan: Mapping[str, list[str]]) -> None:
        """Start each Python path once and untimed, so that none is timed compiling its modules."""
        pool, timed = self.pool, {(each.case, each.path) for each in self.pool.found.samples}
        new = [
            path
            for path, cases in plan.items()
            if path in self.selection.suite.bindings and (cases[0], path) not in timed
        ]
        for first in range(0, len(new), pool.size):
            with ExitStack() as stack:
                wave = [
                    stack.enter_context(self._launch(path, tempfile.mkdtemp(dir=pool.scratch), "cold"))
                    for path in new[first : first + pool.size]
                ]
                for process in wave:
                    process.next_event()

    def _start(self, path: str, cases: list[str]) -> _Start | Failed:
        found: list[Steps] = []
        with tempfile.TemporaryDirectory(dir=self.pool.scratch) as folder:
            twice = any(self.selection.suite.cases[name].cached for name in cases)
            for mode in _MODES if twice else _MODES[:1]:
                with self._launch(path, folder, mode) as process:
                    event = process.next_event()
                if isinstance(event, Failed):
                    return event
                assert isinstance(event, Started)
                self.pool.found.packages.update(event.versions)
                found.append(event.steps)
        return _Start(found[0], found[-1])

    def _record(
        self, plan: Mapping[str, list[str]], starts: Mapping[str, _Start | Failed]
    ) -> Iterator[Samples]:
        found = self.pool.found
        sound = {path: start for path, start in starts.items() if isinstance(start, _Start)}
        for path, cases in plan.items():
            failure = next(
                (s for s in (starts[path], starts[DRIVER], starts[CONTROL]) if isinstance(s, Failed)), None
            )
            for case in cases:
                if failure:
                    found.failures[case, path] = failure
                    continue
                try:
                    times, folded = _times(self.selection.suite.cases[case], path, sound)
                except KeyError as step:
                    found.failures[case, path] = Failed(
                        ReasonCode.FAILED, f"its startup did not report the step {step}"
                    )
                    continue
                if folded:
                    included = Difference(Kind.INCLUDED_STEPS, f"includes {' and '.join(folded)}")
                    found.declared[case, path] = [included]
                yield Samples(case, path, 1, times)

    def measure(self, processes: int | None, seed: int, notify: Notify) -> None:
        shuffler, whole = random.Random(seed), self.selection.plan(startup=True)
        rounds = processes or LEAST_PROCESSES
        for done in range(rounds):
            plan = {
                path: left for path, cases in whole.items() if (left := self.pool.pending(Task(path, cases)))
            }
            if not plan:
                return
            self._warm_up(plan)
            all_cases = [case for cases in plan.values() for case in cases]
            jobs = {**plan, DRIVER: all_cases, CONTROL: all_cases}
            starts = {}
            for name in shuffler.sample(list(jobs), len(jobs)):
                notify(Progress(f"start {done + 1}", name, done / rounds))
                starts[name] = self._start(DRIVER if name == CONTROL else name, jobs[name])
            self.pool.found.samples += self._record(plan, starts)

"""Measuring a selection: a fresh process for each path, again and again."""

import random
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from launchbench import suite, worker
from launchbench.model import Samples, Settings
from launchbench.suite import Selection
from launchbench_worker.protocol import DRIVER, PACKED, Failed, Job, Measured, Ready, Sampling

FULL = Sampling(least_rounds=40, most_rounds=400, seconds=0.5)
QUICK = Sampling(least_rounds=7, most_rounds=30, seconds=0.02)

Progress = Callable[[str, int, int], None]
"""Takes what is being measured, the steps done and the steps in all."""


@dataclass
class Measurements:
    samples: list[Samples] = field(default_factory=list)
    failures: dict[tuple[str, str], Failed] = field(default_factory=dict)
    """By case and worker. A case that fails once is not tried again on that path."""
    arguments: dict[tuple[str, str], str | None] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)


def worker_of(path: str) -> str:
    """Both driver paths come from the baseline's own process."""
    return DRIVER if path == PACKED else path


@dataclass
class Runner:
    settings: Settings
    scratch: Path
    null_driver: bool
    timeout: float
    progress: Progress

    def measure(self, selection: Selection) -> Measurements:
        plan = {
            path: [case.name for case in selection.cases if path in suite.paths_of(case)]
            for path in dict.fromkeys(map(worker_of, selection.paths))
        }
        found = Measurements()
        shuffler = random.Random(self.settings.seed)
        done, total = 0, self.settings.processes * len(plan)
        # Paths take turns, so that a slow spell of the machine widens every interval and biases none.
        for process in range(self.settings.processes):
            for path in shuffler.sample(list(plan), len(plan)):
                self.progress(f"process {process + 1} of {self.settings.processes}: {path}", done, total)
                cases = [case for case in plan[path] if (case, path) not in found.failures]
                remaining = deque(shuffler.sample(cases, len(cases)))
                while remaining:
                    self._run_worker(path, remaining, shuffler.getrandbits(32), found)
                done += 1
        return found

    def _run_worker(self, path: str, remaining: deque[str], seed: int, found: Measurements) -> None:
        """Take cases off `remaining` until it is empty or the worker fails."""
        sampling = QUICK if self.settings.quick else FULL
        job = Job(
            str(suite.NATIVE_DIR), str(self.scratch), path, list(remaining), sampling, self.settings.cpu, seed
        )
        ready = False
        with worker.start(job, null_driver=self.null_driver, timeout=self.timeout) as process:
            while remaining:
                match event := process.next_event():
                    case Ready():
                        ready = True
                        found.packages.update(event.facts)
                    case Measured():
                        found.samples.append(Samples(remaining.popleft(), path, event.batch, event.samples))
                        found.arguments[event.case, path] = event.argument
                    case Failed():
                        for _ in range(1 if ready else len(remaining)):
                            found.failures[remaining.popleft(), path] = event
                        if event.status == "error":
                            return

"""Measuring a selection: fresh processes for each path, until it is precise or time is up."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from launchbench import analysis, cpu
from launchbench.crew import Crew, Task
from launchbench.model import Settings
from launchbench_worker.protocol import Measure

LEAST_PROCESSES = 5
USUAL_PROCESSES = 10
"""The time is shared out for this many. More are run only with what is left over."""
MOST_PROCESSES = 30
_ROUNDS = {False: (5, 400), True: (3, 30)}
"""The least and the most in a process, by whether the run is quick."""

Progress = Callable[[str, float], None]
"""Takes what is being measured, and how much of the run is done, from 0 to 1."""


@dataclass(frozen=True)
class Budget:
    processes: int | None
    """None for as many as the precision needs and the time allows."""
    precision: float
    deadline: float
    """By time.monotonic."""


class Runner:
    def __init__(
        self, crew: Crew, plan: dict[str, list[str]], settings: Settings, budget: Budget, progress: Progress
    ) -> None:
        self._crew = crew
        self._tasks = [Task(path, cases) for path, cases in plan.items()]
        self._quick = settings.quick
        self._budget = budget
        self._progress = progress
        self._cores = cpu.in_order_of_use(settings.cpu)
        self._shuffler = random.Random(settings.seed)
        self._begun = time.monotonic()
        self._planned = budget.processes or (LEAST_PROCESSES if settings.quick else USUAL_PROCESSES)
        self._turns = dict.fromkeys(plan, 0)

    def _live(self) -> list[Task]:
        return [Task(task.path, cases) for task in self._tasks if (cases := self._crew.pending(task))]

    def _order(self, task: Task) -> Measure:
        """Give the task its share of the time that starting the workers still to come will leave."""
        live, done = self._live(), sum(self._turns.values())
        turns_left = {each.path: max(self._planned - self._turns[each.path], 0) for each in live}
        rows_left = sum(turns_left[each.path] * len(each.cases) for each in live)
        started = (done // self._crew.size + 1) * self._crew.size
        to_start = max(done + sum(turns_left.values()) - started, 0)
        spare = self._budget.deadline - time.monotonic() - self._crew.waited * to_start / started
        self._turns[task.path] += 1
        self._progress(
            f"process {min(self._turns[task.path], self._planned)}: {task.path}",
            done / (done + sum(turns_left.values()) + 1),
        )
        return Measure(
            self._shuffler.sample(list(task.cases), len(task.cases)),
            max(spare, 0) * len(task.cases) / max(rows_left, len(task.cases), 1),
            *_ROUNDS[self._quick],
            self._budget.precision,
            self._cores,
            self._shuffler.getrandbits(32),
        )

    def _more(self, done: int) -> int:
        """Return how many further processes each path is to get before the next look."""
        if not done:
            return self._budget.processes or LEAST_PROCESSES
        live = self._live()
        if not live or self._budget.processes or self._quick:
            return 0
        if analysis.is_tight(self._crew.found, self._budget.precision):
            return 0
        now = time.monotonic()
        # The planned ones shrink to fit. Further ones must fit as they are.
        each = (now - self._begun) / done * (0.5 if done < self._planned else 1)
        wanted = self._planned - done if done < self._planned else max(self._crew.size // len(live), 1)
        return min(wanted, int((self._budget.deadline - now) / each), MOST_PROCESSES - done)

    def measure(self) -> int:
        """Return the number of processes that each path got."""
        done = 0
        while (more := self._more(done)) > 0:
            done += more
            self._planned = max(self._planned, done)
            live = self._live()
            # Paths take turns, so that a slow spell of the machine widens every interval and biases none.
            turns = [task for _ in range(more) for task in self._shuffler.sample(live, len(live))]
            self._crew.work(turns, self._order)
        return done

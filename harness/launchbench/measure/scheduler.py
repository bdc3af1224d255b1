"""Measuring a selection: fresh processes for each path, until it is precise or time is up."""

import random
import time
from dataclasses import dataclass

from launchbench.core.runs import Settings
from launchbench.measure.machine import cpu
from launchbench.measure.summary import analysis
from launchbench.measure.worker_pool import Task, WorkerPool
from launchbench.support.progress import Notify, Progress
from launchbench_worker.catalogue import HEADLINE
from launchbench_worker.protocol import DRIVER, Measure

LEAST_PROCESSES = 5
USUAL_PROCESSES = 10
"""The time is shared out for this many. More are run only with what is left over."""
MOST_PROCESSES = 30
ROUNDS = {False: (5, 400), True: (3, 30)}
"""The least and the most in a process, by whether the run is quick."""
_LEAST_USED = 0.3
_DRIVERS_SHARES = 8
_HEADLINE_SHARE = {False: 1 / 10, True: 0.6}
"""The least of the budget that the ranked cases get, by whether the run is quick."""
_LONGEST_HEADLINE = 0.5
"""Seconds for one case in one process."""
_FIRST_LOOK = 3
_FAR = 0.2
"""Of the driver's time. A path that is surely so far from the driver has its place in a ranking."""


@dataclass(frozen=True)
class Goal:
    """When to stop."""

    processes: int | None
    """None for as many as the precision needs and the time allows."""
    precision: float
    deadline: float
    """By time.monotonic."""
    ranking_only: bool = False
    """Then the paths that are far from the driver get fewer processes, as each takes long to start."""


class Scheduler:
    def __init__(
        self, pool: WorkerPool, plan: dict[str, list[str]], settings: Settings, goal: Goal, notify: Notify
    ) -> None:
        self._pool = pool
        self._tasks = [Task(path, cases) for path, cases in plan.items()]
        self._quick = settings.quick
        self._headline_budget = (settings.max_time or 0) * _HEADLINE_SHARE[settings.quick]
        self._goal = goal
        self._notify = notify
        self._cores = cpu.in_order_of_use(settings.cpu)
        self._shuffler = random.Random(settings.seed)
        self._begun = time.monotonic()
        self._planned = goal.processes or (LEAST_PROCESSES if settings.quick else USUAL_PROCESSES)
        self._turns = dict.fromkeys(plan, 0)
        self._allowed = 0.0
        """The seconds that the cases so far could have taken."""

    def _live(self) -> list[Task]:
        return [Task(task.path, cases) for task in self._tasks if (cases := self._pool.pending(task))]

    def _seconds_a_case(self, rows_left: int, workers_left: int) -> float:
        """Share out the time that starting the workers still to come will leave."""
        now, pool = time.monotonic(), self._pool
        done = sum(self._turns.values())
        started = (done // pool.size + 1) * pool.size
        spare = self._goal.deadline - now - pool.waited * max(done + workers_left - started, 0) / started
        # Most cases are precise before their time is up, which leaves more for the others.
        used = (now - self._begun - pool.waited + 1) / (self._allowed + 1)
        return max(spare, 0) / max(rows_left, 1) / max(used, _LEAST_USED)

    def _headline_seconds(self, path: str) -> float:
        """The driver's own processes decide the resolution."""
        share = self._headline_budget / (
            self._planned * len(HEADLINE) * (len(self._live()) + _DRIVERS_SHARES)
        )
        return min(share * (_DRIVERS_SHARES if path == DRIVER else 1), _LONGEST_HEADLINE)

    def _order(self, task: Task) -> Measure:
        left = [(max(self._planned - self._turns[each.path], 0), each) for each in self._live()]
        workers_left, done = sum(turns for turns, _ in left), sum(self._turns.values())
        rows_left = max(sum(turns * len(each.cases) for turns, each in left), len(task.cases))
        seconds = self._seconds_a_case(rows_left, workers_left)
        self._allowed += seconds * len(task.cases)
        self._turns[task.path] += 1
        headline = self._headline_seconds(task.path)
        turn = min(self._turns[task.path], self._planned)
        self._notify(Progress(f"process {turn}", task.path, done / (done + workers_left + 1)))
        return Measure(
            self._shuffler.sample(list(task.cases), len(task.cases)),
            min(seconds, max(self._goal.deadline - time.monotonic(), 0) / max(len(task.cases), 1)),
            *ROUNDS[self._quick],
            self._goal.precision,
            self._cores,
            self._shuffler.getrandbits(32),
            headline if self._quick or headline > seconds else 0,
        )

    def _more(self, done: int) -> int:
        """Return how many further processes each path is to get before the next look."""
        if self._goal.ranking_only and not self._goal.processes:
            return LEAST_PROCESSES - done if done else _FIRST_LOOK
        if not done:
            return self._goal.processes or LEAST_PROCESSES
        live = self._live()
        if not live or self._goal.processes or self._quick:
            return 0
        # Each look favours the intervals that came out too narrow, so the looks are few, and none is early.
        if done % USUAL_PROCESSES == 0 and analysis.is_tight(self._pool.found, self._goal.precision):
            return 0
        now = time.monotonic()
        # The planned ones shrink to fit. Further ones must fit as they are.
        each = (now - self._begun) / done * (0.75 if done < self._planned else 1)
        to_next_look = USUAL_PROCESSES - done % USUAL_PROCESSES
        return min(to_next_look, int((self._goal.deadline - now) / each), MOST_PROCESSES - done)

    def measure(self) -> int:
        """Return the number of processes that a path got, unless it stopped early."""
        done = 0
        while (more := self._more(done)) > 0:
            done += more
            self._planned = max(self._planned, done)
            live = self._live()
            # Paths take turns, so that a slow spell of the machine widens every interval and biases none.
            turns = [task for _ in range(more) for task in self._shuffler.sample(live, len(live))]
            self._pool.work(turns, self._order)
            if self._goal.ranking_only:
                far = analysis.far_from_driver(self._pool.found, _FAR)
                self._tasks = [task for task in self._tasks if task.path not in far]
        return done

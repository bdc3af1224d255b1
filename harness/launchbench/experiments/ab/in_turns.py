"""Builds as sides. Their workers are alive together, and take turns case by case.

A machine's speed drifts within seconds. So two times that are compared lie a fraction of a second apart.
"""

import random
import time
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from launchbench.core import run_text
from launchbench.core.runs import Run, Samples, Timing
from launchbench.core.settings.config import Config
from launchbench.experiments.ab import fairness, stopping_rule
from launchbench.experiments.ab.experiment import AbResult, Timings, balanced_orders, without_driver
from launchbench.measure import scheduler, session, startup
from launchbench.measure.build import Build
from launchbench.measure.machine import cpu, environment
from launchbench.measure.probe import Probe
from launchbench.measure.summary import analysis
from launchbench.measure.worker import Worker
from launchbench.measure.worker_pool import Key, Task, WorkerPool
from launchbench.support.progress import Message, Notify, Progress, ignore
from launchbench_worker.protocol import DRIVER, REPLAY, Measure

_LONGEST_VISIT = 0.4
_SAMPLING_SHARE = 0.6
"""Of the time. The rest goes on starting workers."""
_MOST_PADDING = 4096
_PRECISION = 0.01
"""At a run's precision, each process would measure a launch only to about three times the threshold."""


@dataclass(frozen=True)
class _Turn:
    round: int
    path: str
    cases: list[str]
    sides: list[int]
    """In their order."""


def _timing(samples: Samples) -> Timing:
    baseline = REPLAY if REPLAY in samples.times and samples.path != REPLAY else DRIVER
    (driver,) = analysis.levels([samples], baseline)
    if samples.path == DRIVER:
        return Timing(driver)
    return Timing(analysis.differences([samples], samples.path, baseline)[0], driver)


class BuildExperiment:
    def __init__(self, teams: Sequence[tuple[Probe, WorkerPool]], request: session.Request) -> None:
        self._pools = [pool for _, pool in teams]
        self._architecture = teams[0][0].facts["architecture"]
        self._request = request = request if request.quick else replace(request, precision=_PRECISION)
        self._selection = without_driver(request.selection)
        self._date, self._begun = datetime.now(UTC), time.monotonic()
        first = environment.survey(teams[0][0], request.core, request.machine, build=self._pools[0].build)
        self._settings = session.settings_of(request, first.core)
        self._shuffler = random.Random(self._settings.seed)
        self._cores = cpu.in_order_of_use(first.core)
        self.environments = [first.environment] + [
            environment.survey(found, first.core, request.machine, build=pool.build).environment
            for found, pool in teams[1:]
        ]
        self.names = [pool.build.name for pool in self._pools]
        layouts = [pool.build.layout_count for pool in self._pools if pool.build.layout_count > 1]
        self.layouts = min(layouts, default=None)
        self.warnings: list[str] = []
        self.timings: list[Timings] = [{} for _ in teams]

    def _note(self, side: int, round_number: int, known: int) -> None:
        for samples in self._pools[side].found.samples[known:]:
            self.timings[side].setdefault((samples.case, samples.path), {})[round_number] = _timing(samples)

    def _start(self, wave: Sequence[_Turn], stack: ExitStack) -> list[dict[int, Worker]]:
        started = []
        for number, turn in enumerate(wave):
            for side in turn.sides:
                if self._pools[side].pending(task := Task(turn.path, turn.cases, turn.round)):
                    # The lengths of a side's paths would otherwise place its heap alike in every process.
                    padding = {"LAUNCHBENCH_PADDING": "x" * self._shuffler.randrange(_MOST_PADDING)}
                    started.append((number, side, task, self._pools[side].launch(task, stack, padding)))
        for *_, process in started:
            stack.callback(process.kill)
        ready: list[dict[int, Worker]] = [{} for _ in wave]
        for number, side, task, process in started:
            if self._pools[side].greet(task, process):
                ready[number][side] = process
        return ready

    def _take(self, turn: _Turn, workers: dict[int, Worker], seconds: float) -> list[str]:
        """Return the cases that are left because a worker failed."""
        rounds = scheduler.ROUNDS[self._request.quick]
        for done, case in enumerate(turn.cases):
            seed, sound = self._shuffler.getrandbits(32), True
            command = Measure([case], seconds, *rounds, self._request.precision, self._cores, seed)
            for side, process in workers.items():
                pool = self._pools[side]
                if pool.pending(Task(turn.path, [case])):
                    known = len(pool.found.samples)
                    sound &= pool.visit(Task(turn.path, turn.cases[done:]), process, command) is None
                    self._note(side, turn.round, known)
            if not sound:
                return turn.cases[done + 1 :]
        return []

    def _turns(self, rounds: range, only: Collection[Key] | None) -> Iterator[_Turn]:
        plan = {
            path: [case for case in cases if only is None or (case, path) in only]
            for path, cases in self._selection.plan().items()
        }
        orders = {path: balanced_orders(len(self._pools), rounds, self._shuffler) for path in plan}
        for number in rounds:
            for path in self._shuffler.sample(list(plan), len(plan)):
                cases, order = self._shuffler.sample(plan[path], len(plan[path])), orders[path][number]
                # A GPU in exclusive mode holds one process, so each side then has the whole turn.
                together = self._pools[0].size >= len(order)
                for sides in [order] if together else [[side] for side in order]:
                    yield _Turn(number, path, cases, sides)

    def _time_startups(self, rounds: range, notify: Notify) -> None:
        for number, order in balanced_orders(len(self._pools), rounds, self._shuffler).items():
            notify(Progress(f"start {number + 1}", "", 0))
            for side in order:
                known = len(self._pools[side].found.samples)
                starter = startup.Starter(self._pools[side], self._selection, self._architecture, number)
                starter.measure(1, self._shuffler.getrandbits(32), ignore)
                self._note(side, number, known)

    def measure(self, rounds: range, only: Collection[Key] | None, seconds: float, notify: Notify) -> None:
        if only is None and self._selection.plan(startup=True):
            self._time_startups(rounds, notify)
        deadline = time.monotonic() + seconds
        queue = deque(turn for turn in self._turns(rounds, only) if turn.cases)
        turns = len(queue)
        while queue:
            visits = sum(len(turn.cases) * len(turn.sides) for turn in queue)
            each = min(max(deadline - time.monotonic(), 0) * _SAMPLING_SHARE / visits, _LONGEST_VISIT)
            room = max(self._pools[0].size // len(queue[0].sides), 1)
            wave = [queue.popleft() for _ in range(min(room, len(queue)))]
            with ExitStack() as stack:
                for turn, workers in zip(wave, self._start(wave, stack), strict=True):
                    notify(Progress(f"round {turn.round + 1}", turn.path, 1 - (len(queue) + 1) / (turns + 1)))
                    if left := self._take(turn, workers, each):
                        queue.append(replace(turn, cases=left))

    def runs(self) -> list[Run]:
        seconds, runs = time.monotonic() - self._begun, []
        for pool, where, timings in zip(self._pools, self.environments, self.timings, strict=True):
            settings = replace(self._settings, processes=min(map(len, timings.values()), default=0))
            runs.append(session.record(self._request, where, settings, pool.found, self._date, seconds))
        return runs


def compare(sides: Sequence[Build], request: session.Request, config: Config, notify: Notify) -> AbResult:
    request = replace(request, max_time=stopping_rule.seconds_for(request))
    shared, warnings = fairness.with_one_baseline(sides)
    warnings += [*fairness.of_layouts(sides), *fairness.of_copies(sides, request.selection)]
    with session.assemble_all(request, shared, notify) as teams:
        experiment = BuildExperiment(teams, request)
        experiment.warnings = warnings
        machine = replace(experiment.environments[0], compiler=None, python=None)
        notify(Message(f"Measuring on {run_text.testbed(machine)}"))
        for source in machine.noise:
            notify(Message(f"noise: {source}", "detail"))
        return stopping_rule.settle(experiment, request, config, notify)

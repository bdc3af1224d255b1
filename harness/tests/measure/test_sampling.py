"""When rounds and processes stop."""

import random
import time
from collections import Counter
from itertools import count

import pytest

from launchbench import _stats
from launchbench.core.runs import Samples, Settings
from launchbench.measure import scheduler, selection, session
from launchbench.measure.summary import analysis
from launchbench.measure.worker_pool import Measurements
from launchbench_worker import sampler
from launchbench_worker.catalogue import HEADLINE
from launchbench_worker.protocol import Sampling


@pytest.fixture
def clock(monkeypatch):
    """A list whose one item is the time."""
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    return now


def test_every_round_times_every_path_once_in_a_fresh_order(clock):
    calls = []
    timers = {name: lambda name=name: (calls.append(name) or len(calls), [7]) for name in "abc"}
    samples, singly = sampler.sample(timers, Sampling(40, 50, 0), -1, random.Random(1), lambda _: False, "a")
    rounds = ["".join(calls[i : i + 3]) for i in range(0, len(calls), 3)]
    assert len(rounds) == 40 + sampler.WARM_UP_ROUNDS
    assert set(rounds) == {"abc", "acb", "bac", "bca", "cab", "cba"}
    assert [len(times) for times in samples.values()] == [40] * 3
    assert min(map(min, samples.values())) == 3 * sampler.WARM_UP_ROUNDS + 1
    assert singly == {"a": [7] * 40}


@pytest.mark.parametrize(("deadline", "rounds"), [(0, 2), (9.5, 10)])
def test_slow_rounds_need_no_warm_up_and_end_at_the_deadline(clock, deadline, rounds):
    def timer():
        clock[0] += 1
        return 1, ()

    samples, _ = sampler.sample(
        {"a": timer}, Sampling(5, 400, 0), deadline, random.Random(1), lambda _: False
    )
    assert (len(samples["a"]), clock[0]) == (rounds, rounds)


@pytest.mark.parametrize(("overhead", "rounds"), [(0, 400), (5000, 20)])
def test_rounds_go_where_the_difference_is_small_beside_the_noise(clock, overhead, rounds):
    noise = random.Random(2)
    timers = {
        "driver": lambda: (noise.gauss(4000, 200), ()),
        "path": lambda: (noise.gauss(4000 + overhead, 200), ()),
    }
    samples, _ = sampler.sample(
        timers,
        Sampling(5, 400, 0),
        1,
        noise,
        lambda seen: sampler.is_precise(seen["path"], seen["driver"], 0.05),
    )
    assert len(samples["path"]) == rounds


@pytest.mark.parametrize("spread", [40, 70, 100, 150])
def test_stopping_early_keeps_the_intervals_honest(spread):
    noise, covered = random.Random(spread), 0
    for _ in range(2000):
        overheads = [noise.gauss(1000, spread) for _ in range(scheduler.USUAL_PROCESSES)]
        while not analysis.is_within(overheads, 0, 0.05) and len(overheads) < scheduler.MOST_PROCESSES:
            overheads += [noise.gauss(1000, spread) for _ in range(scheduler.USUAL_PROCESSES)]
        _, low, high = _stats.mean_interval(overheads)
        covered += low <= 1000 <= high
    assert covered >= 0.925 * 2000


class PretendPool:
    """Each worker takes a second to start and all the time that it is given, and finds 1000 ns ± `spread`."""

    size = 4

    def __init__(self, clock, spread):
        self.clock, self.spread, self.waited, self.found, self.turns = (
            clock,
            spread,
            0,
            Measurements(),
            count(),
        )

    def pending(self, task):
        return list(task.cases)

    def work(self, tasks, order):
        for index, task in enumerate(tasks):
            if index % self.size == 0:
                self.clock[0] += self.size
                self.waited += self.size
            self.clock[0] += order(task).seconds * len(task.cases)
            times = {
                "native-loop": [0],
                "driver": [0],
                task.path: [1000 + self.spread * (next(self.turns) % 7)],
            }
            self.found.samples += [Samples(case, task.path, 1, times) for case in task.cases]


@pytest.mark.parametrize(
    ("spread", "fixed", "seconds", "processes"),
    [(1, None, 200, 10), (500, None, 200, 10), (1, 7, 200, 7), (500, None, 1, 5)],
)
def test_processes_stop_at_the_precision_or_the_budget(clock, spread, fixed, seconds, processes):
    plan = {"one": ["a.b", "a.c"], "other": ["a.b"]}
    goal = scheduler.Goal(fixed, 0.05, seconds)
    done = scheduler.Scheduler(
        PretendPool(clock, spread), plan, Settings(5, False, 0, 1), goal, lambda *_: None
    ).measure()
    assert done == processes
    assert clock[0] <= max(seconds, 12) * 1.02


def test_for_a_ranking_only_the_paths_near_the_driver_get_five_processes(clock):
    added = {"driver": [0], "near": [150], "far": [3000], "faster": [-1500], "unsteady": [200, 9000]}
    pool = PretendPool(clock, 0)

    def work(tasks, order):
        for task in tasks:
            turn = sum(each.path == task.path for each in pool.found.samples)
            own = 3000 + added[task.path][turn % len(added[task.path])] + turn
            times = {"native-loop": [0], "driver": [3000], task.path: [own]}
            pool.found.samples.append(Samples("a.b", task.path, 1, times))

    pool.work = work
    plan, goal = {path: ["a.b"] for path in added}, scheduler.Goal(None, 0.05, 18, ranking_only=True)
    assert scheduler.Scheduler(pool, plan, Settings(5, True, 0, 1), goal, lambda *_: None).measure() == 5
    turns = Counter(each.path for each in pool.found.samples)
    assert turns == {"driver": 5, "near": 5, "unsteady": 5, "far": 3, "faster": 3}


def test_a_bare_quick_run_on_a_gpu_measures_the_ranked_cases_alone():
    def measured(paths, *, null_driver):
        chosen = selection.select([], paths)
        left = session.left_out_by_quick(chosen, null_driver=null_driver)
        return {case for path, cases in chosen.plan().items() for case in cases if (case, path) not in left}

    assert measured(None, null_driver=False) == set(HEADLINE)
    assert measured("culite", null_driver=False) > {*HEADLINE, "event.event_query"}
    assert measured(None, null_driver=True) > {*HEADLINE, "event.event_query"}

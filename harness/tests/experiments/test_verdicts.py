"""The statistics of sides that take turns, on simulated processes."""

import gzip
import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from launchbench.core import run_file
from launchbench.core.runs import Timing
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.experiments.ab import stopping_rule
from launchbench.experiments.ab.experiment import balanced_orders
from launchbench.gate import check, history
from launchbench.measure import selection, session

DRIVER = 3600


class Simulated:
    """Each round has a speed, which both sides share. Each layout of each side has an offset."""

    def __init__(self, run, seed, changes, *, noise=15, layout_noise=0):
        self.chance = random.Random(seed)
        self.run, self.changes, self.noise = replace(run, results=[]), changes, noise
        self.offsets = [[self.chance.gauss(0, layout_noise) for _ in range(12)] for _ in range(2)]
        self.names, self.layouts, self.warnings, self.timings = ["a", "b"], 12, [], [{}, {}]

    def measure(self, rounds, only, _seconds, _progress):
        for number in rounds:
            drift = self.chance.gauss(0, 200)
            for index, change in enumerate(self.changes):
                key = (f"group.case_{index}", "culite")
                for side in range(2) if only is None or key in only else ():
                    value = 150 + drift + side * change + self.offsets[side][number % 12]
                    timing = Timing(self.chance.gauss(value, self.noise), DRIVER)
                    self.timings[side].setdefault(key, {})[number] = timing

    def runs(self):
        return [self.run] * 2


@pytest.fixture
def settle(small_run, notify):
    request = session.Request(selection.select(["launch_empty_kernel"], "culite"))

    def report(*arguments, **options):
        experiment = Simulated(small_run, *arguments, **options)
        return stopping_rule.settle(experiment, request, Config(), notify).reports[0]

    return report


@pytest.mark.parametrize("sides", [2, 3, 4])
def test_each_side_has_each_place_equally_often(sides):
    orders = balanced_orders(sides, range(12), random.Random(sides)).values()
    assert all(sorted(order) == list(range(sides)) for order in orders)
    assert set(Counter(pair for order in orders for pair in enumerate(order)).values()) == {12 // sides}


@pytest.mark.parametrize("layout_noise", [0, 60])
def test_equal_sides_seldom_differ_whatever_their_layouts_do(settle, layout_noise):
    reports = [settle(seed, [0] * 4, layout_noise=layout_noise) for seed in range(200)]
    alarms = sum(
        any(each.verdict in ("slower", "faster") for each in (*report.comparisons, *report.means))
        for report in reports
    )
    assert alarms <= 10


def test_fifty_nanoseconds_show_through_a_drift_four_times_their_size(settle):
    false_alarms = 0
    for seed in range(50):
        worst, *others = settle(seed, [0, 50, 0]).comparisons
        assert (worst.case, worst.verdict) == ("group.case_1", "slower")
        assert worst.ratio == pytest.approx(1 + 50 / 3750, abs=0.008)
        false_alarms += any(each.fails for each in others)
    assert false_alarms <= 2


def test_the_geometric_mean_is_that_of_the_ratios_and_its_interval_holds_it(settle):
    changes, held = [375, -750, 1875], 0
    for seed in range(100):
        (mean,) = settle(seed, changes, noise=150).means
        held += mean.low <= (1.1 * 0.8 * 1.5) ** (1 / 3) <= mean.high
    assert 88 <= held < 100
    assert (mean.path, mean.rows, mean.verdict) == ("culite", 3, "slower")


class Stalling(Simulated):
    def __init__(self, run, seed, changes, stalls, **options):
        super().__init__(run, seed, changes, **options)
        self.stalls = stalls

    def measure(self, rounds, only, seconds, progress):
        super().measure(rounds, only, seconds, progress)
        for (side, number), stall in self.stalls.items():
            row = self.timings[side]["group.case_0", "culite"]
            row[number] = Timing(row[number].value + stall, DRIVER + stall)


def twelve_rounds(experiment, notify):
    request = session.Request(selection.select(["launch_empty_kernel"], "culite"), processes=12)
    return stopping_rule.settle(experiment, request, Config(), notify)


def width(each):
    return each.high - each.low


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("stall", [300, 1e6])
def test_one_stalled_round_in_twelve_widens_an_interval_by_at_most_a_fifth(small_run, notify, side, stall):
    for seed in range(30):
        clean, stalled = (
            twelve_rounds(Stalling(small_run, seed, [100, 0], stalls), notify).reports[0]
            for stalls in ({}, {(side, seed % 12): stall})
        )
        row = stalled.comparisons[0]
        assert (row.case, row.verdict) == ("group.case_0", "slower")
        assert row.delta_ns == pytest.approx(100, abs=20)
        assert width(row) <= 1.2 * width(clean.comparisons[0])
        assert stalled.means[0].ratio == pytest.approx(clean.means[0].ratio, abs=0.002)


def test_a_build_that_is_slow_in_a_quarter_of_its_processes_is_not_the_same(small_run, notify):
    stalls = {(1, number): 2000 for number in (2, 5, 9)}
    (row,) = twelve_rounds(Stalling(small_run, 1, [0], stalls), notify).reports[0].comparisons
    assert row.verdict == "inconclusive"
    assert row.delta_ns == pytest.approx(500, abs=30)


def test_two_rounds_that_were_slow_on_the_second_side_are_named(small_run, notify):
    report = twelve_rounds(
        Stalling(small_run, 1, [0], {(1, 2): 2000, (1, 5): 2000}, noise=1), notify
    ).reports[0]
    assert [each.verdict for each in report.comparisons] == ["same"]
    (warning,) = report.warnings
    assert "group.case_0 culite was far slower on b in 2 of 12 rounds" in warning


def test_a_store_of_the_sides_follows_them_and_not_their_branches(small_run, notify, tmp_path):
    experiment, store = Stalling(small_run, 1, [100], {}), Store(tmp_path)
    runs = [
        replace(
            small_run, id=f"{small_run.id[:-1]}{digit}", environment=replace(small_run.environment, **where)
        )
        for digit, where in (("b", {"branch": "main"}), ("a", {"branch": "topic", "dirty": True}))
    ]
    experiment.runs = lambda: runs
    result = twelve_rounds(experiment, notify)
    for run in result.runs:
        store.add(run)
    past = history.load(store, Config())
    assert past.order.heads[0].id == past.find("latest").id == result.runs[1].id
    assert [each.comparisons for each in check.standing(past, Config())] == [result.reports[0].comparisons]


@pytest.mark.parametrize(
    ("damage", "message"), [({"side": 2}, "a side that is one of"), ({"layouts": -1}, "turns has layouts -1")]
)
def test_damaged_turns_are_refused(small_run, notify, damage, message):
    run = twelve_rounds(Stalling(small_run, 1, [0], {}), notify).runs[1]
    document = json.loads(gzip.decompress(run_file.encode(run)))
    document["turns"] |= damage
    with pytest.raises(ValueError, match=message):
        run_file.decode(json.dumps(document).encode())

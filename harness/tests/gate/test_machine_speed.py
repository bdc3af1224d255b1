"""The yardsticks tell the machine's speed. The driver's time does not."""

import math
import random
from dataclasses import replace

import pytest

from launchbench.core.runs import Estimate
from launchbench_worker.differences import PACKED_LAUNCH


def sizes(nights, code):
    """What `check`, `compare` and `changes` give as before, after and their difference as a share."""
    reports = [nights.json(*command, code=code) for command in (["check"], ["compare", "latest~9", "latest"])]
    found = [report["comparisons"][0] for report in reports] + nights.json("changes")["changes"]
    return [(each["before"], each["after"], each["relative"]) for each in found]


@pytest.mark.parametrize(
    ("overhead", "driver", "slowness", "rise"),
    [
        pytest.param(240, 4500, 1.5, 0, id="busy machine"),
        pytest.param(240, 3000, 1.5, 0, id="slower processor"),
        pytest.param(160, 4500, 1, 0, id="slower driver"),
        pytest.param(160, 2000, 1, 0, id="faster driver"),
        pytest.param(192, 4500, 1, 0.2, id="regression with a slower driver"),
        pytest.param(480, 4500, 1.5, 1, id="regression on a busy machine"),
        pytest.param(160, 3000, 0.5, 1, id="regression on a faster machine"),
    ],
)
def test_the_binding_is_blamed_only_for_its_own_part(nights, overhead, driver, slowness, rise):
    for usual in (1, 1.3, 1, 0.8, 1) * 3:
        nights.repeat(1, 160 * usual, slowness=usual)
    nights.repeat(8, overhead, driver, slowness)
    found = sizes(nights, code=int(rise > 0))
    assert [relative for *_, relative in found] == pytest.approx([rise] * (3 if rise else 2), abs=0.05)
    assert [after / before - 1 for before, after, _ in found] == pytest.approx([each[2] for each in found])
    if rise:
        assert found[0] == found[2]


def test_twenty_percent_shows_through_a_speed_that_varies_twofold(nights):
    chance = random.Random(2)
    for night in range(22):
        slowness = chance.uniform(1, 2)
        nights.repeat(1, 200 * slowness**0.7 * (1.2 if night > 19 else 1), slowness=slowness)
        if 12 < night < 20:
            assert nights.verdict() == "same"
    (found,) = nights.json("check", code=1)["comparisons"]
    assert found["relative"] == pytest.approx(0.2, abs=0.03)
    assert f"+{found['relative']:.1%}" in nights("check", code=1)


def test_a_series_that_does_not_follow_the_yardstick_is_not_scaled_by_it(nights):
    for slowness in (1, 1.4, 1.1, 1.5, 1, 1.3, 1.5, 1.2, 1.5, 1.4):
        nights.repeat(1, 200, slowness=slowness)
    nights.repeat(3, 200, slowness=1)
    assert nights.verdict() == "same"
    nights.repeat(2, 240, slowness=1.5)
    assert nights.json("check", code=1)["comparisons"][0]["delta_ns"] == pytest.approx(40, abs=6)


@pytest.mark.parametrize("overhead", [218, 200])
def test_another_host_is_no_change_before_anything_is_known_of_the_series(nights, overhead):
    nights.repeat(10, 200, 3000, 1.09)
    nights.repeat(10, overhead / 1.09, 3400, 1)
    assert nights.verdict() != "slower"
    assert nights.verdict("compare", "latest~10", "latest") not in ("slower", "faster")


def test_a_binding_that_is_half_compiled_code_follows_both_yardsticks(nights):
    def night(clock, cost=200):
        """A neighbour slows the Python yardstick by 80%, the native one by 25%, and the binding by 50%."""
        busy = [(len(nights.runs) + at) % 3 == 0 for at in range(5)]
        python, native = ([clock * (factor if each else 1) for each in busy] for factor in (1.8, 1.25))
        overheads = [cost * math.sqrt(a * b) for a, b in zip(python, native, strict=True)]
        mean = sum(overheads) / 5
        row = replace(nights.row(mean), overheads=overheads, overhead=Estimate(mean, mean - 60, mean + 60))
        nights.add(replace(row, yardsticks=python, other_yardsticks=native))

    for clock in (1, 1.2, 1, 1.1, 1.25, 1, 1.15, 1, 1, 1, 1.3, 1.3):
        night(clock)
    (found,) = nights.json("check")["comparisons"]
    assert (found["verdict"], found["relative"]) == ("same", pytest.approx(0, abs=0.02))
    for _ in range(3):
        night(1, 220)
    assert nights.verdict(code=1) == "slower"


@pytest.mark.parametrize(("driver_from", "binding_from"), [(20, 30), (30, 20), (20, 20), (20, 21)])
def test_a_slower_driver_hides_no_regression_in_runs_with_no_yardstick(nights, driver_from, binding_from):
    for night in range(40):
        nights.repeat(1, 240 if night >= binding_from else 200, 3750 if night >= driver_from else 3000)
    for run in nights.runs[binding_from + 4 :]:
        assert nights.verdict("check", run.id, code=1) == "slower"


@pytest.mark.parametrize("driver_from", [20, 40])
def test_older_runs_are_freed_of_the_noise_that_they_share_with_the_driver(nights, driver_from):
    chance = random.Random(5)
    for night in range(50):
        slowness = chance.lognormvariate(0, 0.07)
        driver = 3000 * slowness * (1.25 if night >= driver_from else 1)
        nights.repeat(1, (240 if night >= 30 else 200) * slowness, driver)
        if 0 < night < 30 or night > 33:
            nights("check", code=int(night > 33))


def test_a_few_busy_nights_with_no_yardstick_fail_nothing(nights):
    nights.repeat(15, 160)
    for _ in range(3):
        nights.repeat(1, 240, 4500)
        assert nights.verdict() != "slower"
    assert nights.verdict("compare", "latest~5", "latest") == "inconclusive"


@pytest.mark.parametrize(("overhead", "code"), [(200, 0), (250, 1)])
def test_runs_with_and_without_a_yardstick_share_a_history(nights, overhead, code):
    nights.repeat(20, 200)
    nights.repeat(10, overhead, slowness=1)
    nights("check", code=code)
    nights.repeat(30, overhead * 1.5, slowness=1.5)
    nights("check", code=code)
    assert len(nights.json("changes")["changes"]) == code


def test_a_yardstick_of_another_version_is_not_used(nights):
    nights.repeat(10, 200, slowness=1)
    for run in nights.repeat(2, 300, slowness=1.5):
        nights.store.find(run.id).unlink()
        nights.store.add(replace(run, yardstick_version=run.yardstick_version + 1))
    assert nights.verdict(code=1) == "slower"


@pytest.mark.parametrize("yardsticks", [[0] * 5, [-1] * 5, [1], [1e-300, 1e300, 1, 1, 1]])
def test_absurd_yardsticks_do_not_break_the_gate(nights, yardsticks):
    nights.repeat(8, 200, slowness=1)
    nights.add(replace(nights.row(200, slowness=1), yardsticks=yardsticks))
    nights.repeat(1, 200, slowness=1)
    assert nights.verdict() == "same"


def test_compare_takes_the_noise_between_runs_from_the_store(nights):
    nights.repeat(1, 230)
    nights.repeat(1, 260)
    assert nights.verdict("compare", "latest~1", "latest", code=1) == "slower"
    for overhead in (200, 250, 215, 270, 225, 205, 255):
        nights.repeat(1, overhead)
    assert nights.verdict("compare", "latest~8", "latest~7") == "inconclusive"


@pytest.mark.parametrize(
    ("later", "slownesses"),
    [(240, [1, 1] + [0.8] * 12), (200, [1] * 4 + [1.2] * 10), (200, [2] + [1] * 10)],
    ids=["a faster machine erases no regression", "a slower one invents none", "nor does a busy first night"],
)
def test_the_first_yardsticks_tie_the_older_runs_to_a_speed(nights, later, slownesses):
    nights.repeat(20, 200)
    nights.repeat(10, later)
    for slowness in slownesses:
        nights.repeat(1, later * slowness, slowness=slowness)
        nights("check", code=int(later > 200))


def test_a_regression_that_comes_with_a_slower_machine_is_not_taken_for_its_effect(nights):
    chance = random.Random(3)
    for night in range(50):
        slowness = (1.5 if night >= 20 else 1) * chance.gauss(1, 0.02)
        nights.repeat(1, (240 if night >= 20 else 200) * slowness, slowness=slowness)
        if night > 22:
            assert nights.verdict(code=1) == "slower"
    assert len(nights.json("changes")["changes"]) == 1


def test_a_faster_machine_leaves_a_series_in_doubt_that_may_not_follow_it(nights):
    nights.repeat(20, 200, slowness=1)
    nights.repeat(20, 200, slowness=0.8)
    assert nights.json("check")["comparisons"][0]["reason_code"] == "machine_changed"
    assert nights.json("changes")["changes"] == []


def test_a_long_driver_call_does_not_drown_a_small_overhead(nights):
    nights.repeat(20, 200, 1e6)
    nights.repeat(2, 260, 1e6)
    assert nights.verdict(code=1) == "slower"


def test_the_noise_of_an_old_and_higher_level_hides_no_regression(nights):
    chance = random.Random(4)
    for overhead in [2000] * 40 + [200] * 10 + [230] * 2:
        nights.repeat(1, overhead * chance.gauss(1, 0.01))
    assert nights.verdict(code=1) == nights.verdict("compare", "latest~2", "latest", code=1) == "slower"


@pytest.mark.parametrize(("driver", "verdict"), [(4600, "inconclusive"), (4000, "slower")])
def test_what_packing_saves_of_the_driver_may_change_with_the_host(nights, driver, verdict):
    for overhead, driver_time in ((-1400, 4000), (-1200, driver)):
        row = nights.row(overhead, driver_time, slowness=1)
        nights.add(replace(row, overhead_over_packed=Estimate(50, 45, 55), differences=[PACKED_LAUNCH]))
    assert nights.verdict("compare", "latest~1", "latest", code=int(verdict == "slower")) == verdict


def test_a_machine_that_turns_slower_does_not_pass_for_a_fix(nights):
    nights.repeat(20, 200, slowness=1)
    nights.repeat(20, 240, slowness=1)
    for more in (1, 5, 40):
        nights.repeat(more, 240, slowness=1.25)
        assert nights.verdict(code=1) == "slower"
    nights("accept")
    nights("check")


def test_two_busy_nights_with_the_first_yardsticks_fail_nothing(nights):
    nights.repeat(20, 200)
    nights.repeat(2, 300, 4500, slowness=1.5)
    for more in (1, 1, 1, 30):
        nights.repeat(more, 200, slowness=1)
        assert nights.verdict() != "slower"
    nights.repeat(3, 240, slowness=1)
    assert nights.verdict(code=1) == "slower"

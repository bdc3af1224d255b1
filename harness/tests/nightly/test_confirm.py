"""What becomes of a suspect, and that `nightly`, `check` and `accept` agree on it."""

import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest

from launchbench.core import run_file
from launchbench.core.settings import config
from launchbench.core.store import Store, new_id
from launchbench.experiments import ab
from launchbench.measure import session
from launchbench.support.errors import MeasureError


def worst(outcome):
    first = outcome["comparisons"][0]
    return first["verdict"], first["cause"], first["gated"]


def reason(outcome):
    return outcome["comparisons"][0]["reason_code"]


def noisy_history(lab):
    """Afterwards a step of 30 ns is lost among the nights, and only an A/B shows it."""
    for lab.machine in (0, 90, 20, 130, 60):
        lab.commit()
        lab.nightly("--again", code=3 if lab.machine == 0 else 0)
    lab.machine = 30


def test_a_regression_fails_its_first_night_and_until_it_is_accepted(lab):
    lab.settle_in()
    commits = [lab.commit(add=100 * (at == 3)) for at in range(6)]
    outcome = lab.night(code=1)
    assert (worst(outcome), lab.work) == (("slower", "code", True), ["run", "ab"])
    assert (reason(outcome), lab.rounds) == ("ab_confirmed", [12])
    assert worst(lab.json("check", code=1)) == worst(lab.nightly(code=1)) == worst(outcome)
    assert not lab.work
    assert [each["commit"] for each in lab.nightly("--bisect", code=1)["culprits"]] == [commits[3]]

    lab.commit()
    assert [each["commit"] for each in lab.night("--bisect", code=1)["culprits"]] == [commits[3]]
    assert lab.work == ["run", "ab"], "the search is not made twice"
    lab("accept")
    lab("check")
    assert (lab.nightly()["culprits"], lab.work) == ([], [])
    lab.night()
    assert lab.work == ["run"]
    lab.commit(add=50)
    lab.night(code=1)


@pytest.mark.parametrize(
    "costs", [(137, 148, 349, 319, 356, 338), (137, 148, 250, 349, 356, 338), (137, 148, 300, 319, 356, 338)]
)
def test_a_step_among_the_commits_that_a_first_job_fills_in_is_blamed_on_its_commit(lab, costs):
    commits = [lab.commit(add=cost - lab.cost) for cost in costs]
    (found,) = lab.night("--since", commits[0], code=1)["comparisons"]
    assert (found["onset"]["previous_commit"], found["onset"]["commit"]) == (commits[1], commits[2])
    assert (found["cause"], found["before"], found["after"]) == (
        "code",
        pytest.approx(148, abs=2),
        pytest.approx(338, abs=2),
    )


def test_a_first_job_screens_all_the_commits_that_it_fills_in(lab, monkeypatch):
    commits = [lab.commit(add=30 * (at == 2)) for at in range(6)]
    nights = iter((0, 90, 20, 130, 60, 30))
    measure = session.measure

    def on_a_noisy_machine(request, notify):
        lab.machine = next(nights, 30)
        return measure(request, notify)

    monkeypatch.setattr(session, "measure", on_a_noisy_machine)
    assert worst(lab.night("--since", commits[0], code=1)) == ("slower", "code", True)


def test_check_and_changes_give_a_regression_one_size(lab):
    lab.settle_in()
    lab.commit(add=100)
    for _ in range(3):
        (found,) = lab.night(code=1)["comparisons"]
    (step,) = lab.json("changes")["changes"]
    assert [step[key] for key in ("before", "after", "relative")] == pytest.approx(
        [found[key] for key in ("before", "after", "relative")], rel=1e-9
    )
    assert found["relative"] == pytest.approx(0.5, abs=0.01)


def test_a_fix_ends_it(lab):
    lab.settle_in()
    lab.commit(add=100)
    lab.night(code=1)
    lab.commit(add=-100)
    assert worst(lab.night()) == ("same", None, True)
    lab.night()
    assert lab.work == ["run"]


def test_a_night_that_hides_a_confirmed_regression_does_not_clear_it(lab):
    lab.settle_in()
    lab.commit(add=40)
    lab.night(code=1)
    lab.spike = -40
    assert worst(lab.night(code=1)) == ("slower", "code", True)


def test_an_unclear_ab_does_not_clear_a_confirmed_regression(lab):
    noisy_history(lab)
    lab.commit(add=30)
    lab.night(code=1)
    lab.noise = 2000
    assert worst(lab.night())[0] == "inconclusive"
    lab.noise, lab.machine = 1, 0
    assert worst(lab.night(code=1)) == ("slower", "code", True)


def test_nights_too_noisy_to_show_a_regression_do_not_hide_it(lab):
    noisy_history(lab)
    lab.machine = 60
    lab.commit()
    lab.night()
    assert lab.work == ["run", "ab"]
    lab.nightly()
    assert not lab.work

    culprit, lab.machine, lab.noise = lab.commit(add=30), 30, 60
    settings = lab.settings.read_text()
    lab.settings.write_text(settings + "screen = false\n")
    assert worst(lab.night())[0] == "inconclusive"
    lab.settings.write_text(settings)
    outcome = lab.nightly(code=1)
    assert outcome["comparisons"][0]["onset"]["commit"] == culprit
    assert lab.rounds == [36] * 4, "the first screen and the first A/B share their risk among three lots"
    lab("check", code=1)
    lab("accept")
    lab.nightly()
    assert not lab.work


def test_a_new_driver_is_reported_as_that(lab):
    lab.settle_in()
    lab.commit()
    lab.machine, lab.driver = 100, "590"
    outcome = lab.night()
    assert worst(outcome) == worst(lab.json("check")) == ("slower", "environment", False)
    assert reason(outcome) == "ab_cleared"
    summary = Path("store/summary.md").read_text()
    assert "1 slower, but not through the code" in summary
    assert "driver version 580 -\\> 590" in summary
    for _ in range(3):
        lab.commit()
        assert worst(lab.night()) == ("slower", "environment", False)

    assert len(lab.json("accept")["accept"]) == 1
    assert config.load().accept[0].commit is None, "it says nothing of other machines"
    lab.night()
    assert lab.work == ["run"]


def test_a_regression_cannot_hide_behind_a_new_driver(lab):
    lab.settle_in()
    lab.machine = 100
    outcome = lab.night()
    assert (worst(outcome)[1], reason(outcome), lab.rounds) == ("environment", "same_commit", [])
    lab.commit(add=30)
    outcome = lab.night(code=1)
    assert 25 < outcome["comparisons"][0]["delta_ns"] < 35


def test_an_explicit_gate_fails_on_the_machine_too(lab):
    lab.settings.write_text(lab.settings.read_text() + '[[threshold]]\npath = "py-ctypes"\ngate = true\n')
    lab.settle_in()
    lab.commit()
    lab.machine = 100
    assert worst(lab.night(code=1)) == ("slower", "environment", True)


def test_a_spike_is_neither(lab):
    lab.settle_in()
    lab.commit()
    lab.spike = 100
    assert worst(lab.night()) == worst(lab.json("check")) == ("same", None, True)


def test_an_unclear_ab_is_tried_for_longer_and_then_left_undecided(lab):
    lab.settle_in()
    lab.commit(add=30)
    lab.noise = 900
    outcome = lab.night(code=0)
    assert (lab.work, lab.rounds) == (["run", "ab", "ab", "ab"], [12, 36, 108])
    assert reason(outcome) == "ab_unclear"
    lab.nightly("--strict", code=3)
    assert not lab.work


def test_only_the_longest_ab_confirms_a_rise_among_much_noise(lab):
    lab.settle_in()
    lab.commit(add=30)
    lab.noise = 120
    assert (reason(lab.night(code=1)), lab.rounds) == ("ab_confirmed", [12, 36, 108])


def test_an_ab_stored_without_reason_codes_is_judged_the_same(lab):
    lab.settle_in(4)
    lab.commit(add=100)
    lab.night(code=1)
    judged = lab.json("check", code=1)
    (file,) = Path("store/rechecks").glob("*/ab-*")
    stored = json.loads(file.read_text())
    del stored["comparisons"][0]["reason_code"]
    file.write_text(json.dumps(stored))
    assert lab.json("check", code=1) == judged


def test_without_the_good_build_the_suspects_are_measured_again(lab):
    lab.settle_in()
    lab.broken = {lab.git("rev-parse", "HEAD")}
    lab.commit(add=100)
    outcome = lab.night(code=1)
    assert (worst(outcome), reason(outcome)) == (("slower", None, True), "recheck_confirmed")
    assert "does not build" in outcome["warnings"][0]


def test_a_raised_threshold_overrules_a_stored_ab(lab):
    lab.settle_in()
    lab.commit(add=30)
    lab.machine = 200
    lab.night(code=1)
    lab.settings.write_text(lab.settings.read_text() + '[[threshold]]\nabsolute = "50 ns"\n')
    assert worst(lab.nightly())[1] == "environment"


def test_accept_covers_every_cell_of_the_night(lab):
    lab.settings.write_text(lab.settings.read_text() + 'compilers = ["clang", "gcc"]\n')
    lab.only_compiler = "clang"
    lab.settle_in(4)
    lab.commit(add=100)
    lab.night(code=1)
    lab("accept")
    lab.nightly()


def test_a_damaged_result_is_named_and_made_again(lab):
    lab.settle_in(4)
    lab.commit(add=100)
    lab.night(code=1)
    (file,) = Path("store/rechecks").glob("*/ab-*")
    file.write_text('{"comparisons": [3]}')
    assert file.name in lab.nightly(code=1)["reports"][0]["warnings"][0]
    assert lab.work == ["ab"]


@pytest.mark.parametrize(("mishap", "code"), [(MeasureError("the GPU is lost"), 3), (KeyboardInterrupt, 130)])
def test_commits_whose_screen_was_cut_short_are_screened_the_next_night(lab, monkeypatch, mishap, code):
    noisy_history(lab)
    lab.commit(add=30)
    with monkeypatch.context() as patch:
        patch.setattr(ab, "compare", Mock(side_effect=mishap))
        lab("nightly", "--driver", "null", "--no-dashboard", code=code)
    lab.commit()
    assert worst(lab.night(code=1)) == ("slower", "code", True)


def test_a_good_commit_that_cannot_be_built_holds_up_no_later_screen(lab):
    noisy_history(lab)
    lab.broken = {lab.git("rev-parse", "HEAD")}
    lab.commit()
    assert "does not build" in lab.night()["warnings"][0]
    lab.commit(add=30)
    assert worst(lab.night(code=1)) == ("slower", "code", True)


@pytest.mark.parametrize("accepted", [False, True])
def test_a_back_fill_does_not_narrow_the_screen(lab, accepted):
    noisy_history(lab)
    culprit = lab.commit(add=30)
    lab.commit()
    if accepted:
        lab.settings.write_text(lab.settings.read_text() + f'[[accept]]\ncommit = "{culprit}"\n')
    lab.night("--since", "HEAD~", code=0 if accepted else 1)


def test_a_run_of_other_series_does_not_stand_in_for_the_screen(lab):
    noisy_history(lab)
    commit = lab.commit(add=30)
    store = Store(Path("store"))
    last = run_file.read(store.files()[-1])
    lab.now += timedelta(hours=1)
    store.add(
        replace(
            last,
            id=new_id(lab.now),
            date=lab.now.isoformat(),
            environment=replace(last.environment, commit=commit),
            settings=replace(last.settings, cell=None),
            results=[replace(last.results[0], case="context.ctx_get_device")],
        )
    )
    assert worst(lab.night(code=1)) == ("slower", "code", True)


def test_a_regression_survives_a_force_push(lab):
    noisy_history(lab)
    lab.commit(add=30)
    lab.night(code=1)
    lab.git("reset", "-q", "--soft", "HEAD~")
    lab.commit("Reworded")
    assert worst(lab.night(code=1)) == ("slower", "code", True)

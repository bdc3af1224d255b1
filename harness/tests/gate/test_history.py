from pathlib import Path

import pytest
from repository import commit, git

from launchbench.core.settings import config
from launchbench.gate import changes, history, models
from launchbench.measure.machine import environment


@pytest.fixture
def commits(nights):
    git("init", "-q", "-b", "main")
    return [commit() for _ in range(14)]


def test_history_follows_ancestry_and_an_accepted_commit_need_not_have_a_run(nights, commits):
    for number in (13, 0, 12, 1, 11, 2, 3, 9, 4, 8, 5, 6, 10):
        nights.repeat(1, 160 if number < 7 else 260, commit=commits[number][:9])
    (step,) = nights.json("changes")["changes"]
    assert (step["previous_commit"], step["commit"]) == (commits[6][:9], commits[8][:9])
    nights("check", code=1)
    nights("accept", "--commit", commits[7])
    nights("check")


def test_a_branch_is_judged_by_its_own_ancestors(nights, commits):
    for number, each in enumerate(commits):
        nights.repeat(1, 160 if number < 7 else 80, commit=each)
    git("checkout", "-q", "-b", "topic", commits[5])
    Path("new").touch()
    git("add", "new")
    nights.repeat(2, 160, commit=commit(), branch="topic")
    assert nights.verdict() == "same"


@pytest.mark.parametrize(
    "other",
    [
        {"gpu": "B"},
        {"machine": "b"},
        {"label": "lto"},
        {"compiler": "clang"},
        {"branch": "topic"},
        {"dirty": True},
    ],
)
def test_other_tracks_and_branches_stay_out_of_the_baseline(nights, other):
    nights.repeat(6, 160)
    nights.repeat(8, 60, **other)
    nights.repeat(3, 160)
    assert nights.verdict() == "same"
    assert nights.json("changes")["changes"] == []


def test_points_keep_excluded_runs_and_levels_do_not(nights):
    runs = nights.repeat(6, 160) + nights.repeat(1, 900)
    settings = config.parse(f"exclude = [{{run = '{runs[-1].id}'}}]", Path("x"))
    (track,) = history.load(nights.store, settings).tracks
    assert [point.run.excluded for point in track.series(track.keys[0]).points()] == [False] * 6 + [True]
    (fit,) = changes.of_track(
        nights.store, track, models.of_baseline(nights.store, track, settings), settings
    ).values()
    (level,) = fit.levels
    assert (level.first, level.last, level.value) == (0, 5, pytest.approx(160, abs=2))


def test_a_detached_head_is_named(commits, monkeypatch):
    git("checkout", "-q", "--detach", commits[3])
    assert environment.branch_of(Path()) == "main"
    Path("new").touch()
    git("add", "new")
    head = commit()
    monkeypatch.setenv("GITHUB_SHA", commits[0])
    monkeypatch.setenv("GITHUB_REF_NAME", "main")
    assert environment.branch_of(Path()) == "(detached)"
    monkeypatch.setenv("CI_COMMIT_SHA", head)
    monkeypatch.setenv("CI_COMMIT_REF_NAME", "main")
    assert environment.branch_of(Path()) == "main"
    monkeypatch.setenv("CI_MERGE_REQUEST_IID", "12")
    assert environment.branch_of(Path()) == "pull/12"

"""Which commits a regression is laid to, by `check` and by the dashboard."""

import html
import random
import re
from pathlib import Path

import pytest
from repository import commit, git
from typer.testing import CliRunner

from launchbench.cli import app
from launchbench.core import records
from launchbench.core.causes import CAUSES, CULPRITS, Causes, Culprit, RowChange


@pytest.mark.parametrize("history", ["..x.xx", ".x.xx", ".xx.xx", "..xxx.xx", ".x..x.xx", "......xxxxxx.xxx"])
@pytest.mark.parametrize("slow", [900, 1400])
def test_a_regression_that_returns_fails_again_and_begins_after_its_fix(nights, history, slow):
    for night in history:
        nights.repeat(1, slow if night == "x" else 700, slowness=1)
    (found,) = nights.json("check", code=1)["comparisons"]
    fixed, again = nights.runs[history.rindex(".") :][:2]
    assert (found["onset"]["previous_run"], found["onset"]["run"]) == (fixed.id, again.id)
    assert (found["before"], found["after"]) == pytest.approx((700, slow), abs=10)


@pytest.mark.parametrize(
    "history", ["..x.x", "..xx.m", "......xxxxxx.m", "......mmmmmm.x", "......xxxxxx...m"]
)
def test_a_regression_that_returns_has_its_own_size_and_needs_confirming_anew(nights, history):
    levels = {".": 700, "m": 900, "x": 1400}
    for night in history:
        nights.repeat(1, levels[night], slowness=1)
    (found,) = nights.json("check", "--no-remeasure")["comparisons"]
    assert (found["reason_code"], found["onset"]["run"]) == ("unconfirmed", nights.runs[-1].id)
    assert found["after"] == pytest.approx(levels[history[-1]], abs=10)


@pytest.mark.parametrize("overhead", [420, 450, 480])
def test_a_run_at_another_speed_of_the_machine_is_not_taken_for_the_start(nights, overhead):
    nights.repeat(1, 700, slowness=2)
    nights.repeat(1, overhead, slowness=1)
    first, *_ = nights.repeat(5, 2100, slowness=2)
    (found,) = nights.json("check", code=1)["comparisons"]
    assert found["onset"]["run"] == first.id


@pytest.fixture
def commits(nights):
    """Two cases get slower between `good` and `bad`."""
    git("init", "-q", "-b", "main")
    found = {name: commit() for name in ("release", "good", "first", "bad", "later")}
    git("checkout", "-q", "-b", "topic", found["good"])
    git("commit", "-q", "--allow-empty", "-m", "Never merged")
    found["unmerged"] = git("rev-parse", "HEAD")
    git("checkout", "-q", "main")
    for night in range(9):
        rise = 200 * (night > 5)
        rows = nights.row(160 + rise), nights.row(160 + 2 * rise, case="event.query")
        nights.add(*rows, commit=found["bad" if rise else "good"])
    return found


def front(nights, folder=None, record=None):
    if folder:
        (nights.store.folder / folder).mkdir()
        (nights.store.folder / folder / "found.json").write_bytes(records.encode(record))
    nights("report", "--out", "site", "--pairs", "0")
    return " ".join(html.unescape(re.sub("<[^>]*>", "", Path("site/index.html").read_text())).split())


def advice():
    found = CliRunner().invoke(app, ["check", "--no-remeasure", "--store", "store"], catch_exceptions=False)
    assert found.exit_code == 1
    return found.stderr


def search(commits, series, good, bad, named):
    return Culprit(series, commits[good], commits[bad], [commits[named]], commits[named], "change")


@pytest.mark.parametrize(
    ("good", "bad", "named", "counts"),
    [
        ("good", "bad", "first", True),
        ("release", "later", "first", True),
        ("release", "later", "bad", True),
        ("release", "later", "good", False),
        ("good", "later", "later", False),
        ("good", "first", "first", False),
        ("good", "unmerged", "unmerged", False),
    ],
)
def test_a_search_counts_if_its_commit_lies_between_the_runs(nights, commits, good, bad, named, counts):
    page = front(nights, CULPRITS, search(commits, "event.query py-culite", good, bad, named))
    assert (f"slower since {commits[named][:9]}" in page) == counts
    assert ("slower since one of the commits" in page) != counts
    assert (f"event.query on py-culite is {commits[named][:9]}" in advice()) == counts


def test_a_search_of_one_case_leaves_the_others_to_be_searched(nights, commits):
    page = front(nights, CULPRITS, search(commits, "launch.empty py-culite", "good", "bad", "first"))
    assert "slower since one of the commits" in page
    assert f"The commit that slowed launch.empty on py-culite is {commits['first'][:9]}" in page
    assert "launchbench bisect event.query" in page
    assert f"The commit that slowed launch.empty on py-culite is {commits['first'][:9]}" in advice()
    assert "that slowed event.query on py-culite: launchbench bisect event.query" in advice()


def test_no_search_is_suggested_where_one_commit_lies_between_the_runs(nights):
    git("init", "-q", "-b", "main")
    good, bad = commit(), commit()
    for night in range(9):
        nights.add(nights.row(360 if night > 5 else 160), commit=bad if night > 5 else good)
    found = advice()
    assert f"The commit that slowed launch.empty on py-culite is {bad[:9]}" in found
    assert "launchbench bisect" not in found
    assert "launchbench why" in found


@pytest.mark.parametrize("bad", ["bad", "unmerged"])
def test_the_cause_of_a_branchs_regression_is_not_given_for_mains(nights, commits, bad):
    row = RowChange("event.query", "py-culite", [], {"cuCtxGetDevice": [0, 1]})
    page = front(nights, CAUSES, Causes(commits["good"], commits[bad], [row]))
    assert ("cuCtxGetDevice" in page) == (bad == "bad")


STEPS = [
    ([1130, 2230], {1, 2}),
    ([1130, 2230, 1600], {2}),
    ([1600, 2230, 1130], {2}),
    ([1130, 2230, 1130], {1}),
    ([1600, 1200], {1}),
]


@pytest.mark.parametrize(
    ("levels", "guilty", "runs"),
    [
        *((levels, guilty, [runs] * len(levels)) for levels, guilty in STEPS for runs in (2, 3, 6)),
        ([1100, 1700, 1100], {1, 2}, [6, 6, 6]),
        ([1100, 3100, 2100, 1100], {1}, [6, 6, 6, 6]),
        ([1100, 2000, 3300, 1100], {1}, [6, 6, 6, 6]),
        ([1300, 9100], {1, 2}, [1, 3]),
        ([1300, 9100, 8300], {2}, [1, 3, 3]),
        ([2500, 3100, 1100], {2}, [1, 4, 4]),
    ],
)
def test_each_rise_that_stands_is_laid_to_its_own_commit(nights, levels, guilty, runs):
    git("init", "-q", "-b", "main")
    made = [commit() for _ in range(len(levels) + 1)]
    for name, level, count in zip(made, [500, *levels], [6, *runs], strict=True):
        for _ in range(count):
            nights.add(nights.row(level, slowness=1), commit=name)
    for text in (advice(), front(nights)):
        assert {at for at, name in enumerate(made) if f" is {name[:9]}" in text} == guilty
        assert any(f"why '{made[at][:9]}^'" in text for at in guilty)
        assert guilty == {1} or f"slower since {made[1][:9]}" not in text


def test_a_second_rise_is_told_in_its_first_run(nights):
    for level in [500] * 5 + [1130] * 4:
        nights.repeat(1, level, slowness=1)
    assert nights.json("check", code=1)["comparisons"][0]["reason_code"] is None
    nights.repeat(1, 1700, slowness=1)
    (found,) = nights.json("check", code=1)["comparisons"]
    assert found["reason_code"] == "slower_still"


@pytest.mark.parametrize("always", [False, True])
def test_uncommitted_changes_are_not_laid_to_the_commit_under_them(nights, always):
    git("init", "-q", "-b", "main")
    good, innocent = commit(), commit()
    for night in range(9):
        slow = night > 5
        nights.add(nights.row(160 + 200 * slow), commit=innocent if slow else good, dirty=slow or always)
    for text in (advice(), *([front(nights)] if always else [])):
        assert "The commit that slowed" not in text
        assert f"slower since {innocent[:9]}" not in text
        assert "one of the commits" not in text
        assert f"launchbench ab {innocent[:9]} . --filter launch.empty" in text


def test_noise_does_not_split_one_rise_in_two(nights):
    noise, paths = random.Random(1), [f"path-{number}" for number in range(100)]
    for night in range(16):
        level = 500 if night < 10 else 900
        nights.add(*(nights.row(level * noise.gauss(1, 0.04), path=path, slowness=1) for path in paths))
    found = nights.json("check", "--no-remeasure", code=1)["comparisons"]
    assert [(each["verdict"], each["rises"]) for each in found] == [("slower", [])] * len(paths)

"""What a user's first experiments meet: short and noise-free histories, and slips in the settings."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from launchbench.core.runs import Row
from launchbench.support import git


def add(nights, *values, **environment):
    for value in values:
        nights.add(Row("a", "", "ok", median=value, values=[value]), **environment)


@pytest.mark.parametrize("before", [1, 2])
def test_a_regression_after_the_first_runs_never_passes(nights, before):
    add(nights, *[100] * before, *[130] * 25)
    for count, run in enumerate(nights.runs[before:], 1):
        confirmed = count > 1
        verdict = nights.verdict("check", run.id, code=int(confirmed))
        assert verdict == ("slower" if confirmed else "inconclusive")


def test_a_large_rise_is_not_the_same_however_noisy_the_history(nights):
    add(nights, 363, 349, 344, 1481, 1509, 256, 1395, 860)
    assert nights.verdict() == "inconclusive"


@pytest.mark.parametrize("slope", [1, 10])
def test_a_steady_drift_fails_until_it_is_accepted(nights, slope):
    add(nights, *(100 + slope * night for night in range(40)))
    (found,) = nights.json("check", code=1)["comparisons"]
    assert 100 <= found["before"] <= 100 + 3 * slope
    assert 100 + 33 * slope <= found["after"] <= 100 + 39 * slope
    assert found["ratio"] == pytest.approx(found["after"] / found["before"])
    assert 1 < found["low"] < found["ratio"] < found["high"] < 1.25 * found["ratio"]
    nights("accept")
    assert nights.verdict() != "slower"
    add(nights, *[100 + slope * 39] * 8)
    assert nights.verdict() == "same"


@pytest.mark.parametrize("seed", range(6))
def test_a_noisy_drift_that_was_accepted_and_has_stopped_fails_no_more(nights, seed):
    chance = random.Random(seed)
    add(nights, *(200 * 1.01**night * chance.gauss(1, 0.01) for night in range(40)))
    nights("accept")
    for _ in range(12):
        add(nights, 200 * 1.01**39 * chance.gauss(1, 0.01))
        nights("check")


def test_a_drift_that_is_undone_passes_at_once(nights):
    add(nights, *range(100, 140), 100)
    assert nights.verdict() != "slower"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('[[budget]]\noverhead = "1 bytes"', "budget[0] (case *, path *) limits nothing"),
        ('[[accept]]\ncase = "b"\ncommit = "abcdef1"', "accept[0] (case b, path *) matches no series"),
        ('[[exclude]]\nrun = "2016"', "exclude[0] (2016) matches no run"),
        ('repository = "nowhere"', "the repository nowhere is not a folder"),
    ],
)
def test_a_setting_that_does_nothing_is_named(nights, text, warning):
    add(nights, 100, 100)
    Path("launchbench.toml").write_text(text)
    (found,) = (each for each in nights.json("check")["warnings"] if "is dated" not in each)
    assert found.startswith(warning)


def test_single_brackets_get_a_hint(nights):
    Path("launchbench.toml").write_text('[threshold]\nrelative = "5%"')
    assert "[[double brackets]]" in nights("check", code=2)


def test_checking_another_tools_file_points_to_import(nights):
    Path("theirs.json").write_text("{}")
    assert "`launchbench import`" in nights("check", "theirs.json", code=2)


@pytest.mark.parametrize("command", ["accept", "exclude"])
def test_head_is_written_as_its_hash(nights, command):
    git.ask(Path(), "init")
    git.ask(Path(), "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m.")
    head = git.ask(Path(), "rev-parse", "HEAD")
    add(nights, *[100] * 5)
    add(nights, 150, 150, commit=head)
    nights("check", code=1)
    assert nights.json(command, "--commit", "HEAD") == {command: [{"commit": head}]}
    assert nights.verdict() == "same"


def test_check_starts_without_the_measuring_code(nights):
    add(nights, 100, 100)
    arguments = [sys.executable, "-X", "importtime", "-m", "launchbench", "check", "--store", "store"]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "launchbench.gate.history" in imports
    assert not [name for name in ("launchbench.measure", "launchbench.formats", "pynvml") if name in imports]

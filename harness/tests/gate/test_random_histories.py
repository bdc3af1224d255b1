"""Whatever happens to a store, a planted regression never passes, and nothing else fails."""

import random

import pytest
from files_of_tools import Imports
from repository import commit, git
from typer.testing import CliRunner

from launchbench.cli import app

TO_CONFIRM = 4
"""Nights of history, and then nights of the regression, on one testbed."""


class Project:
    """Two programs of Google Benchmark and a pytest suite, and the truth about them."""

    def __init__(self, seed, planted):
        self.random, self.imports = random.Random(seed), Imports()
        self.programs = {
            "gbench a": {"BM_planted": 100, "BM_a": 40},
            "gbench b": {"BM_b": 700},
            "pytest c": {"test_c.py::test_c": 250},
        }
        self.host, self.speed = "rig", 1
        self.commits, self.day = [], 0
        self.steady, self.slow = 0, 0
        """Nights on this testbed at the good level, and at the bad one."""
        self.state = "to come" if planted else "none"
        git("init", "-q", "-b", "main")

    def _import(self, programs, at, factor, *options):
        files = []
        for name in self.random.sample(list(programs), len(programs)):
            times = {
                k: v * self.speed * (factor if k == "BM_planted" else 1)
                for k, v in self.programs[name].items()
            }
            write = getattr(self.imports, name.split()[0])
            files.append(write(self.day + len(files) / 100, times))
        for batch in self.random.choice([[files], [[file] for file in files]]):
            self.imports("import", *batch, "--commit", at, "--machine", self.host, *options)
        self.day += 1

    def night(self):
        if self.state == "to come" and self.steady >= TO_CONFIRM and self.random.random() < 0.5:
            self.state = "young"
        factor = 2 if self.state in ("young", "standing", "accepted") else 1
        self.commits.append((commit(), factor))
        self._import(self.programs, *self.commits[-1])
        self.steady, self.slow = self.steady + (factor == 1), self.slow + (factor == 2)
        if self.state == "young" and self.slow >= TO_CONFIRM:
            self.state = "standing"

    def backfill(self):
        if len(self.commits) > 1:
            some = self.random.sample(list(self.programs), self.random.randint(1, 3))
            self._import(some, *self.random.choice(self.commits[:-1]))

    def branch(self):
        """A night follows, since until then the branch is what `check` judges."""
        self._import(self.programs, f"{self.day:07x}", 0.5, "--branch", "topic")
        self.night()

    def rename(self):
        times = self.random.choice(list(self.programs.values()))
        old = self.random.choice([name for name in times if name != "BM_planted"])
        times[f"{old}_{self.day}"] = times.pop(old)
        self.night()

    def move(self):
        if self.state != "young":
            self.host, self.speed, self.steady = f"rig{self.day}", self.random.choice([0.5, 1, 1.6]), 0
            self.night()

    def accept(self):
        if self.state not in ("young", "standing"):
            self.imports("accept")
        elif self.state == "standing" and self.random.random() < 0.3:
            self.imports("accept")
            self.state = "accepted"
        else:
            for case in ("BM_[ab]*", "test_c*"):
                self.imports("accept", case)

    def fix(self):
        if self.state == "standing" and self.random.random() < 0.3:
            self.state = "fixed"
            self.night()


@pytest.mark.parametrize("planted", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_a_random_history(nights, seed, planted):
    project, steps = Project(seed, planted), ["night"]
    project.night()
    for _ in range(26):
        steps += project.random.choices(
            ["night", "backfill", "branch", "rename", "move", "accept", "fix"], [8, 2, 1, 1, 1, 2, 1]
        )
        getattr(project, steps[-1])()
        done = CliRunner().invoke(
            app, ["check", "--store", "store", *project.random.choice([[], [], ["--all"]])]
        )
        allowed = {"standing": (1, 3), "none": (0, 3), "to come": (0, 3)}.get(project.state, (0, 1, 3))
        assert isinstance(done.exception, SystemExit | None), done.exception
        assert done.exit_code in allowed, f"{project.state} after {steps}\n{done.output}"
    assert not planted or project.state != "to come" or "move" in steps

import pickle
import random
import shutil
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from commands import Commands

from launchbench import _stats
from launchbench.core.runs import Environment, Estimate, Row, Run, Settings, Timing
from launchbench.core.store import new_id
from launchbench.experiments import why
from launchbench.experiments.ab import in_turns, stopping_rule
from launchbench.experiments.builds import cache
from launchbench.experiments.builds.toolchain import Toolchain
from launchbench.measure import session
from launchbench.measure.build import Build, Origin
from launchbench.nightly import backfill
from launchbench.nightly.executor import CellTask
from launchbench.support.errors import BuildError

EXAMPLE = Path(__file__).resolve().parents[3] / "benchmarks/examples/tinycuda"
ROW, DRIVER_TIME = ("launch.launch_empty_kernel", "py-ctypes"), 3000


def shipped(value):
    return pickle.loads(pickle.dumps(value))


class Project(Commands):
    """A git repository in the current folder, and the commands on it, run in this process."""

    def __init__(self):
        self.git("init", "-q", "-b", "main")
        self.settings = Path("launchbench.toml")

    def git(self, *arguments):
        who = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
        return subprocess.check_output(["git", *who, *arguments], text=True).strip()

    def commit(self, message="Work"):
        self.git("commit", "-q", "--all", "--allow-empty", "-m", f"{message}\n\n{random.random()}")
        return self.git("rev-parse", "HEAD")

    def nightly(self, *arguments, code=0):
        return self.json("nightly", "--driver", "null", "--no-dashboard", *arguments, code=code)


class MadeUpRounds:
    """Stands in for the workers of an A/B. The stopping rule and the judging are the real ones.

    Both sides of a round share a drift, which hides any difference from a statistic that does not pair them.
    The lab's noise is the second side's alone. Both alternate in sign, so that they widen but never bias.
    """

    layouts = None

    def __init__(self, lab, sides, request):
        self.lab, self.sides, self.request = lab, sides, request
        self.names, self.warnings, self.timings = [side.name for side in sides], [], [{ROW: {}}, {ROW: {}}]

    def measure(self, rounds, _only, _seconds, _notify):
        self.lab.rounds[-1] += len(rounds)
        for side, timings, noise in zip(self.sides, self.timings, (0, self.lab.noise), strict=True):
            for number in rounds:
                overhead = self.lab.overhead(side) + (150 + noise) * (-1) ** number
                timings[ROW][number] = Timing(overhead, DRIVER_TIME)

    def runs(self):
        overheads = ([each.value for each in timings[ROW].values()] for timings in self.timings)
        return [self.lab.run(self.request, *each) for each in zip(self.sides, overheads, strict=True)]


class Lab(Project):
    """Its builds and measurements are made up, so that a test sets what each commit and each night costs."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.settings.write_text(
            '[subject]\npaths = ["py-ctypes"]\n[nightly]\nfilters = ["launch_empty_kernel"]\n'
        )
        self.costs, self.broken, self.work = {}, set(), []
        self.rounds = []
        """Of each A/B of the last job."""
        self.cost, self.machine, self.spike, self.noise, self.driver = 200, 0, 0, 1, "580"
        self.only_compiler = None
        self.now = datetime(2026, 1, 1, 23, 50, tzinfo=UTC)
        self._random = random.Random(1)
        clock = type("Clock", (datetime,), {"now": staticmethod(lambda _zone: self.now)})
        monkeypatch.setattr(backfill, "datetime", clock)
        monkeypatch.setattr(Toolchain, "find", lambda compiler=None, python=None: compiler or "gcc")
        monkeypatch.setattr(cache, "get", self._build)
        monkeypatch.setattr(session, "measure", self._measure)
        monkeypatch.setattr(in_turns, "compare", self._compare)
        monkeypatch.setattr(why, "of_worst", lambda *_: [])
        # Whatever is done here must survive the way to a Slurm node and back.
        attempt = CellTask.attempt
        monkeypatch.setattr(CellTask, "attempt", lambda task, notify: shipped(attempt(shipped(task), notify)))
        self.commit()

    def commit(self, message="Work", add=0):
        self.cost += add
        self.costs[commit := super().commit(message)] = self.cost
        return commit

    def night(self, *arguments, code=0):
        self.now += timedelta(days=1)
        return self.nightly(*arguments, code=code)

    def settle_in(self, nights=8):
        for _ in range(nights - 1):
            self.commit()
        self.night("--since", f"HEAD~{nights - 1}")

    def nightly(self, *arguments, code=0):
        self.work.clear()
        self.rounds.clear()
        return super().nightly(*arguments, code=code)

    def _build(self, _subject, commit, compiler, _paths, _notify):
        if {commit, compiler} & self.broken:
            raise BuildError(f"{commit[:10]} does not build with {compiler}")
        return Build(compiler, origin=Origin(commit))

    def overhead(self, build):
        level = self.costs[build.origin.commit] if self.only_compiler in (None, build.name) else 200
        return level + self.machine + self._random.gauss(0, 1)

    def run(self, request, build, overheads):
        self.now += timedelta(seconds=1)
        row = Row(
            *ROW,
            "ok",
            median=DRIVER_TIME + _stats.median(overheads),
            overhead=Estimate(*_stats.mean_interval(overheads)),
            driver_time=DRIVER_TIME,
            processes=len(overheads),
            values=[DRIVER_TIME + each for each in overheads],
            overheads=overheads,
        )
        where = Environment(
            "null", None, driver_version=self.driver, compiler=build.name, label=request.label
        )
        where = replace(where, commit=build.origin.commit, branch=request.branch, machine=request.machine)
        return Run(new_id(self.now), self.now.isoformat(), 1, where, Settings(10, False, 0, 0), [row], [], [])

    def _measure(self, request, _notify):
        self.work.append("run")
        spike, self.spike = self.spike, 0
        overheads = [self.overhead(request.build) + spike + (-1) ** at for at in range(10)]
        return self.run(request, request.build, overheads)

    def _compare(self, sides, request, config, notify):
        self.work.append("ab")
        self.rounds.append(0)
        return stopping_rule.settle(MadeUpRounds(self, sides, request), request, config, notify)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "builds"))


@pytest.fixture
def lab(folder, monkeypatch):
    return Lab(monkeypatch)


@pytest.fixture
def tinycuda(folder):
    """The example subject in a repository of its own. Copying it installs it with no network."""
    project = Project()
    for name in ("tinycuda.py", "tinycuda_bench.py"):
        shutil.copy(EXAMPLE / name, name)
    settings = (EXAMPLE / "launchbench.toml").read_text().replace(', "ctx_get_device"', "")
    install = "cp tinycuda.py $VIRTUAL_ENV/lib/python*/site-packages"
    project.settings.write_text(settings.replace("pip install .", install) + "quick = true\nmax_time = 0.1\n")
    project.git("add", ".")
    project.commit()
    return project

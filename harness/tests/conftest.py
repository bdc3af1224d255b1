import json
import os
import subprocess
import sys

import pytest

from launchbench.core.runs import Control, Environment, Estimate, Row, Run, Samples, Settings
from launchbench.measure import selection
from launchbench_worker.protocol import ReasonCode


class Cli:
    """The real command, with a store of its own."""

    def __init__(self, store):
        self.store = store
        self.variables = {"COLUMNS": "80", "NO_COLOR": "1"}

    def start(self, command, *arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "launchbench", command, "--store", self.store, *map(str, arguments)],
            env=os.environ | self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *arguments, code=0):
        with self.start(*arguments) as process:
            out, err = process.communicate(timeout=280)
        assert process.returncode == code, err
        assert "Traceback" not in err
        return subprocess.CompletedProcess(arguments, code, out, err)

    def json(self, command, *arguments, code=0):
        return json.loads(self(command, "--json", *arguments, code=code).stdout)


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path / "store")


@pytest.fixture(scope="session")
def quick_run(tmp_path_factory, on_gpu):
    """The command, and what it printed, of one whole quick run."""
    command = Cli(tmp_path_factory.mktemp("store"))
    # On a GPU, the paths must be named for it to measure every case.
    chosen = ("gpu", "--paths", ",".join(selection.built_in().paths)) if on_gpu else ("null",)
    return command, command.json("run", "--quick", "--driver", *chosen)


@pytest.fixture
def small_run():
    case = "launch.launch_empty_kernel"
    return Run(
        id="20260101-000000-000aaaaaa",
        date="2026-01-01T00:00:00+00:00",
        seconds=1.0,
        environment=Environment("gpu", "Test GPU"),
        settings=Settings(5, False, 1, 7),
        results=[
            Row(case, "driver", "ok", median=3700.0),
            Row(case, "py-culite", "ok", median=3860.0, overhead=Estimate(160.0, 151.0, 169.0)),
            Row.failed(case, "py-ctypes", ReasonCode.FAILED, "it broke"),
        ],
        controls=[Control(case, Estimate(1.0, -5.0, 7.0), 7.0)],
        samples=[Samples(case, "driver", 64, {"driver": [1, 2, 3]})],
    )

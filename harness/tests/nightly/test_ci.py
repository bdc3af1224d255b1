"""The files in ci/, which users copy."""

import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import typer
import yaml

from launchbench.cli import app
from launchbench.core.settings import config
from launchbench.experiments.builds import cache

ROOT = Path(__file__).resolve().parents[3]
CI = ROOT / "ci"
WORKFLOWS = ["nightly.yml", "pull-request.yml"]
UNITS = ["launchbench-nightly.service", "launchbench-nightly.timer"]


def program(name):
    if not shutil.which(name):
        assert not os.environ.get("LAUNCHBENCH_REQUIRE_TOOLS"), f"{name} is missing"
        pytest.skip(f"{name} is not installed")
    return name


@pytest.mark.parametrize("name", WORKFLOWS)
def test_this_repository_uses_the_workflow(name):
    assert (ROOT / ".github/workflows" / name).read_text() == (CI / name).read_text()


def test_this_repository_uses_the_settings():
    """`accept` and `exclude` add to the copy in use."""
    assert (ROOT / "launchbench.toml").read_text().startswith((CI / "launchbench.toml").read_text())
    assert config.load(ROOT / "launchbench.toml").nightly.compilers == ["gcc", "clang"]


@pytest.mark.parametrize("name", ["nightly.yml", UNITS[0]])
def test_the_command_line_is_one_that_launchbench_takes(name):
    (line,) = re.findall(r"launchbench (nightly .*(?:\n +--.*)*)", (CI / name).read_text())
    shell = subprocess.check_output(
        ["sh", "-uc", f"printf '%s\\n' {' '.join(line.split())}"],
        env={"SINCE": "a b; c", "STORE": "my store", "GITHUB_STEP_SUMMARY": "my summary"},
        text=True,
    )
    command, *arguments = shell.splitlines()
    given = typer.main.get_command(app).get_command(None, command).make_context(command, arguments).params
    assert given.get("since") == ("a b; c" if name == "nightly.yml" else None)


@pytest.mark.parametrize("name", WORKFLOWS)
def test_the_extras_and_variables_exist(name):
    text = (CI / name).read_text()
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(re.search(r"(?:LAUNCHBENCH: \.\[|extras: )([\w,-]+)", text)[1].split(",")) <= set(extras)
    assert set(re.findall(r"(LAUNCHBENCH_\w+)=", text)) <= {cache.VARIABLE, "LAUNCHBENCH_INDEX_DIR"}


@pytest.mark.parametrize("accepted", ["", "yes"])
def test_the_actions_steps_make_calls_that_launchbench_takes_and_only_the_last_has_the_token(
    tmp_path, accepted
):
    (installed := tmp_path / "launchbench/bin/launchbench").parent.mkdir(parents=True)
    installed.write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    installed.chmod(0o755)
    _, *steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    variables = {"RUNNER_TEMP": str(tmp_path), "CONFIG": "my settings", "ACCEPTED": accepted, "NAME": "a b"}
    given = {}
    for step in steps:
        said = subprocess.check_output(["bash", "-euc", step["run"]], env=os.environ | variables, text=True)
        command, *arguments = said.splitlines()
        given |= (
            typer.main.get_command(app).get_command(None, command).make_context(command, arguments).params
        )
    assert (given["accepted"], str(given["config_file"]), given["name"]) == (
        bool(accepted),
        "my settings",
        "a b",
    )
    assert str(given["markdown"]) == str(given["file"])
    assert ["GITHUB_TOKEN" in step["env"] for step in steps] == [False, True]


def test_actionlint_passes_the_workflows():
    done = subprocess.run(
        [program("actionlint"), *(CI / name for name in WORKFLOWS)],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout) == (0, "")


def test_systemd_takes_the_units(tmp_path):
    installed = tmp_path / ".local/bin/launchbench"
    installed.parent.mkdir(parents=True)
    installed.symlink_to(shutil.which("true"))
    done = subprocess.run(
        [program("systemd-analyze"), "--user", "--man=no", "verify", *(CI / name for name in UNITS)],
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    # An unknown key is only a warning, and the system's own units may draw others.
    assert (done.returncode, [line for line in done.stderr.splitlines() if "launchbench" in line]) == (0, [])


def test_the_service_follows_a_force_push(lab, tmp_path):
    lab.commit()
    lab.git("clone", "-q", ".", tmp_path / "clone")
    lab.git("reset", "-q", "--soft", "HEAD~")
    rewritten = lab.commit()
    for line in re.findall(r"^ExecStartPre=(.*)", (CI / UNITS[0]).read_text(), re.MULTILINE):
        subprocess.run(line.split(), cwd=tmp_path / "clone", check=True)
    assert lab.git("-C", tmp_path / "clone", "rev-parse", "HEAD") == rewritten

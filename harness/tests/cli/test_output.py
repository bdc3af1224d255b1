"""Nothing that the command prints or writes leaks, becomes a command, or destroys a file."""

import gzip
import json
import os
import re
import resource
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from launchbench.core.runs import Row
from launchbench.core.store import Store
from launchbench.support import scratch
from launchbench_worker.protocol import ReasonCode

SECRET = "s3cr3tV4lu3"
LEAK = f"{'no way ' * 9}https://ci:{SECRET}@host/x in /home/ada/.cache"
COMMANDS = "a\n::error::b\r::error::c \x1b[2J##[error]d" + " ::error::e" * 12


def everything_in(folder):
    files = [file.read_bytes() for file in folder.rglob("*") if file.is_file()]
    return b"".join(gzip.decompress(each) if each[:2] == b"\x1f\x8b" else each for each in files).decode(
        errors="replace"
    )


@pytest.fixture
def stored(cli, small_run):
    """Three runs as an earlier release wrote them, of which the last has lost a row."""
    cli.store.mkdir()
    for day in (1, 2, 3):
        names = ("lost", COMMANDS, f"get[https://ci:{SECRET}@host]")
        rows = [Row(name, "", "ok", median=5.0) for name in names]
        rows[0] = rows[0] if day < 3 else Row.failed("lost", "", ReasonCode.FAILED, LEAK + COMMANDS)
        run = replace(small_run, id=f"2026010{day}-000000-000", date=f"2026-01-0{day}", results=rows)
        text = json.dumps({"format": "launchbench-run", "version": 1, **vars(run)}, default=vars)
        (cli.store / f"{run.id}.json.gz").write_bytes(gzip.compress(text.encode()))
    return Store(cli.store).files()


def test_nothing_printed_or_written_holds_a_credential_or_a_command(cli, stored, tmp_path):
    out = tmp_path / "out"
    said = [
        cli("check", "--markdown", out / "a.md", "--junit", out / "a.xml", code=3),
        cli("check", "--json", code=3),
        cli("check", "--junit", "-", code=3),
        cli("check", f"--{LEAK}", code=2),
        cli("show"),
        cli("export", "--format", "csv"),
        cli("export", "--format", "gbench"),
        cli("report", "--out", out / "site"),
    ]
    assert "/home/ada" not in everything_in(out)
    said.append(type(cli)(out / "copy")("import", *stored))
    printed = "\n".join(each.stdout + each.stderr for each in said)
    assert SECRET not in printed + everything_in(out)
    assert not re.search(r"(?m)^\s*::|##\[|\x1b", printed)


def test_a_failed_install_leaks_nothing(cli, tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    Path("install").write_text(f"echo '{'x' * 175} https://ci:{SECRET}@host'; exit 1")
    Path("launchbench.toml").write_text('[subject]\ninstall = "sh install"\npaths = ["py-ctypes"]')
    subprocess.run(
        "git init -q -b main; git add .; git -c user.name=a -c user.email=a@a commit -qm a",
        shell=True,
        check=True,
    )
    cli.variables |= {"LAUNCHBENCH_BUILD_CACHE": str(tmp_path / "builds"), "HOME": str(tmp_path)}
    done = cli("nightly", "--driver", "null", "--junit", cli.store / "a.xml", code=3)
    logs = "".join(file.read_text() for file in tmp_path.rglob("build.log"))
    assert "https://***@" in logs
    assert SECRET[:6] not in done.stdout + done.stderr + logs + everything_in(cli.store)
    assert str(tmp_path) not in everything_in(cli.store)


@pytest.mark.parametrize(
    "command", [["export", "--format", "csv", "--out"], ["check", "--markdown"], ["check", "--junit"]]
)
def test_no_output_is_written_over_a_run(cli, stored, tmp_path, command):
    (link := tmp_path / "link").symlink_to(stored[0])
    (settings := tmp_path / "launchbench.toml").touch()
    (copy := tmp_path / "copy.json").write_bytes(gzip.decompress(before := stored[0].read_bytes()))
    for file in (stored[0], link, copy, settings):
        assert "never written over" in cli(*command, file, code=2).stderr
    assert (stored[0].read_bytes(), copy.read_bytes()) == (before, gzip.decompress(before))


def command_with(cli, *arguments, limit=None, prelude="pass"):
    code = f"import os, signal; from launchbench.cli import main; {prelude}; main()"
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments), "--store", cli.store],
        preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1],) * 2)),
        capture_output=True,
        text=True,
        check=False,
    )


def test_a_full_disk_leaves_the_earlier_file(cli, stored, tmp_path):
    (file := tmp_path / "a.md").write_text("yesterday's")
    done = command_with(cli, "check", "--markdown", file, limit=(resource.RLIMIT_FSIZE, 50))
    assert (done.returncode, file.read_text(), list(tmp_path.glob(".*"))) == (2, "yesterday's", [])


@pytest.mark.parametrize("error", ["MemoryError", "KeyError"])
def test_a_crash_is_never_a_regression(cli, stored, error):
    prelude = f"from launchbench.gate import history; history.load = lambda *_: exec('raise {error}')"
    done = command_with(cli, "check", prelude=prelude)
    assert (done.returncode, "Traceback" in done.stderr) == (3, error == "KeyError")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_accept_leaves_the_settings_whole(cli, stored, tmp_path, number):
    (file := tmp_path / "launchbench.toml").write_text("# mine\n")
    prelude = "signal.signal(2, signal.default_int_handler)"
    prelude += f"; os.fsync = lambda _: os.kill(os.getpid(), {int(number)})"
    assert command_with(cli, "accept", "--config", file, prelude=prelude).returncode not in (0, 1)
    assert file.read_text() == "# mine\n"
    cli("accept", "--config", file)
    assert (file.read_text().count("[[accept]]"), list(tmp_path.glob(".*"))) == (1, [])


def test_the_next_report_removes_what_a_killed_one_left_but_not_a_living_ones(cli, stored, tmp_path):
    prelude = "from launchbench.report.site import front; front.write = lambda *_: os.kill(os.getpid(), 9)"
    command_with(cli, "report", "--out", tmp_path / "site", prelude=prelude)
    assert len(list((tmp_path / "site").glob(".partial-*"))) == 1
    with scratch.folder(tmp_path / "site") as living:
        (living / "page").touch()
        cli("report", "--out", tmp_path / "site")
        assert list((tmp_path / "site").glob(".partial-*")) == [living]


def test_a_build_ends_with_a_job_that_is_killed(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    script = "trap '' TERM; sleep 0.5; (sleep 50; echo alive) > pipe"
    steps = "import pathlib, sys; from launchbench.experiments.builds.commands import Steps"
    code = f"{steps}; Steps('it', pathlib.Path('log')).run('sh', '-c', sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", code, script], cwd=tmp_path) as job, pipe.open() as build:
        job.kill()
        assert build.read() == ""

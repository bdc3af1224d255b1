"""What every command owes a terminal, a pipe and a shell."""

import importlib.metadata
import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from launchbench.cli import app, console

COMMAND = [sys.executable, "-m", "launchbench"]
COLOUR = re.compile(r"\x1b\[(?:\d+;)*[349]\d(?:;\d+)*m")
NAMES = typer.main.get_command(app).list_commands(None)
PLAIN = {name: value for name, value in os.environ.items() if "COLO" not in name and name != "TTY_COMPATIBLE"}


def invoke(*words):
    return CliRunner().invoke(app, list(map(str, words)), prog_name="launchbench", env={"COLUMNS": "80"})


def assert_clean(text):
    assert text.strip()
    assert "\x1b" not in text
    assert "\r" not in text
    assert [line for line in text.splitlines() if len(line) > 80] == []


@pytest.fixture(scope="module")
def regressed(tmp_path_factory):
    """A store whose newest run is twice as slow as the rest."""
    folder = tmp_path_factory.mktemp("regressed")
    rows = [
        f"2026-01-{day:02},{day:07x},{'a_long_name/' * 9}x,{(200 if day > 26 else 100) + day % 3},ns"
        for day in range(1, 29)
    ]
    (folder / "history.csv").write_text("\n".join(["date,commit,benchmark,value,unit", *rows]))
    assert invoke("import", folder / "history.csv", "--store", folder / "store").exit_code == 0
    return folder / "store"


def test_the_version_is_the_packages():
    assert invoke("--version").stdout == f"launchbench {importlib.metadata.version('launchbench')}\n"


@pytest.mark.parametrize("words", [[], *([name] for name in NAMES)], ids=str)
def test_help_is_plain_whole_and_within_80_columns(words):
    done = invoke(*words, "--help")
    assert done.exit_code == 0
    assert_clean(done.stdout)
    group = typer.main.get_command(app)
    parts = group.get_command(None, words[0]).params if words else [group.get_command(None, n) for n in NAMES]
    for part in parts:
        summary = (getattr(part, "help", None) or "").split("\n\n")[0]
        assert getattr(part, "hidden", False) or "".join(summary.split()) in "".join(done.stdout.split())


@pytest.mark.parametrize("line", ["list", "show", "check --verbose", "changes", "compare latest~5 latest"])
def test_a_command_in_a_pipe_is_plain_and_within_80_columns(line, regressed, monkeypatch):
    monkeypatch.setattr(console.out.console, "_width", 80)
    assert_clean(invoke(*line.split(), "--store", regressed).stdout)


@pytest.mark.parametrize(
    ("name", "key"), [("csv", "text"), ("gbench", "benchmarks"), ("pyperf", "benchmarks")]
)
def test_export_with_json_wraps_only_what_is_not_json(name, key, regressed):
    assert key in json.loads(invoke("export", "--format", name, "--json", "--store", regressed).stdout)


def test_a_command_that_starts_workers_is_as_clean(cli):
    done = cli("explain", "launch_16_args", "--paths", "py-culite", "--driver", "null")
    assert_clean(done.stdout)
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(variables, coloured, regressed):
    reader, terminal = pty.openpty()
    environment = PLAIN | {"TERM": "xterm-256color"} | variables
    command, shown = [*COMMAND, "check", "--store", regressed], b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output so.
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert b"slower" in shown
    assert bool(COLOUR.search(shown.decode())) == coloured


@pytest.mark.parametrize(
    ("line", "code"),
    [("show --help", 0), ("list", 0), ("export latest --format csv", 0), ("check --junit j.xml", 1)],
)
def test_a_closed_pipe_changes_neither_exit_code_nor_files(line, code, regressed, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, *line.split(), "--store", regressed]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path, check=False)
    os.close(writer)
    assert done.returncode == code
    assert b"pipe" not in done.stderr.lower()
    assert (tmp_path / "j.xml").exists() == ("--junit" in line)


def test_a_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "--version"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (3, b"error: [Errno 28] No space left on device\n")


def test_a_locale_without_a_sign_gets_a_question_mark():
    code = "from launchbench.cli import streams\nwith streams.tolerant(): print('5 \\u00b5s')"
    printed = subprocess.check_output([sys.executable, "-c", code], env=PLAIN | {"PYTHONIOENCODING": "ascii"})
    assert printed == b"5 ?s\n"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("doc", ["doctor"]),
        ("run --qu", ["--quick"]),
        ("run --driver n", ["null"]),
        ("run --filter launch.launch_empty_k", ["launch.launch_empty_kernel"]),
        ("run --paths culite,py-cul", ["culite,py-culite", "culite,py-culite-replay"]),
    ],
)
def test_the_shell_is_offered_commands_options_and_values(line, offered):
    asked = {
        "_LAUNCHBENCH_COMPLETE": "complete_bash",
        "COMP_WORDS": f"launchbench {line}",
        "COMP_CWORD": str(len(line.split())),
    }
    assert CliRunner().invoke(app, prog_name="launchbench", env=asked).stdout.split() == offered


def test_bash_completes_with_the_script_that_is_shown():
    script = """
    eval "$(launchbench --show-completion; true)"
    COMP_WORDS=(launchbench doc) COMP_CWORD=1
    "$(complete -p launchbench | grep -o '_[a-z_]*')" launchbench; echo "${COMPREPLY[@]}"
    """
    folders = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    assert subprocess.check_output(["bash", "-c", script], env=PLAIN | {"PATH": folders}) == b"doctor\n"

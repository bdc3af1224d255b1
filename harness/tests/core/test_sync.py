"""A store on a git branch."""

import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

from launchbench.cli import app
from launchbench.core import sync
from launchbench.core.store import Store
from launchbench.support.errors import InputError, MeasureError


def git(folder, *arguments):
    who = ("-c", "user.name=Test", "-c", "user.email=test@localhost")
    return subprocess.check_output(["git", "-C", folder, *who, *arguments], text=True).strip()


def sound(text):
    return gzip.compress(json.dumps({"format": "launchbench-run", "text": text}).encode(), mtime=0)


@pytest.fixture
def machine(tmp_path):
    """Make a clone of one remote, with a store that holds the given files."""
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote")

    def make(name, *files, branch="results"):
        git(tmp_path, "clone", "-q", "remote", name)
        store = Store(tmp_path / name / "my store")
        for file in files:
            (store.folder / file).parent.mkdir(parents=True, exist_ok=True)
            (store.folder / file).write_bytes(sound(file))
        return sync.Branch(tmp_path / name, "origin", branch), store

    return make


def contents(store):
    return {str(file.relative_to(store.folder)): file.read_bytes() for file in store.folder.rglob("*.json*")}


def test_runs_and_verdicts_travel_and_nothing_else_does(machine, tmp_path):
    kept = ["1.json.gz", "rechecks/1/2.json.gz", "rechecks/1/ab-3.json", "culprits/a-b.json"]
    branch, store = machine(
        "a", *kept, "1.png", "site/index.html", ".nightly/slurm/1/log", ".4.json.gz.partial"
    )
    assert (branch.pull(store).files, branch.push(store).files, branch.push(store).files) == (0, 4, 0)
    listed = git(tmp_path / "remote", "ls-tree", "-r", "--name-only", "results").split()
    assert sorted(listed) == sorted([*kept, sync.MARKER])
    assert (
        git(tmp_path / "remote", "log", "--format=%an %ce", "results") == "launchbench launchbench@localhost"
    )
    assert git(branch.checkout, "status", "--porcelain") == '?? "my store/"'

    other, empty = machine("b")
    assert other.pull(empty).files == 4
    assert contents(empty) == {name: data for name, data in contents(store).items() if name in kept}
    stamp = (empty.folder / "1.json.gz").stat().st_ctime_ns
    assert other.pull(empty).files == 0
    assert (empty.folder / "1.json.gz").stat().st_ctime_ns == stamp, "the index would read it again"


def test_machines_that_push_at_once_lose_nothing(machine):
    machines = [machine(f"m{number}", f"{number}.json.gz") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: each[0].push(each[1]).files, machines)) == [1] * 4
    branch, store = machines[0]
    assert branch.pull(store).files == 3


def test_a_machine_that_loses_many_races_pushes_at_last(machine, tmp_path, monkeypatch):
    branch, store = machine("a", "1.json.gz")
    branch.push(store)
    (store.folder / "2.json.gz").write_bytes(sound("2"))
    rivals, commit = list(range(7)), sync.Branch._commit

    def overtaken(self, tip, *rest):
        if rivals:
            theirs = git(
                tmp_path / "remote", "commit-tree", "-m", str(rivals.pop()), "-p", tip, "results^{tree}"
            )
            git(tmp_path / "remote", "update-ref", "refs/heads/results", theirs)
        return commit(self, tip, *rest)

    monkeypatch.setattr(sync.Branch, "_commit", overtaken)
    monkeypatch.setattr(sync.secrets, "randbelow", lambda _most: 0)
    assert branch.push(store).files == 1


def test_a_reference_that_another_job_holds_stops_no_fetch(machine):
    other, empty = machine("b")
    branch, store = machine("a", "1.json.gz")
    branch.push(store)
    for folder in ("launchbench", "remotes/origin"):
        (other.checkout / ".git/refs" / folder).mkdir(parents=True, exist_ok=True)
        (other.checkout / ".git/refs" / folder / "results.lock").touch()
    assert other.pull(empty).files == 1


def test_a_branch_of_code_is_left_alone(machine, tmp_path):
    branch, store = machine("a", "1.json.gz", branch="main")
    git(branch.checkout, "commit", "-q", "--allow-empty", "-m", "Work")
    git(branch.checkout, "push", "-q", "origin", "HEAD:main")
    with pytest.raises(InputError, match="is not one of results"):
        branch.push(store)
    assert git(tmp_path / "remote", "rev-list", "--count", "main") == "1"


def test_a_refused_push_says_why(machine, tmp_path):
    hook = tmp_path / "remote/hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho this branch is protected; exit 1\n")
    hook.chmod(0o755)
    branch, store = machine("a", "1.json.gz")
    with pytest.raises(MeasureError, match="this branch is protected"):
        branch.push(store)


def test_the_command(machine, monkeypatch, tmp_path):
    branch, store = machine("a", "1.json.gz")

    def command(*arguments):
        return CliRunner().invoke(app, ["sync", *arguments, "--store", str(store.folder)])

    monkeypatch.chdir(branch.checkout / "my store")
    assert "does not exist" in str(command("results", "--no-push").exception)
    assert '"pushed": 1' in command("results", "--json").stdout
    (store.folder / "2.json.gz").write_bytes(sound("2"))
    assert '"pushed": 0' in command("results", "--no-push", "--json").stdout
    assert git(tmp_path / "remote", "cat-file", "-t", "results:1.json.gz") == "blob"
    assert "cannot be the name of a branch" in str(command("a:b").exception)
    assert "git ls-remote failed" in str(command("results", "--remote", "missing").exception)
    monkeypatch.chdir(Path("/"))
    assert "not a git repository" in str(command("results").exception)


def test_a_damaged_file_is_named_and_stays_behind_until_a_sound_copy_comes(machine):
    branch, store = machine("a", "1.json.gz", "2.json.gz")
    (store.folder / "2.json.gz").write_bytes(sound("2")[:-9])
    pushed = branch.push(store)
    assert (pushed.files, ["2.json.gz" in each and "cut short" in each for each in pushed.refused]) == (
        1,
        [True],
    )
    other, whole = machine("b", "2.json.gz")
    assert other.push(whole) == sync.Transfer(1, [])
    assert branch.pull(store) == sync.Transfer(1, [])
    assert (store.folder / "2.json.gz").read_bytes() == sound("2.json.gz")


def test_a_damaged_file_on_the_branch_is_not_taken_and_is_replaced(machine, monkeypatch):
    branch, store = machine("a", "1.json.gz")
    (store.folder / "1.json.gz").write_bytes(gzip.compress(b"{}"))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(sync, "_fault", lambda *_: None)
        assert branch.push(store).files == 1
    other, empty = machine("b")
    assert (len(other.pull(empty).refused), contents(empty)) == (1, {})
    (store.folder / "1.json.gz").write_bytes(sound("1"))
    assert branch.push(store) == other.pull(empty) == sync.Transfer(1, [])


def test_a_credential_that_is_stored_already_does_not_travel(machine):
    branch, store = machine("a", "1.json.gz")
    (store.folder / "1.json.gz").write_bytes(sound("no https://ci:s3cr3t@host/x"))
    assert (branch.push(store).files, branch.push(store).files) == (1, 0)
    blob = subprocess.check_output(
        ["git", "-C", branch.checkout.parent / "remote", "show", "results:1.json.gz"]
    )
    assert json.loads(gzip.decompress(blob))["text"] == "no https://***@host/x"

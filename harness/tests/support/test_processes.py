"""Child processes and locks."""

import errno
import fcntl
import os

import pytest

from launchbench.support import git, locks, processes


def test_a_variable_can_be_taken_out(monkeypatch):
    monkeypatch.setenv("GONE", "here")
    done = processes.run(
        ["sh", "-c", "echo ${GONE-gone} $ADDED; exit 4"], variables={"GONE": None, "ADDED": "x"}
    )
    assert (done.code, done.text) == (4, "gone x\n")


def test_a_child_that_times_out_leaves_no_child_of_its_own(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(TimeoutError):
        processes.run(["sh", "-c", 'sleep 600 >"$0" & wait', fifo], timeout=0.5)
    os.set_blocking(reader, True)
    assert os.read(reader, 1) == b""
    os.close(reader)


@pytest.mark.parametrize(("umask", "mode"), [(0o002, 0o664), (0o077, 0o644)])
def test_a_lock_follows_the_umask_and_is_readable_by_all(tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        with locks.held(tmp_path / "lock", pytest.fail):
            assert (tmp_path / "lock").stat().st_mode & 0o777 == mode
    finally:
        os.umask(before)


def test_a_grandchild_ends_with_its_block(tmp_path):
    with (tmp_path / "log").open("wb") as log:
        with processes.started(["sh", "-c", "sleep 60 & echo; wait"], log, piped=True) as child:
            child.stdout.readline()
            output = os.dup(child.stdout.fileno())
        # The pipe ends only when every process that holds it has.
        assert os.read(output, 1) == b""
        os.close(output)
    assert child.returncode == -9


def test_git_that_fails_raises_or_answers_nothing(tmp_path):
    with pytest.raises(git.GitError, match="git checkout failed"):
        git.run(tmp_path, "checkout", "absent", settings=["a.b=c"])
    assert git.ask(tmp_path, "checkout", "absent") is None


def test_a_file_system_without_locks_is_an_error_unless_it_is_allowed(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(OSError, match="No locks"), locks.held(tmp_path / "lock", pytest.fail):
        pass
    told = []
    with locks.held(tmp_path / "lock", pytest.fail, told.append):
        assert [error.errno for error in told] == [errno.ENOLCK]

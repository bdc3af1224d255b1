"""Another user's file or link may already have a name that launchbench wants."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
import synthetic

from launchbench.core import index
from launchbench.core.runs import Row
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.experiments import remeasure
from launchbench.experiments.builds import cache
from launchbench.gate import check, history
from launchbench.measure.machine import gpu_lock
from launchbench.support.errors import InputError, MeasureError
from launchbench.support.progress import ignore

NOBODY = 65534
as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can be two users")


@pytest.fixture
def victim(tmp_path):
    (file := tmp_path / "victim").touch()
    yield file
    assert file.read_bytes() == b""


def test_a_link_at_the_index_is_not_followed(tmp_path, victim, small_run, monkeypatch):
    monkeypatch.setenv("LAUNCHBENCH_INDEX_DIR", str(tmp_path / "shared"))
    index.location(tmp_path).symlink_to(victim)
    Store(tmp_path).add(small_run)
    assert len(history.load(Store(tmp_path), Config()).tracks) == 1


@as_root
def test_another_users_index_is_neither_read_nor_removed(tmp_path, small_run, monkeypatch):
    monkeypatch.setenv("LAUNCHBENCH_INDEX_DIR", str(tmp_path / "shared"))
    (theirs := index.location(tmp_path)).write_text("theirs")
    os.chown(theirs, NOBODY, NOBODY)
    Store(tmp_path).add(small_run)
    assert (len(history.load(Store(tmp_path), Config()).tracks), theirs.read_text()) == (1, "theirs")


def test_a_link_at_the_gpus_lock_is_named(tmp_path, victim, monkeypatch):
    monkeypatch.setenv(gpu_lock.VARIABLE, str(tmp_path))
    (tmp_path / "launchbench-gpu-a.lock").symlink_to(victim)
    with gpu_lock.GpuLock(ignore) as lock, pytest.raises(MeasureError, match="it is a link"):
        lock.hold("a")


@as_root
def test_two_users_wait_for_each_others_gpu_lock(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.chmod(0o1777)
    monkeypatch.setenv(gpu_lock.VARIABLE, ".")
    mask = os.umask(0o077)
    with gpu_lock.GpuLock(ignore) as first:
        first.hold("a")
        os.umask(mask)
        os.seteuid(NOBODY)
        try:
            with gpu_lock.GpuLock(lambda _waiting: 1 / 0) as second, pytest.raises(ZeroDivisionError):
                second.hold("a")
        finally:
            os.seteuid(0)


@pytest.mark.parametrize("kind", ["link", pytest.param("folder", marks=as_root)])
def test_another_users_builds_are_left_alone(tmp_path, monkeypatch, kind):
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path / "builds"))
    with cache._locked("a toolchain", ignore) as theirs:
        pass
    if kind == "link":
        theirs.symlink_to(theirs.rename(tmp_path / "elsewhere"))
    else:
        os.chown(theirs, NOBODY, NOBODY)
    with cache._locked("a toolchain", ignore) as ours:
        assert ours.resolve() != theirs.resolve()


def test_a_read_only_store_still_confirms_a_regression(tmp_path, monkeypatch):
    store = Store(tmp_path)
    for night, time in enumerate([100, 101, 99] * 3 + [300]):
        store.add(run := synthetic.nightly_run(night, [Row("a.b", "c", "ok", median=time, processes=5)]))
    writable = Store.check_writable

    def refuse(self):
        if self.folder.is_relative_to(tmp_path):
            raise InputError("it is read-only")
        writable(self)

    monkeypatch.setattr(Store, "check_writable", refuse)
    past, ids = history.load(store, Config()), iter("789")
    (report,) = check.newest(past, Config())
    report = remeasure.settle(report, past, Config(), lambda *_: replace(run, id=next(ids)))
    assert (report.exit_code(), Path(tmp_path, "rechecks").exists()) == (1, False)

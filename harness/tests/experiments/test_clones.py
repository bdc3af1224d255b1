"""Every commit of an ordinary clone can be built."""

import shutil
import subprocess

import pytest

from launchbench.experiments.builds.checkout import SourceTree
from launchbench.support.errors import InputError

LOCAL = ("-c", "protocol.file.allow=always")


def git(folder, *arguments):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    return subprocess.check_output(["git", "-C", folder, *who, *LOCAL, *arguments], text=True).strip()


def written(top, commit, folder):
    SourceTree(top, commit).write(folder)
    files = (
        file for file in folder.rglob("*") if file.is_file() and ".git" not in str(file.relative_to(folder))
    )
    return {str(file.relative_to(folder)): file.read_text() for file in files}


@pytest.mark.parametrize(
    "options", [["--filter=tree:0"], ["--filter=blob:none"], ["--filter=blob:none", "--sparse", "--depth=2"]]
)
def test_a_partial_clone(repository, tmp_path, options):
    old = repository.commit({"src/a": "1"})
    repository.git("tag", "v1")
    new = repository.commit({"src/a": "2", "b": "2"})
    repository.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", *options, repository.folder.as_uri(), "clone")
    for commit, files in ((new, {"src/a": "2", "b": "2"}), (old, {"src/a": "1"})):
        assert written(tmp_path / "clone", commit, tmp_path / "copy") == files
    assert git(tmp_path / "copy", "describe", "--tags", "--dirty") == "v1"
    assert (
        git(tmp_path / "clone", "status", "--porcelain"),
        git(tmp_path / "clone", "rev-parse", "HEAD"),
    ) == ("", new)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="it needs Git LFS")
def test_large_files_that_were_never_pushed(repository, tmp_path):
    repository.git("lfs", "install", "--local")
    repository.git("lfs", "track", "*.bin")
    old = repository.commit({"a.bin": "old"})
    repository.commit({"a.bin": "new"})
    assert written(repository.folder, old, tmp_path / "copy") == {"a.bin": "old"}


@pytest.mark.parametrize("initialised", [True, False])
def test_a_submodule_whose_commit_was_never_pushed(repository, tmp_path, monkeypatch, initialised):
    library = type(repository)(tmp_path / "library")
    library.commit({"x": "1"})
    git(repository.folder, "submodule", "add", "-q", "../library", "deps/lib")
    pushed = repository.commit({})
    inside = repository.folder / "deps/lib"
    (inside / "x").write_text("2")
    git(inside, "commit", "-qam", "change")
    local = repository.commit({})
    if initialised:
        assert written(repository.folder, local, tmp_path / "copy") == {"deps/lib/x": "2"}
    else:
        for each in (inside, repository.folder / ".git/modules"):
            shutil.rmtree(each)
        monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    assert written(repository.folder, pushed, tmp_path / "copy") == {"deps/lib/x": "1"}


def test_a_checkout_of_another_user_gets_gits_own_message(repository, monkeypatch):
    repository.commit({})
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    with pytest.raises(InputError, match=r"safe\.directory"):
        repository.subject("[subject]").resolve("HEAD")

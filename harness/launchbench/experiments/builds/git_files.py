"""A commit's files in a private folder.

The user's own repository writes them there. It alone knows how to fetch what a partial clone lacks, and it
has the large files of Git LFS and the submodules' commits that were never pushed. Its files, index and
references stay as they are.
"""

import os
import shutil
from pathlib import Path

from launchbench.support import git

_TIMEOUT = 3600
_PLAINLY = (
    *("core.hooksPath=/dev/null", "core.sparseCheckout=false", "core.splitIndex=false", "index.sparse=false"),
    *("core.fsmonitor=false", "submodule.recurse=false", "gc.auto=0", "maintenance.auto=false"),
)


def _git(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
    everything = {**git.OWN_REPOSITORY, "GIT_LFS_SKIP_SMUDGE": None, **variables}
    return git.run(folder, *arguments, settings=_PLAINLY, given=given, variables=everything, timeout=_TIMEOUT)


def _own_file(repository: Path, name: str) -> Path:
    return repository / os.fsdecode(_git(repository, "rev-parse", "--git-path", name).removesuffix(b"\n"))


def _lend_history(repository: Path, commit: str, folder: Path) -> None:
    """Make the folder a checkout too, since a build may ask git for its version."""
    if not (folder / ".git").is_dir():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        hashes = _git(repository, "rev-parse", "--show-object-format").decode().strip()
        _git(folder, "init", "--quiet", "--template=", f"--object-format={hashes}")
    (folder / ".git/objects/info/alternates").write_bytes(bytes(_own_file(repository, "objects")) + b"\n")
    (folder / ".git/shallow").unlink(missing_ok=True)
    if (shallow := _own_file(repository, "shallow")).exists():
        shutil.copy(shallow, folder / ".git/shallow")
    tags = _git(repository, "for-each-ref", "--format=update %(refname) %(objectname)", "refs/tags")
    _git(folder, "update-ref", "--stdin", given=tags)
    _git(folder, "update-ref", "--no-deref", "HEAD", commit)


def _submodules(folder: Path) -> dict[str, str]:
    """Return each one's commit, by its path."""
    entries = (entry.partition(b"\t") for entry in _git(folder, "ls-files", "--stage", "-z").split(b"\0"))
    return {
        os.fsdecode(path): about.split()[1].decode()
        for about, _, path in entries
        if about.startswith(b"160000")
    }


def _holder(repository: Path, name: str, path: str, commit: str) -> Path | None:
    """Return the user's copy of a submodule, if it has the commit."""
    places = (repository / path / ".git", _own_file(repository, f"modules/{name}"))
    for place in (each.parent if each.is_file() else each for each in places if each.exists()):
        if git.ask(place, "cat-file", "-e", f"{commit}^{{commit}}") is not None:
            return place
    return None


def write(repository: Path, commit: str, folder: Path) -> None:
    """Files that are right already keep their times. Raises GitError and OSError."""
    folder = folder.absolute()
    _lend_history(repository, commit, folder)
    ours = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(folder / ".git/index")}
    theirs = os.fsdecode(_git(repository, "rev-parse", "--absolute-git-dir").removesuffix(b"\n"))
    _git(folder, "read-tree", "--reset", "-u", commit, given=b"", GIT_DIR=theirs, **ours)
    _git(folder, "clean", "--quiet", "-ffdx")

    listed = git.ask(
        folder, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"
    )
    pairs = (entry.partition("\n") for entry in (listed or "").split("\0"))
    names = {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}
    for path, pinned in _submodules(folder).items():
        if holder := _holder(repository, names.get(path, path), path, pinned):
            write(holder, pinned, folder / path)
        elif path in names:
            if (folder / path / ".git").is_dir():
                shutil.rmtree(folder / path)
            # Its address may be relative to that of the whole.
            origin = git.ask(repository, "remote", "get-url", "origin") or str(repository)
            update = ("submodule", "update", "--quiet", "--init", "--recursive", "--force", "--", path)
            settings = (*_PLAINLY, f"remote.origin.url={origin}")
            git.run(folder, *update, settings=settings, variables=git.OWN_REPOSITORY, timeout=_TIMEOUT)

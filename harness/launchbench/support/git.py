"""Running git, and what it knows of commits."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from launchbench.support import processes
from launchbench.support.errors import MeasureError
from launchbench.support.processes import Variables

CHECKOUT = Path(__file__).resolve().parents[3]
"""launchbench's own, unless it was installed from a wheel."""
OWN_REPOSITORY: Variables = dict.fromkeys(
    ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
)
"""For work in a checkout of ours. In a git hook these variables would turn it on the user's repository."""
MAIN_BRANCHES = ("main", "master")
_HASH = re.compile(r"[0-9a-fA-F]{7,64}")


class GitError(MeasureError):
    pass


def run(folder: Path, *arguments: str, settings: Iterable[str] = (), **how: Any) -> bytes:
    """Return what git prints. `how` is as for processes.run. Raises GitError."""
    verb, options = arguments[0], [word for each in settings for word in ("-c", each)]
    try:
        done = processes.run(["git", "-C", folder, *options, *arguments], **how)
    except (OSError, ValueError) as error:
        raise GitError(f"git {verb} failed: {error}") from error
    if done.code:
        raise GitError(f"git {verb} failed: {' '.join(done.errors.split())}")
    return done.output


def ask(folder: Path, *arguments: str, lines: Iterable[str] = ()) -> str | None:
    """For a question that may have no answer: None where git or the repository is missing, or git fails."""
    given = "".join(f"{line}\n" for line in lines).encode()
    # A partial clone would fetch each unknown commit.
    with suppress(GitError):
        said = run(folder, *arguments, given=given, variables={"GIT_NO_LAZY_FETCH": "1"}, timeout=60)
        return said.decode(errors="replace").strip()
    return None


def top(folder: Path) -> Path | None:
    """Return the root of the folder's checkout, if any. Raises GitError if git will not open it."""
    if not any((each / ".git").exists() for each in (folder.resolve(), *folder.resolve().parents)):
        return None
    return Path(os.fsdecode(run(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def is_hash(commit: str | None) -> bool:
    return bool(commit and _HASH.fullmatch(commit))


def is_same(commit: str | None, other: str | None) -> bool:
    """Whether two names are equal, or one abbreviates the other's hash."""
    if not commit or not other:
        return False
    short, long = sorted((commit, other), key=len)
    return short == long or (bool(_HASH.fullmatch(short)) and long.lower().startswith(short.lower()))


def resolve(folders: Iterable[Path], name: str) -> str:
    """Return the hash that HEAD, a branch or a tag stands for now. Any other name stays as it is."""
    for folder in () if _HASH.fullmatch(name) else folders:
        if found := ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"):
            return found
    return name


def _known(folder: Path, hashes: list[str]) -> dict[str, str]:
    """Return the full hash of each that the repository has."""
    answers = (ask(folder, "cat-file", "--batch-check", "--buffer", lines=hashes) or "").splitlines()
    pairs = zip(hashes, map(str.split, answers), strict=False)
    return {commit: words[0] for commit, words in pairs if words[1:2] == ["commit"]}


class Ancestry:
    """How some commits are related, in the first of `folders` that has any of them."""

    def __init__(self, folders: Iterable[Path], commits: Iterable[str | None]) -> None:
        # Only hashes reach git, so a stored name can be neither an option nor a moving branch.
        hashes = [commit for commit in dict.fromkeys(commits) if commit and _HASH.fullmatch(commit)]
        self._folder = Path()
        self._full: dict[str, str] = {}
        self._descendants: dict[str, set[str]] = {}
        for folder in folders if hashes else ():
            # Git is slow to find that it lacks a commit, so a sample tells whether this is the repository.
            if not _known(folder, hashes[-30:] + hashes[:: len(hashes) // 30 + 1]):
                continue
            # A shallow clone would call related commits strangers.
            if ask(folder, "rev-parse", "--is-shallow-repository") == "false":
                self._folder, self._full = folder, _known(folder, hashes)
                break

    def _list(self, *options: str, lines: Iterable[str]) -> list[str]:
        return (ask(self._folder, "rev-list", *options, "--stdin", lines=lines) or "").split()

    def _named(self, listed: Iterable[str]) -> set[str]:
        full = set(listed)
        return {commit for commit, name in self._full.items() if name in full}

    def ranks(self) -> dict[str, int]:
        """Number the known commits so that ancestors come first."""
        if not self._full:
            return {}
        listed = self._list("--date-order", "--reverse", lines=sorted(self._full.values()))
        rank = {name: i for i, name in enumerate(listed)}
        return {commit: rank[name] for commit, name in self._full.items() if name in rank}

    def strangers(self, commit: str | None) -> set[str]:
        """Return the commits known not to be `commit` or its ancestors."""
        if commit not in self._full:
            return set()
        return self._named(self._list(lines=[*self._full.values(), f"^{self._full[commit]}"]))

    def descendants(self, commit: str) -> set[str]:
        if commit not in self._descendants and self._full and _HASH.fullmatch(commit):
            lines = [*self._full.values(), f"^{commit}"]
            self._descendants[commit] = self._named(self._list("--ancestry-path", lines=lines))
        return self._descendants.get(commit, set())

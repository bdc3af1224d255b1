"""Keeping a store on a git branch. Files are only ever added or repaired, so nothing conflicts.

It uses git's plumbing alone, which leaves the checkout's files, index and branches as they are.
"""

import gzip
import io
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from launchbench.core import records, run_file
from launchbench.core.store import Store
from launchbench.support import git, scratch
from launchbench.support.errors import InputError, MeasureError
from launchbench.support.files import write_atomically

MARKER = "launchbench-store.txt"
"""A branch without it is somebody's work, and is left alone."""
_ABOUT = b"This branch holds launchbench's run files. `launchbench sync` adds to it.\n"
_KEPT = re.compile(
    r"[0-9][\w.-]*\.json\.gz|(rechecks/[\w-]+|culprits|causes)/\w[\w.-]*\.json(\.gz)?", re.ASCII
)
"""What the history needs. Charts, logs and the dashboard stay behind, and no name leads out of the store."""
_PUSHES = 100
"""Each that is lost is one that another machine has won, so a fleet of this size cannot run out."""
_FILES_A_BATCH = 50
_IDENTITY = {"NAME": "launchbench", "EMAIL": "launchbench@localhost"}


def _fault(name: str, data: bytes) -> str | None:
    """A file of a later release is sound, so its version and its other keys are not tried."""
    try:
        document = records.parse(run_file.unpacked(io.BytesIO(data)), without="samples")
    except ValueError as error:
        return str(error)
    is_run = isinstance(document, dict) and document.get("format") == run_file.FORMAT
    return None if is_run or not name.endswith(run_file.SUFFIX) else "it is not a run file"


def _without_credentials(data: bytes) -> bytes:
    """An earlier release may have stored one."""
    plain = run_file.unpacked(io.BytesIO(data))
    if (clean := run_file.without_credentials(plain)) == plain:
        return data
    return clean if plain == data else gzip.compress(clean, 6, mtime=0)


@dataclass(frozen=True)
class Transfer:
    files: int
    refused: list[str]
    """Why each damaged file stayed where it is."""


@dataclass(frozen=True)
class Branch:
    checkout: Path
    remote: str
    name: str

    def __str__(self) -> str:
        return f"the branch {self.name} of {self.remote}"

    def _git(self, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
        try:
            return git.run(
                self.checkout,
                *arguments,
                given=given,
                variables={"GIT_TERMINAL_PROMPT": "0", **variables},
                timeout=1800,
                with_terminal=True,
            )
        except git.GitError as error:
            raise MeasureError(f"{self}: {error}") from error

    def _word(self, *arguments: str, given: bytes = b"", **variables: str) -> str:
        return self._git(*arguments, given=given, **variables).decode().strip()

    @property
    def _reference(self) -> str:
        return f"refs/heads/{self.name}"

    def _check(self) -> None:
        try:
            self._git("rev-parse", "--git-dir")
        except MeasureError as error:
            raise InputError(f"a git checkout is needed for {error}") from error
        if git.ask(self.checkout, "check-ref-format", self._reference) is None:
            raise InputError(f"{self.name!r} cannot be the name of a branch")

    def _fetch(self) -> tuple[str | None, dict[str, str]]:
        """Return the branch's commit, if it exists, and the blob of each of its files."""
        self._check()
        listed = self._word("ls-remote", "--", self.remote, self._reference).splitlines()
        if not (tip := next((line.split()[0] for line in listed if line.split()[-1] == self._reference), "")):
            return None, {}
        # A fetch that moved a reference would fail beside another job in the same checkout.
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")
        self._git("fetch", *options, "--", self.remote, self._reference)
        with suppress(MeasureError):  # It only tells the next fetch what is here already.
            self._git("update-ref", f"refs/launchbench/{self.name}", tip)
        tree = self._git("ls-tree", "-r", "-z", "--full-tree", tip).decode(errors="replace")
        blobs = {name: blob for blob, name in re.findall(r"100[0-7]{3} blob (\w+)\t([^\0]+)\0", tree)}
        if MARKER not in blobs:
            raise InputError(f"{self} is not one of results, as it lacks {MARKER}; name a new branch")
        return tip, blobs

    def _hashes(self, store: Store) -> dict[str, str]:
        """Return the blob that each of the store's files would be."""
        found = (
            file
            for each in ("*", "culprits/*", "causes/*", "rechecks/*/*")
            for file in store.folder.glob(each)
        )
        every = (file.relative_to(store.folder).as_posix() for file in found if file.is_file())
        names = sorted(filter(_KEPT.fullmatch, every))
        files = b"".join(os.fsencode(store.folder.absolute() / name) + b"\n" for name in names)
        hashes = self._word("hash-object", "--no-filters", "--stdin-paths", given=files).split()
        return dict(zip(names, hashes, strict=True))

    def _contents(self, blobs: dict[str, str], names: list[str]) -> Iterator[tuple[str, bytes]]:
        for first in range(0, len(names), _FILES_A_BATCH):
            batch = names[first : first + _FILES_A_BATCH]
            asked = "".join(f"{blobs[name]}\n" for name in batch).encode()
            data, at = self._git("cat-file", "--batch=%(objectsize)", given=asked), 0
            for name in batch:
                start = data.index(b"\n", at) + 1
                at = start + int(data[at:start]) + 1
                yield name, data[start : at - 1]

    def pull(self, store: Store, *, must_exist: bool = False) -> Transfer:
        """Take what the store lacks or has damaged. Its sound files stay untouched, and so stay indexed."""
        store.check_writable()
        tip, blobs = self._fetch()
        if must_exist and not tip:
            raise InputError(f"{self} does not exist")
        ours = self._hashes(store)
        differing = (name for name in blobs if _KEPT.fullmatch(name) and ours.get(name) != blobs[name])
        names = [
            name for name in differing if name not in ours or _fault(name, (store.folder / name).read_bytes())
        ]
        refused = []
        for name, data in self._contents(blobs, names):
            if fault := _fault(name, data):
                refused.append(f"{name} on {self} is damaged, and was not taken: {fault}")
            else:
                (store.folder / name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(store.folder / name, _without_credentials(data))
        return Transfer(len(names) - len(refused), refused)

    def _commit(self, tip: str | None, blobs: dict[str, str]) -> str:
        blobs = dict(blobs)
        if not tip:
            blobs[MARKER] = self._word("hash-object", "-w", "--stdin", given=_ABOUT)
        entries = "".join(f"100644 {blob}\t{name}\n" for name, blob in blobs.items()).encode()
        with scratch.folder() as folder:
            index = str(folder / "index")
            self._git("read-tree", tip or "--empty", GIT_INDEX_FILE=index)
            self._git("update-index", "--index-info", given=entries, GIT_INDEX_FILE=index)
            tree = self._word("write-tree", GIT_INDEX_FILE=index)
        # Git would otherwise publish the user's and the host's names, or refuse to guess them.
        who = {
            f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in _IDENTITY.items()
        }
        parents = ("-p", tip) if tip else ()
        return self._word(
            "commit-tree", "--no-gpg-sign", "-m", "Add results", *parents, tree, given=b"", **who
        )

    def _offer(self, store: Store, theirs: dict[str, str], refused: list[str]) -> dict[str, str]:
        """Return the blobs of the sound files that the branch lacks or has damaged."""
        ours = self._hashes(store)
        differing = [name for name in ours if theirs.get(name, ours[name]) != ours[name]]
        damaged = [name for name, data in self._contents(theirs, differing) if _fault(name, data)]
        names: list[str] = []
        with scratch.folder() as folder:
            for name in [*damaged, *(name for name in ours if name not in theirs)]:
                if fault := _fault(name, data := (store.folder / name).read_bytes()):
                    refused.append(f"{store.folder / name} is damaged, and was not added to {self}: {fault}")
                else:
                    (folder / str(len(names))).write_bytes(_without_credentials(data))
                    names.append(name)
            files = b"".join(bytes(folder / str(number)) + b"\n" for number in range(len(names)))
            hashes = self._word("hash-object", "-w", "--no-filters", "--stdin-paths", given=files).split()
        return dict(zip(names, hashes, strict=True))

    def push(self, store: Store) -> Transfer:
        tip, blobs = self._fetch()
        refused: list[str] = []
        offer = self._offer(store, blobs, refused)
        for attempt in range(1, _PUSHES + 1):
            if not (offer := {name: blob for name, blob in offer.items() if blobs.get(name) != blob}):
                break
            change = f"{self._commit(tip, offer)}:{self._reference}"
            try:
                self._git("push", "--quiet", "--no-verify", "--", self.remote, change)
                break
            except MeasureError:
                # Another machine may have pushed first. Any other refusal will not pass.
                time.sleep(secrets.randbelow(min(300 * attempt, 5000)) / 1000)
                before, (tip, blobs) = tip, self._fetch()
                if tip == before or attempt == _PUSHES:
                    raise
        return Transfer(len(offer), refused)

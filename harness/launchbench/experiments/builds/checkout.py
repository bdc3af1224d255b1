"""What to build of the user's repository: a commit, and any edits on top of it."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from launchbench.experiments.builds import git_files
from launchbench.experiments.builds.subject import Subject
from launchbench.support import git
from launchbench.support.errors import BuildError


@dataclass(frozen=True)
class SourceTree:
    top: Path
    commit: str
    edited: tuple[str, ...] = ()
    """The tracked files that are taken from the working tree."""

    @classmethod
    def of(cls, subject: Subject, revision: str | None) -> Self:
        """None stands for the tracked files as they are now."""
        top = Path(subject.ask_git("rev-parse", "--show-toplevel") or subject.repository)
        if revision is not None:
            return cls(top, subject.resolve(revision))
        # The plain `git diff` would rewrite the user's index.
        listing = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no")
        if (changes := git.ask(top, "--no-optional-locks", *listing)) is None:
            raise BuildError(f"git cannot tell what has changed in {top}")
        entries = [entry for entry in changes.split("\0") if entry]
        names = (entry.split(" ", 10 if entry.startswith("u") else 8)[-1] for entry in entries)
        source = cls(top, subject.resolve("HEAD"), tuple(names))
        if nested := [name for name in source.edited if (top / name / ".git").exists()]:
            raise BuildError(f"the submodule {nested[0]} has changes, which must be committed to be built")
        return source

    @cached_property
    def key(self) -> str:
        """Taken once, so that an edit made during a build is not counted as part of it."""
        digest = hashlib.sha256()
        for name in self.edited:
            file = self.top / name
            content = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
            digest.update(os.fsencode(repr((name, content, os.access(file, os.X_OK)))))
        return f"{self.commit[:16]}+{digest.hexdigest()[:12]}" if self.edited else self.commit[:16]

    def write(self, folder: Path) -> None:
        """Files that are right already keep their times, so that a build tool does only what is new."""
        try:
            git_files.write(self.top, self.commit, folder)
        except (git.GitError, OSError):  # An interruption may have left it locked or half made.
            shutil.rmtree(folder, ignore_errors=True)
            try:
                git_files.write(self.top, self.commit, folder)
            except (git.GitError, OSError) as error:
                raise BuildError(f"{self.commit[:10]} cannot be checked out: {error}") from error
        for name in self.edited:
            theirs, ours = self.top / name, folder / name
            if not ours.is_dir() or ours.is_symlink():
                ours.unlink(missing_ok=True)
            if theirs.is_file() or theirs.is_symlink():
                shutil.rmtree(ours, ignore_errors=True)
                ours.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(theirs, ours, follow_symlinks=False)

"""The code being tracked: culite, or the library that [subject] names."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from launchbench.core.settings.config import Config
from launchbench.measure import selection
from launchbench.measure.machine import environment
from launchbench.support import git
from launchbench.support.errors import InputError
from launchbench_worker.protocol import DRIVER

CULITE_PATHS = ("culite", "culite-replay", "py-culite", "py-culite-replay", "py-pybind11")


def _is_launchbench(folder: Path) -> bool:
    return (folder / "cpp/include/culite").is_dir() and (folder / "benchmarks/catalogue.json").is_file()


def _top(folder: Path) -> Path | None:
    try:
        return git.top(folder) if folder.is_dir() else None
    except git.GitError as error:
        raise InputError(f"{folder} cannot be used: {error}") from error


@dataclass(frozen=True)
class Subject:
    config: Config

    @property
    def is_culite(self) -> bool:
        return self.config.subject is None

    @cached_property
    def repository(self) -> Path:
        """A folder in a git checkout. Raises InputError where there is none."""
        if self.config.subject:
            folder = self.config.resolve(self.config.subject.repository).resolve()
            if not _top(folder):
                raise InputError(f"{self.config.file}: subject.repository, {folder}, is not a git checkout")
            if not git.ask(folder, "rev-parse", "--verify", "--quiet", "HEAD"):
                raise InputError(f"the subject's repository, {folder}, has no commit yet")
            return folder
        for folder in self.config.repositories():
            if (top := _top(folder)) and _is_launchbench(top):
                return top
            if top:  # A name such as HEAD means a commit of this repository, not one of launchbench's.
                raise InputError(
                    f"{top} is not a clone of launchbench. To measure its commits, say how to install it "
                    f"under [subject] in {self.config.file}. To measure culite's, run this in that clone"
                )
        raise InputError(
            "this needs a source tree to build: run it in a git clone of launchbench, "
            f"or name your own library under [subject] in {self.config.file}"
        )

    @property
    def python(self) -> str | None:
        name = self.config.subject and self.config.subject.python
        return str(self.config.resolve(name).absolute()) if name and "/" in name else name or None

    @property
    def plugins(self) -> list[Path]:
        own = self.config.subject.plugins if self.config.subject else []
        return [self.config.resolve(name) for name in dict.fromkeys([*self.config.plugins, *own])]

    @property
    def programs(self) -> list[str]:
        return self.config.subject.programs if self.config.subject else []

    def can_change(self, path: str) -> bool:
        """Whether its commits can change the rows of a path."""
        return path != DRIVER if self.programs else path in self.paths

    @cached_property
    def paths(self) -> list[str]:
        if self.config.subject is None:
            return list(CULITE_PATHS)
        if self.config.subject.paths or self.programs:
            return self.config.subject.paths
        built_in = selection.built_in().paths
        brought = [name for name in self.select([], None).suite.paths if name not in built_in]
        if not brought:
            raise InputError(
                f"{self.config.file}: [subject] needs `paths`, `programs`, or `plugins` that bring a path"
            )
        return brought

    def select(
        self, patterns: Sequence[str], paths: str | None, more: Sequence[Path] = ()
    ) -> selection.Selection:
        if self.programs:  # Only they know their benchmarks.
            return selection.Selection(
                selection.built_in(), [], [], [], list(patterns), paths.split(",") if paths else None
            )
        chosen = selection.select(patterns, paths, [*self.plugins, *more])
        return replace(
            chosen,
            cpp_flags=shlex.split(self.config.cpp_flags),
            cpp_folder=self.config.file.parent,
            only_theirs=bool(paths and not self.is_culite and DRIVER not in map(str.strip, paths.split(","))),
        )

    def ask_git(self, *arguments: str) -> str | None:
        return git.ask(self.repository, *arguments)

    def is_shallow(self) -> bool:
        return self.ask_git("rev-parse", "--is-shallow-repository") == "true"

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask_git("merge-base", "--is-ancestor", older, newer) is not None

    def find(self, revision: str) -> str | None:
        return self.ask_git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def resolve(self, revision: str) -> str:
        if commit := self.find(revision):
            return commit
        hint = ", a shallow clone: `git fetch --unshallow` brings its history" if self.is_shallow() else ""
        raise InputError(f"there is no revision {revision!r} in {self.repository}{hint}")

    def branch_of(self, commit: str) -> str:
        if commit == self.find("HEAD"):
            return environment.branch_of(self.repository, self.config.main_branches)
        return environment.main_branch_with(self.repository, commit, self.config.main_branches)

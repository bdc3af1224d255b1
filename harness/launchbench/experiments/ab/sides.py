"""What the name of a side stands for."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, cast, get_args

from launchbench.experiments.builds import cache, culite, folder, release
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Cxx, Interpreter, Toolchain
from launchbench.measure.build import Build, Origin
from launchbench.support import git, scratch
from launchbench.support.errors import InputError
from launchbench.support.progress import Notify

Kind = Literal["rev", "tree", "build", "python", "program", "pip", "compiler"]


@dataclass(frozen=True)
class Side:
    name: str
    kind: Kind
    target: str

    @property
    def is_built(self) -> bool:
        return self.kind in ("rev", "tree", "compiler")


def _of_folder(place: Path, subject: Subject) -> Kind | None:
    if (place / folder.MANIFEST).is_file() or (place / "CMakeCache.txt").is_file():
        return "build"
    if (place / "bin/python").exists():
        return "python"
    if git.ask(place, "rev-parse", "--show-toplevel") and place.resolve() == subject.repository:
        return "tree"
    return None


def _of_file(name: str, subject: Subject) -> Kind | None:
    is_python = re.fullmatch(r"python[\d.]*t?", Path(name).name)
    if os.path.isdir(name):  # noqa: PTH112 - unlike Path's method, it survives a name that is too long
        return _of_folder(Path(name), subject)
    if is_python and shutil.which(name):
        return "python"
    return "program" if os.access(name, os.X_OK) else None


def identify(name: str, subject: Subject) -> Side:
    """Tell the kind without building or running anything. KIND:NAME settles any doubt."""
    prefix, _, rest = name.partition(":")
    if name == ".":
        return Side("the working tree", "tree", str(subject.repository))
    if prefix == "pip":
        release.requirements(rest)
        return Side(rest, "pip", rest)
    if rest and prefix in get_args(Kind) and prefix != "tree":
        return Side(rest, cast("Kind", prefix), subject.resolve(rest) if prefix == "rev" else rest)
    kind, commit, no_repository = _of_file(name, subject), None, None
    try:
        commit = subject.find(name)
    except InputError as error:
        no_repository = error
    if kind and commit:
        raise InputError(f"{name} is both a revision and a file: write rev:{name} or ./{name}")
    if commit:
        return Side(name, "rev", commit)
    if kind:
        return Side(name, kind, name)
    if os.path.lexists(name):
        raise InputError(f"{name} is not a build folder, a Python environment or a program that can be run")
    if no_repository:
        raise InputError(f"there is no file {name}, and as a revision {no_repository}")
    return Side(name, "rev", subject.resolve(name))


def usual_paths(sides: Sequence[Side], subject: Subject, plugins: Sequence[Path] | None) -> str | None:
    """Return those that environments can differ in, or None for the subject's own."""
    if not subject.is_culite or not all(side.kind in ("python", "pip") for side in sides):
        return None
    bindings = subject.select([], None, plugins or ()).suite.bindings
    named = {release.normal(release.requirements(side.target)[0]) for side in sides if side.kind == "pip"}
    own = [
        path
        for path, kind in bindings.items()
        if {release.normal(kind.distribution or ""), release.normal(kind.module)} & named
        or any(name.startswith(f"{kind.module}-cuda") for name in named)
    ]
    return ",".join(own or bindings)


@contextmanager
def prepared(
    sides: Sequence[Side], subject: Subject, toolchain: Toolchain, paths: Sequence[str], notify: Notify
) -> Iterator[list[Build]]:
    def build(side: Side, work: Path) -> Build:
        if side.kind == "python":
            return Build(side.name, Interpreter.find(side.target).program, origin=Origin())
        if side.kind == "pip":
            return cache.of_release(side.target, toolchain.python, side.name, notify)
        if side.kind == "compiler":
            own = replace(toolchain, cxx=compilers[side])
            return replace(cache.get(subject, None, own, paths, notify), name=side.name)
        if side.kind != "build":
            revision = side.target if side.kind == "rev" else None
            return replace(cache.get(subject, revision, toolchain, paths, notify), name=side.name)
        place = Path(side.target)
        if (place / "CMakeCache.txt").is_file():
            tree, place = place, Path(tempfile.mkdtemp(dir=work))
            culite.gather(tree, toolchain.python or Interpreter.find(None), place)
        return folder.load(place, side.name, paths, toolchain.python)

    # What needs no building comes first, so that a mistake in it costs no time.
    in_order = sorted(dict.fromkeys(sides), key=lambda side: side.is_built)
    compilers = {side: Cxx.find(side.target) for side in sides if side.kind == "compiler"}
    if gcc := next((each for each in compilers.values() if each.family == "gcc"), None):
        compilers = {side: each.with_headers_of(gcc) for side, each in compilers.items()}
    with scratch.folder() as work:
        builds = {side: build(side, work) for side in in_order}
        yield [builds[side] for side in sides]

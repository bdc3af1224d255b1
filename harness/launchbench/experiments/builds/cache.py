"""Finished builds, kept for each repository and toolchain."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from launchbench.experiments.builds import cpp_subject, culite, folder, package, release, user_build
from launchbench.experiments.builds.checkout import SourceTree
from launchbench.experiments.builds.commands import Steps
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Interpreter, Toolchain
from launchbench.measure.build import INSTALLED, Build, Origin
from launchbench.support import locks
from launchbench.support.errors import InputError
from launchbench.support.files import cache_folder, is_own
from launchbench.support.progress import Message, Notify

VARIABLE = "LAUNCHBENCH_BUILD_CACHE"
_KEPT = 20
_IN_USE_SECONDS = 2 * 86400
"""A build that was asked for this lately is never removed, since a job may be measuring it."""
_TOOL_VARIABLES = ("CC", "CXX", "CFLAGS", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "CMAKE_ARGS", "RUSTFLAGS")
"""A subject's own build reads these. One side must not come from the cache with other values."""


def root() -> Path:
    return Path(os.environ.get(VARIABLE) or cache_folder("builds")).absolute()


@contextmanager
def _locked(identity: object, notify: Notify) -> Iterator[Path]:
    """Renaming a class or a field of `identity` changes its repr, and costs every user a rebuild."""
    place = root() / hashlib.sha256(os.fsencode(repr(identity))).hexdigest()[:12]
    if not is_own(place):  # Another user's builds could be anything, and cannot be added to.
        place = place.with_name(f"{place.name}-{os.getuid()}")
    if not is_own(place):
        raise InputError(f"{place} is a link, or another user's; {VARIABLE} names another folder for builds")
    waiting = Message("Another job is building with this toolchain. Waiting for it.")
    with ExitStack() as stack:
        try:
            (place / "built").mkdir(parents=True, exist_ok=True)
            stack.enter_context(locks.held(place / "lock", lambda: notify(waiting)))
        except OSError as error:
            raise InputError(
                f"builds cannot be kept in {root()} ({error.strerror}); {VARIABLE} names another folder"
            ) from error
        yield place


def _begin(target: Path, what: str, notify: Notify, verb: str = "Building") -> Steps:
    by_age = sorted(target.parent.iterdir(), key=lambda each: each.stat().st_mtime)
    for old in by_age[:-_KEPT]:
        if time.time() - old.stat().st_mtime > _IN_USE_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    notify(Message(f"{verb} {what}."))
    return Steps(what, target / "build.log")


def _serving(place: Path, source: SourceTree, parts: frozenset[str], timed: bool) -> Path | None:
    """A build with more parts will do, unless its time is wanted."""
    for manifest in sorted(place.glob(f"built/{source.key}-*/{folder.MANIFEST}")):
        has = set(manifest.parent.name.split("-")[1:])
        if has == parts | {"timed"} if timed else has >= parts:
            return manifest.parent
    return None


def _culite(
    source: SourceTree, toolchain: Toolchain, paths: Sequence[str], name: str, timed: bool, notify: Notify
) -> Build:
    cxx, python = toolchain.required_cxx(), toolchain.python or Interpreter.find(None)
    parts = folder.parts_for(paths)
    identity = (source.top, cxx, python.program, python.version, culite.surroundings())
    with _locked(identity, notify) as place:
        if (target := _serving(place, source, parts, timed)) is None:
            variables = culite.variables(with_module=folder.MODULE in parts, timed=timed)
            target = place / "built" / "-".join([source.key, *sorted(parts), "timed" if timed else "plain"])
            steps = _begin(
                target, f"culite at {name} with {cxx.family} {cxx.version} {cxx.compiler.flags}", notify
            )
            source.write(place / "source")
            cmake = culite.CMakeBuild(
                place / "source", place / "tree", cxx, python, replace(steps, variables=variables)
            )
            folder.write(target, cmake.build(parts, source, target, timed=timed))
        os.utime(target)
    return folder.load(target, name, paths, python)


def _package(subject: Subject, source: SourceTree, toolchain: Toolchain, name: str, notify: Notify) -> Build:
    assert subject.config.subject
    cxx, base = toolchain.cxx, toolchain.python or Interpreter.find(subject.python)
    if cxx is None and cpp_subject.paths_of(subject):
        cxx = toolchain.required_cxx()
    identity = (subject.repository, subject.config.subject.install, cxx, base.program, base.version)
    tools = [os.environ.get(each, "") for each in _TOOL_VARIABLES]
    with _locked((identity, tools, user_build.identity(subject)), notify) as place:
        target = place / "built" / source.key
        if not user_build.is_done(target):
            user_build.make(subject, source, base, cxx, target, _begin(target, name, notify))
        os.utime(target)
    return user_build.load(subject, base, cxx, target, name)


def of_release(requirements: str, python: Interpreter | None, name: str, notify: Notify) -> Build:
    base = python or Interpreter.find(None)
    identity = release.requirements(requirements), None if release.is_pinned(requirements) else time.time_ns()
    with _locked(("releases", base.program, base.version), notify) as place:
        target = place / "built" / hashlib.sha256(os.fsencode(repr(identity))).hexdigest()[:16]
        if not (done := target / "installed").exists():
            release.install(requirements, base, target, _begin(target, name, notify, "Installing"))
            done.touch()
        os.utime(target)
    return Build(name, str(package.python_in(target)), origin=Origin())


def get(
    subject: Subject,
    revision: str | None,
    toolchain: Toolchain,
    paths: Sequence[str],
    notify: Notify,
    *,
    timed: bool = False,
) -> Build:
    """Return a build of `revision`, or of the tracked files as they are now, that serves `paths`.

    Raises BuildError. `timed` builds from nothing and with no compiler cache, to learn how long that takes.
    """
    source = SourceTree.of(subject, revision)
    name = revision[:10] if revision == source.commit else revision or "the working tree"
    if subject.is_culite:
        build = _culite(source, toolchain, paths, name, timed, notify)
    else:
        build = _package(subject, source, toolchain, name, notify)
    return replace(build, origin=Origin(source.commit, subject.branch_of(source.commit), bool(source.edited)))


def current(subject: Subject, notify: Notify) -> Build:
    """Return what `run` measures: the installed culite, or the user's subject as it is now."""
    return INSTALLED if subject.is_culite else get(subject, None, Toolchain.find(), subject.paths, notify)

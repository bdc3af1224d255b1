"""Building one commit of the user's subject, whatever it consists of."""

import os
import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from launchbench.core.cases import NATIVE_DIR
from launchbench.experiments.builds import cpp_subject, package
from launchbench.experiments.builds.checkout import SourceTree
from launchbench.experiments.builds.commands import Steps, cpu_seconds
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Cxx, Interpreter
from launchbench.measure import cpp_plugins
from launchbench.measure.build import Build
from launchbench.support.errors import BuildError, InputError

_DONE = "installed"
"""Written last, with the CPU seconds of the build."""


def identity(subject: Subject) -> tuple[object, ...]:
    """What shapes a build besides its commit, its toolchain and the install command."""
    assert subject.config.subject
    sources = [path.source.read_bytes() for path in cpp_subject.paths_of(subject) if path.source]
    # A plug-in is compiled against the installed headers, which only the installed driver loops fit.
    headers = sorted((NATIVE_DIR / "include").rglob("*.*")) if sources else []
    plugins = (sources, subject.config.cpp_flags, [file.read_bytes() for file in headers]) if sources else ()
    return subject.config.subject.build, plugins, bool(package.modules_of(subject))


def is_done(target: Path) -> bool:
    return (target / _DONE).exists()


def _checkout(subject: Subject, target: Path) -> Path:
    return target / "source" / (subject.ask_git("rev-parse", "--show-prefix") or "")


def _compiler_variables(cxx: Cxx | None) -> dict[str, str]:
    """A Python extension may be C, so the C compiler of the same family is named too."""
    if cxx is None:
        return {}
    flags, program = shlex.join(cxx.flags), Path(cxx.program)
    twin = program.with_name(re.sub(r"g\+\+", "gcc", program.name.replace("clang++", "clang")))
    for_c = {"CC": str(twin), "CFLAGS": flags} if twin != program and shutil.which(twin) else {}
    return {"CXX": cxx.program, "CXXFLAGS": flags, **for_c}


def make(
    subject: Subject, source: SourceTree, base: Interpreter, cxx: Cxx | None, target: Path, steps: Steps
) -> None:
    assert subject.config.subject
    source.write(target / "source")
    checkout, steps, seconds = (
        _checkout(subject, target),
        replace(steps, variables=_compiler_variables(cxx)),
        0.0,
    )
    if command := subject.config.subject.build:
        variables = dict(steps.variables)
        with suppress(InputError):  # Programs need not use CUDA.
            variables |= cpp_plugins.cuda_variables(target)
        seconds += replace(steps, variables=variables).run("sh", "-ec", command, folder=checkout)
    if package.modules_of(subject):
        seconds += package.install(subject, checkout, base, target, steps)
    compiler, begun = (cxx.program, *cxx.flags) if cxx else (), cpu_seconds()
    flags = shlex.split(subject.config.cpp_flags)
    try:
        cpp_subject.compile_all(subject, cpp_plugins.Compilation(flags, checkout, compiler), target)
    except BuildError as error:
        raise BuildError(f"{steps.what}: {error}") from error
    (target / _DONE).write_text(f"{seconds + cpu_seconds() - begun:.1f}")


def _require_own_libraries(checkout: Path) -> None:
    """The loader would take another copy in every commit's place, and that would never change."""
    folders = [Path(each) for each in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if each]
    for built in checkout.rglob("lib*.so*") if folders else ():
        if other := next(
            (each / built.name for each in folders if os.access(each / built.name, os.R_OK)), None
        ):
            raise InputError(
                f"{other} would be loaded in place of each commit's own. "
                "Take its folder out of LD_LIBRARY_PATH"
            )


def load(subject: Subject, base: Interpreter, cxx: Cxx | None, target: Path, name: str) -> Build:
    """Raises BuildError if the build lacks what is to be measured."""
    programs = tuple(_checkout(subject, target) / program for program in subject.programs)
    for file, program in zip(programs, subject.programs, strict=True):
        if not file.is_file() or not os.access(file, os.X_OK):
            raise BuildError(f"{name}: the build command left no program {program} in the checkout")
    native, is_python = cpp_subject.paths_of(subject), bool(package.modules_of(subject))
    if is_python or programs:
        _require_own_libraries(_checkout(subject, target))
    if is_python:
        package.require_installed_there(subject, target, name)
    elif not native and not programs:
        raise BuildError(f"{name}: none of the subject's paths is a Python path or a C++ plug-in")
    return Build(
        name,
        str(package.python_in(target)) if is_python else base.program,
        compiler=cxx.compiler if cxx else None,
        plugin_layouts=cpp_subject.libraries_in(target, native),
        base_python=base.program,
        own_paths=tuple(subject.paths),
        programs=programs,
        cpu_seconds=float((target / _DONE).read_text() or 0) or None,
    )

"""Installing the user's subject into an environment of its own."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from launchbench.experiments.builds.commands import Steps
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Interpreter
from launchbench.support import processes
from launchbench.support.errors import BuildError

_WHERE = """
import importlib.util, sys
spec = importlib.util.find_spec(sys.argv[1])
print(spec and (spec.origin or list(spec.submodule_search_locations)[0]) or "")
"""


def python_in(target: Path) -> Path:
    return target / "venv/bin/python"


def where(python: Path, module: str) -> str:
    """Return the file that a worker would import, or nothing."""
    return processes.run([python, "-P", "-c", _WHERE, module]).text.strip().rpartition("\n")[2]


def _make_environment(base: Interpreter, target: Path, steps: Steps) -> None:
    """It sees the interpreter's packages, so large dependencies are not installed for each commit."""
    steps.run(base.program, "-m", "venv", "--without-pip", target / "venv")
    (packages,) = (target / "venv").glob("lib/python*/site-packages")
    (packages / "outer-packages.pth").write_text("".join(f"{folder}\n" for folder in base.packages))
    if not where(python_in(target), "pip") and where(python_in(target), "ensurepip"):
        steps.run(python_in(target), "-m", "ensurepip")
    for name in ("pip", "pip3"):
        shim = target / "venv/bin" / name
        shim.write_text(f'#!/bin/sh\nexec {shlex.quote(str(python_in(target)))} -m pip "$@"\n')
        shim.chmod(0o755)


def modules_of(subject: Subject) -> list[str]:
    """Those of its Python paths. A subject with none is not installed."""
    bindings = subject.select([], None).suite.bindings
    return list(dict.fromkeys(bindings[path].module for path in subject.paths if path in bindings))


def _places(subject: Subject, target: Path) -> dict[str, str]:
    return {module: where(python_in(target), module) for module in modules_of(subject)}


def _any_within(places: dict[str, str], target: Path) -> bool:
    return any(place and Path(place).resolve().is_relative_to(target.resolve()) for place in places.values())


def require_installed_there(subject: Subject, target: Path, what: str) -> None:
    """Any other copy of the subject would be measured in every revision's place, and never change."""
    if not _any_within(places := _places(subject, target), target):
        found = "; ".join(f"{name} is {f'at {at}' if at else 'missing'}" for name, at in places.items())
        raise BuildError(
            f"{what}: the install command put no module of the subject's paths into the build's "
            f"environment ({found})"
        )


def install(subject: Subject, checkout: Path, base: Interpreter, target: Path, steps: Steps) -> float:
    """Return the CPU seconds that it took. Each build has its own checkout, so an editable install stays."""
    assert subject.config.subject
    _make_environment(base, target, steps)
    variables = {
        **steps.variables,
        "PATH": os.pathsep.join([str(target / "venv/bin"), os.environ.get("PATH", "")]),
        "VIRTUAL_ENV": str(target / "venv"),
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    command = "sh", "-ec", subject.config.subject.install
    seconds = replace(steps, variables=variables).run(*command, folder=checkout)
    if any((places := _places(subject, target)).values()) and not _any_within(places, target):
        # pip installs nothing where the interpreter's own copy is of the very version that a commit pins.
        return replace(steps, variables=variables | {"PIP_IGNORE_INSTALLED": "1"}).run(
            *command, folder=checkout
        )
    return seconds

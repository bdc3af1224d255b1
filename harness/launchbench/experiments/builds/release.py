"""Published releases as sides, each installed by pip into an environment of its own."""

import re
import shlex
from pathlib import Path

from launchbench.experiments.builds import package
from launchbench.experiments.builds.commands import Steps
from launchbench.experiments.builds.toolchain import Interpreter
from launchbench.support.errors import InputError

_PINNED = re.compile(r"[\w.-]+(\[[\w, .-]*\])? *===? *(?P<version>\w[\w.+!-]*)")


def requirements(text: str) -> list[str]:
    """Several are parted by spaces, as on pip's command line."""
    try:
        words = shlex.split(re.sub(r" *(===?|[<>~!]=|[<>]) *", r"\1", text))
    except ValueError as error:
        raise InputError(f"pip:{text} cannot be split into requirements: {error}") from error
    if not words or any(word.startswith("-") for word in words):
        raise InputError(
            f"pip:{text} must name requirements, as in pip:cuda-bindings==13.2.0. Give pip's options in its "
            "variables, such as PIP_INDEX_URL"
        )
    return words


def is_pinned(text: str) -> bool:
    """Anything else may stand for another release tomorrow."""
    return all(map(_PINNED.fullmatch, requirements(text)))


def version(text: str) -> str | None:
    """Of the first requirement, if that is pinned."""
    return found["version"] if (found := _PINNED.fullmatch(requirements(text)[0])) else None


def normal(distribution: str) -> str:
    """Return the package that a requirement names, in one spelling."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", distribution)[0]).lower()


def install(text: str, base: Interpreter, target: Path, steps: Steps) -> None:
    """It sees no other packages, so nothing that is installed elsewhere can stand in for the release."""
    python = package.python_in(target)
    steps.run(base.program, "-m", "venv", "--without-pip", target / "venv")
    if package.where(Path(base.program), "pip"):
        pip: list[str | Path] = [base.program, "-P", "-m", "pip", "--python", python]
    else:
        steps.run(python, "-m", "ensurepip")
        pip = [python, "-P", "-m", "pip"]
    steps.run(*pip, "install", "--disable-pip-version-check", "--ignore-installed", *requirements(text))

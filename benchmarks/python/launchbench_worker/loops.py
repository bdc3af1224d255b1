"""Making a timed loop from its statement, as timeit does.

Each loop is then code of its own, which the interpreter specializes for that one call.
"""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from launchbench_worker.binding import Loop

_TEMPLATE = """
def make({names}):
    def loop(batch):
        for values in batch:
{statement}
        return {result}
    return loop
"""


def fail(status: object) -> NoReturn:
    raise RuntimeError(f"the call returned {status!r}")


def timed(statement: str, result: str = "None", /, **names: object) -> Loop:
    """Return the loop that runs `statement` for each entry, `values`, of a batch, and returns `result`.

    Both may use `names`, and `fail(status)`.
    """
    names["fail"] = fail
    source = _TEMPLATE.format(
        names=", ".join(names), statement=textwrap.indent(statement, " " * 12), result=result
    )
    made: dict[str, Callable[..., Loop]] = {}
    exec(compile(source, "<timed loop>", "exec"), {}, made)
    return made["make"](**names)


class Cleanup:
    """For Operation.keep: releases a handle when the operation is dropped."""

    def __init__(self, release: Callable[..., object], *arguments: Any) -> None:
        self._release = release
        self._arguments = arguments

    def __del__(self) -> None:
        self._release(*self._arguments)


def spread(arguments: Sequence[object], prefix: str = "a") -> tuple[str, dict[str, object]]:
    """Return an argument list as text, and the names that it uses."""
    names = {f"{prefix}{index}": argument for index, argument in enumerate(arguments)}
    return ", ".join(names), names

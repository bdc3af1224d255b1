"""The Python functions of one operation, from cProfile."""

import cProfile
import hashlib
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from launchbench_worker import sampler, timers
from launchbench_worker.active_path import ActivePath
from launchbench_worker.catalogue import Case
from launchbench_worker.protocol import BreakDown, BrokenDown, Failed, Function

BUILT_IN = "built in"
_TRIES = 15
"""The quickest counts, since noise only ever adds time."""
_OPERATIONS = 32
_DEEPEST = 30


def _place(file: str) -> str:
    """From where Python imports it, so that it is the same in two environments."""
    roots = [root for root in sys.path if root and Path(file).is_relative_to(root)]
    return str(Path(file).relative_to(max(roots, key=len))) if roots else Path(file).name


def _digest(code: CodeType) -> str:
    """Lines that only move, and a changed docstring, leave it as it is."""
    numbers = [each for each in code.co_consts if isinstance(each, int | float)]
    return hashlib.sha256(code.co_code + repr((code.co_names, numbers)).encode()).hexdigest()[:12]


def _function(entry: Any, count: int) -> Function:
    costs = entry.callcount / count, entry.inlinetime * 1e9 / count, entry.totaltime * 1e9 / count
    if isinstance(code := entry.code, str):
        name = re.sub(r"^<(built-in method )?|>$| of .* at 0x\w+", "", code).removeprefix("builtins.")
        return Function(re.sub(r"^method '(.*)' of '(.*)' objects$", r"\2.\1", name), BUILT_IN, *costs)
    return Function(code.co_qualname, _place(code.co_filename), *costs, code.co_firstlineno, _digest(code))


def _of_entries(case: str, entries: list[Any], loop: object, count: int) -> BrokenDown:
    """cProfile knows only who calls whom, so a function's time is shared out among its callers by that."""
    by_code = {entry.code: entry for entry in entries}
    places: dict[object, int] = {}
    stacks: list[tuple[list[int], float]] = []

    def descend(caller: Any, share: float, above: list[int]) -> None:
        for call in caller.calls or ():
            stack = [*above, places.setdefault(call.code, len(places))]
            stacks.append((stack, share * call.inlinetime * 1e9 / count))
            callee = by_code[call.code]
            part = share * call.totaltime / (callee.totaltime or 1)
            if stack[-1] not in above and len(stack) < _DEEPEST and (part > 0.01 or not above):
                descend(callee, part, stack)

    if loop in by_code:
        descend(by_code[loop], 1, [])
    return BrokenDown(case, [_function(by_code[code], count) for code in places], stacks)


def _profile(active: ActivePath, case: Case) -> BrokenDown:
    if active.binding is None:
        return BrokenDown(case.name, [], [])
    operation, count = active.operations(case)[0], min(_OPERATIONS, case.batch + case.batch % 2)
    batch, tries = timers.make_batch(operation, count), []
    with sampler.no_collection():
        for _ in range(_TRIES):
            profiler = cProfile.Profile()
            profiler.runcall(operation.loop, batch)
            active.baseline.drain()
            tries.append(profiler.getstats())
    quickest = min(tries[1:], key=lambda entries: sum(entry.inlinetime for entry in entries))
    return _of_entries(case.name, quickest, getattr(operation.loop, "__code__", None), count)


def profile_all(active: ActivePath, command: BreakDown) -> Iterator[BrokenDown | Failed]:
    active.chooses_by_timing = False
    return active.for_each(command.cases, partial(_profile, active))

"""Which functions of two profiles are causes, and which only pass a change on to their callers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from launchbench.core.causes import FunctionChange
from launchbench.measure.explain import where
from launchbench_worker.protocol import BrokenDown, Function

_Name = tuple[str, str]
_Pair = tuple[Function, Function]

_LEAST_CALLS = 0.1
"""Less is done once a batch, by the loop, and not by the operation."""
_LEAST_INSTRUCTIONS = 0.5
_NEARLY_ALL = 0.9
_FAR_LONGER = 3
_LEAST_NANOSECONDS = 300
"""A Python function whose code and calls are as before must take this many times as long, and by this much.

Two processes on a busy machine differ by up to twice.
"""


def _name(function: Function) -> _Name:
    return function.name, function.place


def _pairs(before: BrokenDown, after: BrokenDown) -> dict[_Name, _Pair]:
    old, new = ({_name(each): each for each in side.functions} for side in (before, after))
    return {
        name: (old.get(name) or Function(*name, 0, 0, 0), new.get(name) or Function(*name, 0, 0, 0))
        for name in old | new
    }


def _change(old: Function, new: Function, unit: Literal["ns", "instructions"]) -> FunctionChange:
    calls = [round(each.calls, 2) for each in (old, new)]
    costs = round(old.inclusive, 1), round(new.inclusive, 1)
    return FunctionChange(new.name, *costs, unit, where(new if new.inclusive else old), calls)


def _is_called_differently(old: Function, new: Function) -> bool:
    return abs(new.calls - old.calls) >= _LEAST_CALLS


def _largest_first(changes: Iterator[FunctionChange]) -> list[FunctionChange]:
    return sorted(changes, key=lambda each: -abs(each.after - each.before))


def of_python(before: BrokenDown, after: BrokenDown) -> list[FunctionChange]:
    """Times under a profiler are noisy, so they rank the changes, but seldom decide what has changed."""

    def has_changed(old: Function, new: Function) -> bool:
        if _is_called_differently(old, new):
            return True
        shorter, longer = sorted((old.own, new.own))
        far_apart = longer > _FAR_LONGER * shorter and longer - shorter > _LEAST_NANOSECONDS
        # The time of a built-in function is native code's, which is counted.
        return bool(old.code and new.code) and (old.code != new.code or far_apart)

    return _largest_first(
        _change(*pair, "ns") for pair in _pairs(before, after).values() if has_changed(*pair)
    )


def _beneath(profile: BrokenDown, heads: set[_Name]) -> dict[_Name, float]:
    """Return what each function costs where one of `heads` has called it, within that one's own library."""
    costs: dict[_Name, float] = defaultdict(float)
    for stack, cost in profile.stacks:
        names, inside = [_name(profile.functions[at]) for at in stack], set[_Name]()
        head: _Name | None = None
        for name in names:
            if head and head[1] == name[1]:
                inside |= {name} - {head}
            else:
                head = name if name in heads else None
        for name in inside:
            costs[name] += cost
    return costs


def of_native(before: BrokenDown, after: BrokenDown) -> list[FunctionChange]:
    """A cause is called more or less often, or does more or less work itself.

    What such a function calls in its own library, as getenv calls strncmp, is part of it.
    """
    pairs = _pairs(before, after)
    heads = {name for name, pair in pairs.items() if _is_called_differently(*pair)}
    old_beneath, new_beneath = _beneath(before, heads), _beneath(after, heads)
    sizes = {}
    for name, (old, new) in pairs.items():
        whole, beneath = new.inclusive - old.inclusive, new_beneath[name] - old_beneath[name]
        if whole and beneath / whole > _NEARLY_ALL:
            continue
        size = abs(whole if name in heads else new.own - old.own)
        # Any less, and its change is nearly all that of what it calls.
        if size >= (1 - _NEARLY_ALL) * abs(whole):
            sizes[name] = size
    causes = sorted(
        (name for name in sizes if sizes[name] >= _LEAST_INSTRUCTIONS), key=lambda name: -sizes[name]
    )
    return [_change(*pairs[name], "instructions") for name in causes]

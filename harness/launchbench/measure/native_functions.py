"""The native functions of one operation, from two of callgrind's dumps."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from launchbench_worker.callgrind import ALLOCATOR, ALLOCATOR_CALL, DRIVER_CALL, DRIVER_LIBRARY
from launchbench_worker.protocol import BrokenDown, Dumped, Function

_OPERATORS = re.compile(r"operator(\(\)|<<=?|>>=?|<=>|[<>]=?|->)")
_BRACKETS = re.compile(r"<[^<>]*>|\([^()]*\)|\[abi:\w+\]|\[clone [^\]]*\]")


Frame = tuple[str, str]
"""A function and its library."""
Stack = tuple[Frame, ...]
"""Outermost first."""
_UNNAMED = "unnamed code"


def _frame(function: bytes, library: str) -> Frame:
    """A stripped library has only addresses, which differ between any two builds."""
    name = function.decode(errors="replace").partition("@")[0]
    return (_UNNAMED if re.match(r"0x[0-9a-f]+$", name) else name, library)


def _entries(dump: bytes) -> Iterator[tuple[bytes, bytes, int, int | None]]:
    """Yield a context and its library, with its own cost or else with a count of calls to it."""
    now: dict[bytes, bytes] = {b"ob": b"", b"fn": b""}
    calls = None
    for line in dump.splitlines():
        key, is_named, value = line.partition(b"=")
        if is_named and key == b"calls":
            calls = int(value.split()[0])
        elif is_named:
            now[key] = value
        elif (line[:1].isdigit() or line[:1] in (b"+", b"-", b"*")) and len(fields := line.split()) == 2:
            if calls is None:
                yield now[b"fn"], now[b"ob"], int(fields[1]), None
            else:
                yield now[b"cfn"], now.pop(b"cob", now[b"ob"]), 0, calls
            calls = None


def _stacks(dump: bytes) -> tuple[Counter[Stack], Counter[Stack]]:
    """Return the own instructions and the calls of each stack, from a dump with --separate-callers."""
    entries = list(_entries(dump))
    # A context names its callers, but not their libraries. Their own contexts do.
    libraries = {context.partition(b"'")[0]: library for context, library, _, _ in entries}
    own, calls = Counter[Stack](), Counter[Stack]()
    for context, _, cost, count in entries:
        stack: list[Frame] = []
        functions = context.split(b"'")[::-1]
        for depth, function in enumerate(functions, 1):
            library = libraries.get(function, b"")
            frame = _frame(function, library.rpartition(b"/")[2].decode(errors="replace"))
            is_further_in = frame[0] == _UNNAMED and stack[-1:] == [frame]
            stack += [] if is_further_in else [frame]
            if DRIVER_LIBRARY in library or ALLOCATOR.match(function):
                if depth == len(functions) and count:
                    own[tuple(stack)] += count * (
                        DRIVER_CALL if DRIVER_LIBRARY in library else ALLOCATOR_CALL
                    )
                    calls[tuple(stack)] += count
                break
        else:
            own[tuple(stack)] += cost
            calls[tuple(stack)] += 0 if is_further_in else count or 0
    return own, calls


def _of_dumps(case: str, few: bytes, many: bytes, count: int) -> BrokenDown:
    (own, calls), (less_own, less_calls) = _stacks(many), _stacks(few)
    own, calls = own - less_own, calls - less_calls
    # What lies above the loop belongs to the worker.
    shared = takewhile(lambda frames: len(set(frames)) == 1, zip(*own, strict=False))
    above = max(len(list(shared)) - 1, 0)
    of_own, of_calls, inclusive = Counter[Frame](), Counter[Frame](), Counter[Frame]()
    for stack, cost in own.items():
        of_own[stack[-1]] += cost
        inclusive.update(dict.fromkeys(stack[above:], cost))
    for stack, number in calls.items():
        of_calls[stack[-1]] += number
    places = {frame: at for at, frame in enumerate(inclusive)}
    return BrokenDown(
        case,
        [Function(*f, of_calls[f] / count, of_own[f] / count, inclusive[f] / count) for f in places],
        [([places[frame] for frame in stack[above:]], cost / count) for stack, cost in own.items()],
    )


def _short(name: str) -> str:
    """Leave out a C++ function's parameters, result and template arguments, and what a compiler appends."""
    name = _OPERATORS.sub("operator", name.replace("(anonymous namespace)::", ""))
    while _BRACKETS.search(name):
        name = _BRACKETS.sub("", name)
    name = re.sub(r"\{lambda#\d+\}|\$_\d+", "lambda", re.sub(r" const\b| ?&+(?= *$)", "", name))
    name = re.sub(r"\.(isra|part|constprop|cold|llvm|lto_priv)\b[.\w]*|::operator$", "", name.strip())
    return name if name == _UNNAMED or name.startswith("operator ") else name.rpartition(" ")[2]


def _with_short_names(found: BrokenDown) -> BrokenDown:
    """Functions that come to share a name, as a template's instances do, count as one."""
    names = [(_short(each.name) or each.name, each.place) for each in found.functions]
    places = {name: at for at, name in enumerate(dict.fromkeys(names))}
    stacks = [([places[names[at]] for at in stack], cost) for stack, cost in found.stacks]
    calls, own, inclusive = [[0.0] * len(places) for _ in range(3)]
    for name, function in zip(names, found.functions, strict=True):
        calls[places[name]] += function.calls
    for stack, cost in stacks:
        own[stack[-1]] += cost
        for at in set(stack):
            inclusive[at] += cost
    functions = [Function(*name, calls[at], own[at], inclusive[at]) for name, at in places.items()]
    return BrokenDown(found.case, functions, stacks)


def read(dumped: Dumped) -> BrokenDown:
    few, many = (Path(file).read_bytes() for file in (dumped.few, dumped.many))
    return _with_short_names(_of_dumps(dumped.case, few, many, dumped.count))

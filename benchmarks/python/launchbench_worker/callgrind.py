"""Reading a count from one of callgrind's dumps, written with --compress-strings=no.

What the null driver and the allocator do in a call depends on the state of the heap, by as much as a
quarter. So each such call counts as a fixed number of instructions, about that of its quickest case.
"""

import re

DRIVER_CALL = 100
ALLOCATOR_CALL = 40

DRIVER_LIBRARY = b"/libcuda.so"
ALLOCATOR = re.compile(
    rb"(__libc_)?(malloc|calloc|realloc|c?free|aligned_alloc|(posix_)?memalign)($|[@'])|operator (new|delete)"
)
# A call's cost, with all that it calls in turn, ends the line after `calls=`.
_LINES = re.compile(rb"\n(?:(c?ob|c?fn)=([^\n]*)|calls=(\d+)[^\n]*\n[^\n]* (\d+))")


def instructions(dump: bytes) -> int:
    total = int(dump.rpartition(b"totals:")[2])
    now = {b"ob": b"", b"fn": b""}
    for key, value, calls, cost in _LINES.findall(dump):
        if key:
            now[key] = value
            continue
        into_driver, callee = DRIVER_LIBRARY in now.pop(b"cob", b""), now[b"cfn"]
        if (into_driver or ALLOCATOR.match(callee)) and not (
            DRIVER_LIBRARY in now[b"ob"] or ALLOCATOR.match(now[b"fn"])
        ):
            total += int(calls) * (DRIVER_CALL if into_driver else ALLOCATOR_CALL) - int(cost)
    return total

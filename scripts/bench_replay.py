"""Make a million replayed launches, and check their sums and the memory that they leave. Prints JSON.

Usage: python scripts/bench_replay.py [LAUNCHES]. It needs a GPU, and exits with 1 if a sum is wrong.
"""

import json
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import culite

SOURCE = """
extern "C" __global__ void mix(unsigned* to, const unsigned* from, unsigned step) {
  *to = *to * 3 + *from + step;
}"""
THREADS, STREAMS_A_THREAD, PLAIN_EVERY, PARTS = 4, 2, 7, 10


@dataclass
class Sum:
    """Its value tells the order and the arguments of every launch so far."""

    stream: culite.Stream
    buffer: culite.Buffer
    expected: int = 0

    def is_right(self) -> bool:
        self.buffer.copy_to(found := bytearray(4))
        return int.from_bytes(found, sys.byteorder) == self.expected


def holding(device: culite.Device, value: int) -> culite.Buffer:
    buffer = device.allocate(4)
    buffer.copy_from(value.to_bytes(4, sys.byteorder))
    return buffer


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def measure(launches: int) -> dict[str, object]:
    device = culite.Device(0)
    plain = culite.compile(SOURCE, device).kernel("mix")
    replayed, terms = plain.replayed(), [holding(device, value) for value in range(3)]
    sums = [
        [Sum(device.stream(), holding(device, 0)) for _ in range(STREAMS_A_THREAD)] for _ in range(THREADS)
    ]
    each = -(-launches // (THREADS * PARTS))

    def work(own: list[Sum]) -> None:
        for step in range(each):
            total, term = own[step % len(own)], step % len(terms)
            replayed[1, 1, total.stream](total.buffer, terms[term], step)
            total.expected = (total.expected * 3 + term + step) % 2**32
            if step % PLAIN_EVERY == 0:
                plain[1, 1, total.stream](total.buffer, terms[0], 1)
                total.expected = (total.expected * 3 + 1) % 2**32

    host, free = [], []
    with ExitStack() as stack:
        jobs = [(stack.enter_context(ThreadPoolExecutor(1)), own) for own in sums]
        for _ in range(PARTS):
            # Two at a time, since three that launch at once do so plainly.
            for pair in (jobs[:2], jobs[2:]):
                for done in [thread.submit(work, own) for thread, own in pair]:
                    done.result()
            device.synchronize()
            host.append(resident_bytes())
            free.append(device.context().free_memory())
    return {
        "gpu": device.name,
        "replayed_launches": each * THREADS * PARTS,
        "threads": THREADS,
        "streams": THREADS * STREAMS_A_THREAD,
        "sums_are_right": all(total.is_right() for own in sums for total in own),
        # Since the end of the first part, after each part.
        "host_growth_bytes": [now - host[0] for now in host],
        "device_growth_bytes": [free[0] - now for now in free],
    }


if __name__ == "__main__":
    result = measure(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    print(json.dumps(result, indent=2))
    sys.exit(0 if result["sums_are_right"] else 1)

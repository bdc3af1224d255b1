"""What the tracer wrote of one process. harness/tracer/timeline.hpp describes the figures."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Slice(NamedTuple):
    """A stretch of time. The last three are counts, and the others nanoseconds."""

    in_launches: int
    between_launches: int
    in_waits: int
    around_waits: int
    elsewhere: int
    loading: int
    gpu_busy: int
    launches: int
    other_calls: int
    loads: int


class KernelTotals(NamedTuple):
    launches: int
    launching: int
    """Without the first launch."""
    runs: int
    running: int


@dataclass
class Trace:
    before_first_launch: int = 0
    length: int = 0
    """From the first launch to the end of the GPU's last work."""
    width: int = 1
    """Of a slice."""
    dropped: int = 0
    slices: list[Slice] = field(default_factory=list)
    kernels: dict[str, KernelTotals] = field(default_factory=dict)
    is_whole: bool = False
    """Whether the process ended in good order, so that its last records were delivered."""
    error: str | None = None

    @property
    def launches(self) -> int:
        return sum(each.launches for each in self.slices)


def read(file: Path) -> Trace:
    trace = Trace()
    for line in file.read_text("utf-8", "replace").split("\n"):
        match line.split("\t"):
            case ["trace", *numbers]:
                trace.before_first_launch, trace.length, trace.width, trace.dropped = map(int, numbers)
            case ["slice", *numbers]:
                trace.slices.append(Slice(*map(int, numbers)))
            case ["kernel", *numbers, name]:
                trace.kernels[name] = KernelTotals(*map(int, numbers))
            case ["end"]:
                trace.is_whole = True
            case ["error", reason]:
                trace.error = reason
    return trace

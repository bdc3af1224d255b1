"""The cases, as catalogue.json declares them."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:  # `check` reads the catalogue alone, and must start quickly.
    from launchbench_worker.native_path import NativePath

Timing = Literal["batch", "calls", "idle", "signal", "sustained", "threads", "process"]
"""How a batch is timed.

batch: as a whole. calls: each call, back to back. idle: each call, on an empty stream. signal: each
call, until its kernel's store is seen. sustained: each call, and again as a whole with the wait for the
last kernel. threads: as a whole, shared among threads, with the wait. process: once, in a fresh process.
"""

Table = Literal["basic", "extended"]
Sweep = Literal["arguments", "threads", "graph", "plain"]
"""Cases that differ in one count: of pointers, of threads, or of kernels with or without a graph."""

SYNCHRONIZE = "stream.stream_synchronize"
HEADLINE = {
    "launch.launch_empty_kernel": "Launching an empty kernel",
    "everyday.saxpy": "The everyday launch: two arrays and two numbers",
}
"""The cases that a run's first screen ranks, with their titles there."""
OWN_LAUNCH = "own launch"
"""The `baseline` of a case that launches a kernel of its own. The driver then makes that very launch."""


@dataclass(frozen=True)
class Launch:
    """A launch of `kernel` with `count` arguments of one type."""

    kernel: str
    type: str
    count: int
    pre_packed: bool = False
    attribute: str | None = None
    """One of priority, cooperative, cluster and programmatic."""

    @property
    def are_arrays(self) -> bool:
        return self.type in ("tensor", "cupy_array")

    @property
    def are_pointers(self) -> bool:
        return self.type in ("pointer", "buffer") or self.are_arrays

    @property
    def array_library(self) -> str:
        return "torch" if self.type == "tensor" else "cupy"

    @property
    def method(self) -> str:
        if self.type == "buffer":  # The Python paths pass their own buffers for plain pointers already.
            return "launch_buffers"
        return "launch_arrays" if self.are_arrays else "launch_ex" if self.attribute else "launch"


@dataclass(frozen=True)
class Call:
    """A launch as people write it, of a kernel that takes floats, then arrays of floats, then ints.

    cpp/support/everyday.hpp says what the kernel computes.
    """

    kernel: str
    floats: int = 1
    arrays: int = 2
    ints: int = 1
    variants: int = 1
    """Kernels that take turns, named `kernel_0` and so on."""
    modules: int = 1
    """How many times those are loaded, each time giving further kernels."""
    grids: int = 1
    """Grids that take turns, each one block larger than the last."""

    @property
    def symbols(self) -> list[str]:
        return [self.kernel] if self.variants == 1 else [f"{self.kernel}_{k}" for k in range(self.variants)]


@dataclass(frozen=True)
class Case:
    name: str
    """As in `group.name`."""
    summary: str
    revision: int = 1
    """Goes up when the case comes to measure something else."""
    batch: int = 64
    """Operations in one timing."""
    baseline: str | None = None
    """For a plug-in's case, the catalogue's case whose `driver` loop it is paired with, or OWN_LAUNCH."""
    method: str = ""
    """The method that a Python path has if it supports this case. By default, its own name."""
    table: Table = "basic"
    native_paths: tuple[str, ...] = ()
    """The C++ paths that have it, which they declare themselves."""
    launch: Launch | None = None
    call: Call | None = None
    timing: Timing = "batch"
    like: str | None = None
    """The case whose operation this one times in another way."""
    nodes: int = 0
    """Kernels in the graph."""
    repeat: int = 1
    synchronize: bool = False
    """An operation is `repeat` of the method's, and then the path's stream_synchronize."""
    threads: int = 1
    needs_gpu: bool = False
    arrays: str | None = None
    """The library whose arrays it passes, and whose current stream is the shared one: torch or cupy."""

    def __post_init__(self) -> None:
        if not self.method:
            method = self.launch.method if self.launch else self.name.partition(".")[2]
            object.__setattr__(self, "method", method)
        if self.launch and self.launch.are_arrays:
            object.__setattr__(self, "arrays", self.launch.array_library)

    @property
    def group(self) -> str:
        return self.name.partition(".")[0]

    @property
    def is_startup(self) -> bool:
        return self.timing == "process"

    @property
    def step(self) -> str:
        """The step of a fresh process that a startup case times."""
        return "compile" if self.method in ("compile_cold", "compile_cached") else self.method

    @property
    def cached(self) -> bool:
        """Whether a startup case is timed in a second process, which finds the caches of the first."""
        return self.method == "compile_cached"

    @property
    def shows_tail(self) -> bool:
        """Whether its percentiles are what it is for."""
        return self.is_timed_singly and not self.nodes and not self.call

    @property
    def sweep(self) -> tuple[Sweep, int] | None:
        """The family that it is in, with its count."""
        if self.timing == "threads":
            return "threads", self.threads
        if self.timing != "batch" or self.launch is None:
            return None
        if self.synchronize:
            return ("graph", self.nodes) if self.nodes else ("plain", self.repeat)
        is_plain = self.launch == Launch(self.launch.kernel, "pointer", self.launch.count) and not self.nodes
        return ("arguments", self.launch.count) if is_plain else None

    @property
    def is_timed_singly(self) -> bool:
        return self.timing in ("calls", "idle", "signal", "sustained")

    @property
    def is_rate(self) -> bool:
        return self.timing in ("sustained", "threads")


def _case(group: dict[str, Any], own: dict[str, Any], native_paths: Collection["NativePath"]) -> Case:
    fields = {**group, **own, "name": f"{group['name']}.{own['name']}"}
    del fields["cases"]
    fields["native_paths"] = tuple(path.name for path in native_paths if fields["name"] in path.cases)
    fields["launch"] = Launch(**own["launch"]) if "launch" in own else None
    fields["call"] = Call(**own["call"]) if "call" in own else None
    return Case(**fields)


def load(native_dir: Path, native_paths: Collection["NativePath"] = ()) -> dict[str, Case]:
    groups = json.loads((native_dir / "catalogue.json").read_text(encoding="utf-8"))["groups"]
    declared = (_case(group, own, native_paths) for group in groups for own in group["cases"])
    cases = {case.name: case for case in declared}
    for name, case in cases.items():
        if case.like:
            cases[name] = replace(case, launch=cases[case.like].launch, method=cases[case.like].method)
    return cases

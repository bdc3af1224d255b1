"""What a Python path is made of."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from launchbench_worker.baseline import Baseline
from launchbench_worker.catalogue import Case
from launchbench_worker.differences import Note

Result = TypeVar("Result")

Batch = list[Any]
"""One entry for each operation: its arguments, or None."""

Loop = Callable[[Batch], Any]
"""Does one operation for each entry, checks every status, and returns the last result if any."""


@dataclass(frozen=True)
class Operation:
    """A case that is set up: its loop, and what timing and checking it need."""

    loop: Loop
    sets: Sequence[Any] = (None,)
    """The entries that a batch cycles through."""
    pointers: Sequence[int] = ()
    """The addresses and handles that the check of the case's effect needs."""
    keep: object = None
    """Whatever must outlive the loop."""
    argument: str | None = None
    """How the arguments are given, where that is not the path's usual way."""
    result: Callable[[Any], int] = int
    """Turns what the loop returns into the number that the check needs, outside the timer."""
    check: Callable[[Any], bool] | None = None
    """Whether the loop, which returned this, had its effect. For a plug-in's case, or a path's own memory."""
    note: Note = None
    """How it differs from the baseline in a way that counting its driver calls would not show."""
    choose: "Callable[[], Operation] | None" = None
    """Set by `fastest`: times this spelling and its rivals, and returns the best."""
    while_checked: Callable[[], AbstractContextManager[object]] = nullcontext
    """Gives what surrounds the check of its effect, for a loop that a capture of the stream would refuse."""
    finish: Callable[[], object] | None = None
    """Waits for its work, outside the timer, where that is not on the shared stream."""
    statement: str | None = None
    """The code that is timed, for the row to show."""


@dataclass(frozen=True)
class Start:
    """What a fresh process is told."""

    architecture: str
    folder: Path
    """Empty for the first process. A second one, which is `cached`, finds what the first left there."""
    cached: bool


class Binding:
    """One Python route to the driver. Each file in paths/ holds one subclass.

    A subclass imports its library in __init__, so that it can be listed without it. It supports a
    case by having the method `Case.method`, which returns a Loop or an Operation. The methods that
    launch take a LaunchArguments, `everyday` takes a CallArguments, and the others nothing.
    Any may raise Unsupported.
    """

    name: ClassVar[str]
    module: ClassVar[str]
    """The path is skipped if this cannot be found."""
    path_summary: ClassVar[str] = ""
    """How it launches, for the manual."""
    order: ClassVar[int] = 1000
    """Its place among the columns."""
    chart_colour: ClassVar[tuple[str, str] | None] = None
    """As "#rrggbb", on a light page and on a dark one. Charts choose one for a path that has none."""
    chart_marker: ClassVar[str | None] = None
    """One of matplotlib's filled markers, such as "o" or "^"."""
    distribution: ClassVar[str | None] = None
    """The package whose version is recorded."""
    argument: ClassVar[str] = "address"
    """What stands for a device pointer."""
    launch_note: ClassVar[Note] = None
    """How its launches with arguments differ from the baseline's, beyond which functions they call."""
    lacks: ClassVar[tuple[str, ...]] = ()
    """Patterns of the cases that it cannot express although it has their method."""
    argument_types: ClassVar[tuple[str, ...] | None] = None
    """The values of `LaunchArguments.type` that its launches take, if not all."""
    own_kernels: ClassVar[bool] = False
    """Whether it compiles the kernels from its own language. It should keep them, by name."""
    call_arrays: ClassVar[str | None] = "torch"
    """The library whose arrays its everyday calls take: torch, cupy, or None for its own."""
    compiled_part: ClassVar[str | None] = None
    """For a path with a library of its own in launchbench's build, that library's name."""
    replays: ClassVar[bool] = False
    """Whether it launches by updating a graph, so that it is also paired with `driver-replay`."""
    needs_runtime: ClassVar[bool] = False
    """Whether it needs cudart, which does not start on the null driver."""

    imports: ClassVar[tuple[str, ...]] = ()
    """The modules whose import is startup.import."""
    later_imports: ClassVar[tuple[str, ...]] = ()
    """Slow ones that it imports at first use, which a worker then imports while CUDA starts."""
    startup_steps: ClassVar[tuple[str, ...]] = ()
    """What `startup` yields: some of cu_init, context, library_discovery, compile and first_launch."""
    cache_variable: ClassVar[str | None] = None
    """The environment variable that places its disk cache of compiled kernels, if it has one."""

    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline

    def versions(self) -> dict[str, str]:
        """Return those of further libraries that a run is to record, by name."""
        return {}

    def around(self, case: Case, work: Callable[[], Result]) -> Result:
        """Do all the work on a case. A binding that is faster inside some scope enters it here."""
        return work()

    @classmethod
    def startup(cls, start: Start) -> Iterator[str]:
        """Go from nothing to a finished first launch, and yield each step's name as it ends.

        A step that the library does not set apart counts towards the next. In a `cached` start, so
        does library_discovery.
        """
        yield from ()

    @classmethod
    def expresses(cls, case: Case) -> bool:
        if any(fnmatchcase(case.name, pattern) for pattern in cls.lacks):
            return False
        takes = cls.argument_types
        if takes is not None and case.launch and case.launch.count and case.launch.type not in takes:
            return False
        if not case.is_startup:
            return hasattr(cls, case.method) and (not case.synchronize or hasattr(cls, "stream_synchronize"))
        steps = cls.startup_steps
        if case.step == "import":
            return bool(cls.imports)
        needed = "first_launch" if case.step == "total" else case.step
        return needed in steps and (not case.cached or cls.cache_variable is not None)

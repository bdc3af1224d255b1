"""What the harness and a worker say to each other: a job in a file, then one JSON line a message."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Literal, get_args

from launchbench_worker.differences import Difference

DRIVER = "driver"
PACKED = "driver-packed"
REPLAY = "driver-replay"
BASELINES = (DRIVER, PACKED, REPLAY)
"""The driver alone, in each of its ways to launch."""
CONTROL = "control"
"""A second copy of the driver path, with a module of its own."""
NATIVE_LOOP = "native-loop"
PYTHON_LOOP = "python-loop"
NATIVE_YARDSTICK = "native-yardstick"
PYTHON_YARDSTICK = "python-yardstick"
NOT_PATHS = (CONTROL, NATIVE_LOOP, PYTHON_LOOP, NATIVE_YARDSTICK, PYTHON_YARDSTICK)
"""What else is timed in a round."""
YARDSTICK_VERSION = 1
"""Times of yardsticks can be compared only within one version."""
OWN_DIR = "LAUNCHBENCH_OWN_DIR"
"""Repeats `Job.own_dir` for __main__.py, which must know it before it imports anything."""
BYTECODE_DIR = "LAUNCHBENCH_BYTECODE_DIR"
"""Where __main__.py keeps the bytecode of libraries that were installed without."""

Status = Literal["ok", "skipped", "error"]


class ReasonCode(StrEnum):
    """Why a row has no value. The sentence beside it is only shown."""

    NOT_ON_PATH = "not_on_path"
    LEFT_OUT_BY_QUICK = "left_out_by_quick"
    UNSUPPORTED = "unsupported"
    """The machine, the build or the metric does not allow it."""
    FAILED = "failed"
    TIMED_OUT = "timed_out"

    @property
    def status(self) -> Status:
        return "error" if self in (ReasonCode.FAILED, ReasonCode.TIMED_OUT) else "skipped"


def tolerance(precision: float, overhead: float, driver_time: float) -> float:
    """Return the half-width, in nanoseconds, at which an overhead's interval is tight enough."""
    return precision * max(abs(overhead), driver_time / 10, 10)


@dataclass(frozen=True)
class Sampling:
    """A case takes rounds, within these bounds, until it is precise or its time is up."""

    least_rounds: int
    most_rounds: int
    precision: float


@dataclass(frozen=True)
class Job:
    native_dir: str
    scratch_dir: str
    """Holds the compiled kernels, which a probe writes and the other jobs read."""
    path: str | None = None
    """None for a probe, which describes the testbed and compiles the kernels."""
    cases: list[str] = field(default_factory=list)
    """What to get ready for."""
    plugins: list[str] = field(default_factory=list)
    startup: Literal["cold", "cached"] | None = None
    """Time this process's start, with `scratch_dir` for its caches, and do nothing else."""
    architecture: str = ""
    null_driver: bool = False
    """These two are for what comes before the driver may be asked."""
    own_dir: str | None = None
    """Another build's native paths and culite package, which then stand in for the installed ones."""
    installed_dir: str | None = None
    """Describes the native paths and holds the yardstick, also where `native_dir` is another revision's."""
    package_dirs: list[str] = field(default_factory=list)
    """Where else NVIDIA's wheels may be, for an interpreter that has none."""
    libraries: dict[str, str] = field(default_factory=dict)
    """The compiled C++ plug-ins, by the names of their paths."""
    setup: str = ""
    statements: list[str] = field(default_factory=list)
    """The user's code, which the job then times in place of a path."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> "Job":
        return Job(**json.loads(text))


@dataclass(frozen=True)
class Measure:
    """Asks for a Measured or a Failed for each case."""

    cases: list[str]
    seconds: float
    """The most that a case may take, setting up included, once it has its least rounds."""
    least_rounds: int
    most_rounds: int
    precision: float
    cores: list[int]
    """The one to measure on, and then one for each further launching thread."""
    seed: int
    headline_seconds: float = 0
    """If given, a headline case takes this long, in place of all the bounds above."""


@dataclass(frozen=True)
class Profile:
    """The same in instructions, of a worker that runs under callgrind."""

    cases: list[str]


@dataclass(frozen=True)
class BreakDown:
    """Asks for a BrokenDown, or if `native` a Dumped, or else a Failed, for each case."""

    cases: list[str]
    native: bool
    """Whether the worker runs under callgrind. If not, it profiles the Python functions."""


@dataclass(frozen=True)
class Count:
    """Asks for a Counted or a Failed for each case. Counting slows the driver, so no Measure may follow."""

    cases: list[str]


@dataclass(frozen=True)
class TraceStatements:
    """Asks for a Traced for each of the job's statements."""


@dataclass(frozen=True)
class TimeStatements:
    """Asks for a Timed for each."""

    same_calls: list[list[str] | None]
    """For each, what its Traced said."""
    seconds: float
    core: int
    seed: int


@dataclass(frozen=True)
class Traced:
    calls: dict[str, float] | None
    same_calls: list[str] | None
    """The calls of its baseline, as same_calls.py spells them."""
    obstacle: str | None
    """Why it has no baseline."""


@dataclass(frozen=True)
class Timed:
    """The medians of one process, in nanoseconds for one execution."""

    time: float
    overhead: float | None
    baseline: float | None
    gpu_is_behind: bool


@dataclass(frozen=True)
class Proceed:
    """Lets a probe that has named its GPU make a context on it."""


@dataclass(frozen=True)
class Working:
    """A slow start has made progress."""


@dataclass(frozen=True)
class Ready:
    """The driver has started, or the path is set up."""

    facts: dict[str, str]


@dataclass(frozen=True)
class Measured:
    case: str
    batch: int
    samples: dict[str, list[int]]
    """Nanoseconds for a batch, by path. The lists line up: an index is a round."""
    argument: str | None
    """How the arguments are given, such as "address" or "own buffer"."""
    own_batch: int | None
    histograms: dict[str, list[list[int]]]
    differences: list[Difference]
    statement: str | None = None


@dataclass(frozen=True)
class Function:
    """Its part in one operation. The costs are instructions, or nanoseconds for a Python function."""

    name: str
    place: str
    """Its library, or its file."""
    calls: float
    own: float
    inclusive: float
    line: int | None = None
    code: str | None = None
    """A digest of a Python function's bytecode."""


@dataclass(frozen=True)
class BrokenDown:
    case: str
    functions: list[Function]
    stacks: list[tuple[list[int], float]]
    """Places in `functions`, outermost first, and the own cost of the last when it is reached so."""


@dataclass(frozen=True)
class Dumped:
    """callgrind's files of `count` operations and of twice as many. Reading them under it would be slow."""

    case: str
    few: str
    many: str
    count: int


@dataclass(frozen=True)
class Counted:
    case: str
    calls: dict[str, float]
    """In one operation, by driver function."""
    differences: list[Difference]


@dataclass(frozen=True)
class Started:
    steps: dict[str, int]
    """Nanoseconds."""
    versions: dict[str, str]


@dataclass(frozen=True)
class Failed:
    """The case at hand was not measured; before Ready, none will be."""

    code: ReasonCode
    reason: str

    @property
    def status(self) -> Status:
        return self.code.status


Command = Measure | Profile | BreakDown | Count | TraceStatements | TimeStatements | Proceed
Event = Working | Ready | Measured | BrokenDown | Dumped | Counted | Traced | Timed | Started | Failed

_KINDS: dict[str, type[Command | Event]] = {kind.__name__: kind for kind in get_args(Command | Event)}


def encode(message: Command | Event) -> bytes:
    return json.dumps([type(message).__name__, message], default=vars).encode() + b"\n"


def decode(line: bytes) -> Command | Event:
    kind, fields = json.loads(line)
    if "code" in fields:
        fields["code"] = ReasonCode(fields["code"])
    if "differences" in fields:
        fields["differences"] = [Difference(**each) for each in fields["differences"]]
    if "functions" in fields:
        fields["functions"] = [Function(**each) for each in fields["functions"]]
    return _KINDS[kind](**fields)

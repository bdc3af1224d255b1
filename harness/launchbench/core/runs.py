"""What a run holds. The field names are the keys of the run file and of --json."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from launchbench_worker.differences import OTHER_WORK, Difference, Kind
from launchbench_worker.protocol import ReasonCode, Status


def usual_code(status: Status) -> ReasonCode | None:
    """For a row of which no more is known than its status."""
    return {"ok": None, "skipped": ReasonCode.UNSUPPORTED, "error": ReasonCode.FAILED}[status]


class DriverKind(StrEnum):
    GPU = "gpu"
    NULL = "null"


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, in nanoseconds."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Distribution:
    """Single calls, from all processes. The times are nanoseconds, and include `timer`."""

    calls: int
    timer: float
    """The median time of a call that does nothing."""
    p50: float
    p99: float | None
    p999: float | None
    """A percentile is None where there are too few calls to tell it."""
    quantiles: list[list[float]] = field(default_factory=list)
    """Pairs of a fraction of the calls and the time that it stays within, rising."""
    driver_p50: float | None = None
    """Of `driver` in the same processes, which is what `p50` can be compared with."""


@dataclass(frozen=True)
class Row:
    """One case on one path."""

    case: str
    path: str
    status: Status
    reason: str | None = None
    unit: str = "ns"
    median: float | None = None
    """The time of one operation, net of the empty loop."""
    overhead: Estimate | None = None
    """Over `driver` in the same process."""
    overhead_over_packed: Estimate | None = None
    """Over `driver-packed` in the same process, for launches."""
    driver_time: float | None = None
    """The mean time of `driver` in this row's own processes, which `overhead` adds to."""
    processes: int = 0
    revision: int = 1
    argument: str | None = None
    """How the arguments are given."""
    note: str | None = None
    """`differences` as one sentence, or a remark on an imported row."""
    metric: str = "time"
    """What `unit` measures, such as "time" or "instructions"."""
    values: list[float] = field(default_factory=list)
    """What `median` is the median of: one for each process, or each repetition of an imported row."""
    overheads: list[float] = field(default_factory=list)
    """What `overhead` is the mean of: one for each process."""
    calls: dict[str, float] | None = None
    """Driver calls in one operation, by function. None where they were not counted."""
    distribution: Distribution | None = None
    per_second: float | None = None
    """Launches a second, where the case is a rate: from `driver`'s median and this row's overhead."""
    process_values: list[list[float]] = field(default_factory=list)
    """Every value of each process, where an imported file has them."""
    reason_code: ReasonCode | None = None
    """Set unless `status` is "ok"."""
    differences: list[Difference] = field(default_factory=list)
    """How the path's work differs from the baseline's."""
    noise: float | None = None
    """For an imported row of one value: how far its file says that it may be off, as a fraction of it."""
    yardsticks: list[float] = field(default_factory=list)
    """The nanoseconds that the yardstick of the path's language took beside each of `values`, or none."""
    other_yardsticks: list[float] = field(default_factory=list)
    """The same of the other language's."""
    failures: int = 0
    """How many repetitions of an imported row gave no value, although others did."""
    overhead_over_replay: Estimate | None = None
    """Over `driver-replay` in the same process, for a path that replays. It is what the gate judges."""
    overheads_over_replay: list[float] = field(default_factory=list)
    """What that is the mean of."""
    statement: str | None = None
    """The code that was timed, in an everyday case."""

    @classmethod
    def failed(cls, case: str, path: str, code: ReasonCode, reason: str | None) -> Self:
        return cls(case, path, code.status, reason, reason_code=code)

    @property
    def does_other_work(self) -> bool:
        return any(each.kind in OTHER_WORK for each in self.differences)

    @property
    def is_impossible(self) -> bool:
        """Whether it saves more than the driver's whole time, which only an unsteady machine can show."""
        return bool(self.overhead and self.driver_time and self.overhead.value < -self.driver_time)

    def is_impossible_beside(self, driver: float | None) -> bool:
        """The same, or it would seem so beside that time of the driver, from other processes."""
        return self.is_impossible or bool(self.overhead and driver and self.overhead.value <= -driver)

    @property
    def is_replayed(self) -> bool:
        return any(each.kind == Kind.REPLAYED for each in self.differences)


@dataclass(frozen=True)
class Control:
    """`driver` against a second copy of itself, whose true overhead is zero."""

    case: str
    overhead: Estimate
    resolution: float
    """The far end of the interval. A smaller overhead cannot be told from nothing."""


@dataclass(frozen=True)
class Samples:
    """What one process measured of one case."""

    case: str
    path: str
    batch: int
    times: dict[str, list[int]]
    """Nanoseconds for `batch` operations, by path, empty loop or yardstick. An index is a round."""
    own_batch: int | None = None
    """Stands for `batch` in the times of a slow Python path and of its empty loop."""
    histograms: dict[str, list[list[int]]] = field(default_factory=dict)
    """Where single calls are timed: pairs of nanoseconds and a number of calls, by path or empty loop."""


@dataclass(frozen=True)
class BreakEven:
    """The number of kernels from which a graph completes sooner than plain launches."""

    path: str
    nodes: int | None
    """None if it never did."""


@dataclass(frozen=True)
class Environment:
    driver_kind: DriverKind | None
    gpu: str | None
    architecture: str | None = None
    driver_version: str | None = None
    driver_cuda: str | None = None
    toolkit: str | None = None
    nvrtc: str | None = None
    cpu: str | None = None
    os: str | None = None
    machine: str | None = None
    python: str | None = None
    compiler: str | None = None
    compiler_version: str | None = None
    compiler_flags: str | None = None
    packages: dict[str, str] = field(default_factory=dict)
    commit: str | None = None
    branch: str | None = None
    dirty: bool | None = None
    noise: list[str] = field(default_factory=list)
    label: str | None = None
    """The user's name for a build variant, which gets series of its own."""
    conditions: dict[str, str] = field(default_factory=dict)
    """What else an imported file says of how it was measured, such as the build type of its library."""


@dataclass(frozen=True)
class Settings:
    processes: int
    quick: bool
    cpu: int
    seed: int
    precision: float | None = None
    max_time: float | None = None
    filters: list[str] = field(default_factory=list)
    paths: list[str] | None = None
    """With `filters`, what the user narrowed the run to."""
    plugins: list[str] = field(default_factory=list)
    """The names of the plug-in files, without their folders."""
    cell: str | None = None
    """For a run of `nightly`, a digest of what was asked of which testbed. By it a job knows what is done."""
    as_installed: bool = False
    """Whether nothing was built for it, so that its commit is launchbench's own."""


@dataclass(frozen=True)
class Source:
    """Where an imported run came from."""

    format: str
    name: str
    digest: str
    program: str | None = None
    """The benchmark program's name, where the file has it."""
    naming: int = 1
    """The rules by which the rows were named. gate/identity.py carries a history on from the first."""
    former_names: dict[str, str] = field(default_factory=dict)
    """What the first rules called each case that has a folder in its name."""


@dataclass(frozen=True)
class Timing:
    """What one process measured of one row, in nanoseconds."""

    value: float
    """Its overhead where there is a `driver`, and else its whole time."""
    driver: float | None = None


@dataclass(frozen=True)
class RowRounds:
    case: str
    path: str
    rounds: dict[int, Timing]


@dataclass(frozen=True)
class Turns:
    """What pairs the run with the other sides that it took turns with."""

    experiment: str
    """The same for all sides."""
    names: list[str]
    side: int
    """This run's place in `names`."""
    layouts: int | None
    """Rounds this far apart load the same binaries, so they are not independent."""
    first_rounds: int
    """Those that every row has. Further ones go to the rows in doubt."""
    looks: int
    """How many times the rounds could be judged, each of which is a chance of a false alarm."""
    rows: list[RowRounds]

    def __post_init__(self) -> None:
        if len(self.names) < 2 or not 0 <= self.side < len(self.names):
            raise ValueError("must have two or more names, and a side that is one of their places")
        for key, least in (("layouts", 2), ("first_rounds", 1), ("looks", 1)):
            if (number := getattr(self, key)) is not None and number < least:
                raise ValueError(f"has {key} {number}, which must be at least {least}")


@dataclass(frozen=True)
class Run:
    id: str
    date: str
    seconds: float
    environment: Environment
    settings: Settings | None
    """None for an imported run, which has a `source`."""
    results: list[Row]
    controls: list[Control]
    samples: list[Samples]
    break_even: list[BreakEven] = field(default_factory=list)
    source: Source | None = None
    turns: Turns | None = None
    yardstick_version: int | None = None


def is_noise(overhead: Estimate, resolution: float) -> bool:
    """Whether an overhead cannot be told from nothing."""
    return abs(overhead.value) <= resolution or overhead.low <= 0 <= overhead.high

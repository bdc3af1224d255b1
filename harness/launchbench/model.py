"""What a run holds. The field names are the keys of the run file and of --json."""

from dataclasses import dataclass, field

from launchbench_worker.protocol import Status


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, in nanoseconds."""

    value: float
    low: float
    high: float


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
    """How the path's driver calls differ from the baseline's."""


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
    """Nanoseconds for `batch` operations, by path or empty loop. An index is a round."""


@dataclass(frozen=True)
class Environment:
    driver_kind: str | None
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


@dataclass(frozen=True)
class Settings:
    processes: int
    quick: bool
    cpu: int
    seed: int


@dataclass(frozen=True)
class Run:
    id: str
    date: str
    seconds: float
    environment: Environment
    settings: Settings
    results: list[Row]
    controls: list[Control]
    samples: list[Samples]

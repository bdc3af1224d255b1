"""What the harness and a worker say to each other: a job in, and one JSON line an event out."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

DRIVER = "driver"
PACKED = "driver-packed"
CONTROL = "control"
"""A second copy of the driver path, with a module and arguments of its own."""
NATIVE_LOOP = "native-loop"
PYTHON_LOOP = "python-loop"

Status = Literal["ok", "skipped", "error"]


@dataclass(frozen=True)
class Sampling:
    """A case takes rounds, within these bounds, until it is precise or has used `seconds`."""

    least_rounds: int
    most_rounds: int
    seconds: float


@dataclass(frozen=True)
class Job:
    native_dir: str
    scratch_dir: str
    """Holds the compiled kernels, which a probe writes and the other jobs read."""
    path: str | None = None
    """None for a probe, which describes the testbed and compiles the kernels."""
    cases: list[str] = field(default_factory=list)
    sampling: Sampling = Sampling(0, 0, 0)
    cpu: int | None = None
    seed: int = 0

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @staticmethod
    def from_json(text: str) -> "Job":
        fields = json.loads(text)
        return Job(**{**fields, "sampling": Sampling(**fields["sampling"])})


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


@dataclass(frozen=True)
class Failed:
    """The case at hand was not measured; before Ready, none will be."""

    status: Status
    reason: str


Event = Ready | Measured | Failed


def encode(event: Event) -> str:
    return json.dumps([type(event).__name__, vars(event)]) + "\n"


def decode(line: bytes) -> Event:
    kinds: dict[str, type[Event]] = {"Ready": Ready, "Measured": Measured, "Failed": Failed}
    kind, fields = json.loads(line)
    return kinds[kind](**fields)

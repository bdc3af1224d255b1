"""What makes two measurements comparable."""

import math
from dataclasses import astuple, dataclass, fields
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Self

from launchbench.core.runs import DriverKind, Environment, Row, Settings, Source

INSTRUCTIONS = "instructions"
KeyFields = tuple[str, str, str, str, int, bool]


def is_measured(row: Row) -> bool:
    """Whether a row has a value, and none so large that its square would overflow."""
    if row.status != "ok" or (row.median is None and row.overhead is None):
        return False
    overhead: tuple[float, ...] = ()
    if row.overhead:
        overhead = (row.overhead.value, row.overhead.low, row.overhead.high)
    if over_replay := row.overhead_over_replay:
        overhead += (over_replay.value, over_replay.low, over_replay.high, *row.overheads_over_replay)
    return math.hypot(*row.values, *row.overheads, *overhead, row.median or 0, row.driver_time or 0) < 1e100


def key_fields(row: Row) -> KeyFields:
    """Return the row's SeriesKey as a tuple, which is several times quicker to make and to look up."""
    return row.case, row.path, row.metric, row.unit, row.revision, row.overhead is not None


@dataclass(frozen=True)
class Testbed:
    driver_kind: DriverKind | None
    gpu: str | None
    cpu: str | None
    machine: str | None


@dataclass(frozen=True)
class Variant:
    compiler: str | None
    compiler_flags: str | None
    python: str | None
    """Without the patch number, which is a possible cause of a step instead."""
    label: str | None


@dataclass(frozen=True)
class Track:
    """A build variant on a testbed. Runs of different tracks never share a series."""

    testbed: Testbed
    variant: Variant

    @classmethod
    def of(cls, environment: Environment) -> Self:
        python = environment.python and ".".join(environment.python.split(".")[:2])
        return cls(
            Testbed(environment.driver_kind, environment.gpu, environment.cpu, environment.machine),
            Variant(environment.compiler, environment.compiler_flags, python, environment.label),
        )

    def __str__(self) -> str:
        kind, gpu, cpu, machine = astuple(self.testbed)
        compiler, flags, python, label = astuple(self.variant)
        build = " ".join(filter(None, (compiler, flags)))
        parts = (
            "null driver" if kind == DriverKind.NULL else gpu,
            cpu,
            machine,
            build,
            python and f"Python {python}",
        )
        return ", ".join(filter(None, (*parts, label))) or "unnamed machine"


@dataclass(frozen=True)
class SeriesKey:
    """One series within a track."""

    case: str
    path: str
    metric: str
    unit: str
    revision: int
    paired: bool
    """Whether the values are overheads rather than whole measurements."""

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(*key_fields(row))

    @property
    def name(self) -> tuple[str, str, str]:
        """What stays the same when a case is revised, skipped or fails."""
        return self.case, self.path, self.metric


@dataclass(frozen=True)
class RunInfo:
    """A stored run without its rows."""

    id: str
    date: str
    file: Path
    environment: Environment
    settings: Settings | None
    source: Source | None
    excluded: bool = False
    in_baseline: bool = True
    """Whether it is of the main branch and not excluded."""
    side_branch: str | None = None
    """Its branch, unless that is a main one."""

    @cached_property
    def track(self) -> Track:
        return Track.of(self.environment)

    @cached_property
    def moment(self) -> datetime:
        date = datetime.fromisoformat(self.date)
        return date if date.tzinfo else date.replace(tzinfo=UTC)

    @property
    def stamp(self) -> tuple[datetime, str]:
        """Puts runs in order of date, with the id to break a tie."""
        return self.moment, self.id

    @property
    def commit(self) -> str | None:
        return self.environment.commit

    @property
    def cell(self) -> str | None:
        """Set for a run of `nightly`."""
        return self.settings.cell if self.settings else None


EDITS = "uncommitted changes"


@dataclass(frozen=True)
class Cause:
    """Something that differs between two runs, such as `driver_version` or a package."""

    what: str
    before: str | None
    after: str | None

    @property
    def is_of_edits(self) -> bool:
        return self.what == EDITS

    def __str__(self) -> str:
        if self.is_of_edits:
            return f"the {'later' if self.after else 'earlier'} run had {EDITS}"
        return f"{self.what.replace('_', ' ')} {self.before or 'none'} -> {self.after or 'none'}"


def causes(before: Environment, after: Environment) -> list[Cause]:
    """List what changed beside the commit."""
    names = [field.name for field in fields(Environment)]
    facts = [
        (name, getattr(before, name), getattr(after, name))
        for name in names
        if name not in ("packages", "commit", "branch", "dirty", "noise", "conditions")
    ]
    packages = [
        (name, old[name], new[name])
        for old, new in ((before.packages, after.packages), (before.conditions, after.conditions))
        for name in sorted(old.keys() & new.keys())
    ]
    edits = [(EDITS, None, "some")] if after.dirty and not before.dirty else []
    return [Cause(name, old, new) for name, old, new in facts + packages + edits if old != new]

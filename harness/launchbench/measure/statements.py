"""`time`: the user's own statements, each against the same driver calls from C."""

import ast
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from launchbench import _stats
from launchbench.core.runs import Environment, Estimate
from launchbench.measure import probe, session, worker
from launchbench.measure.build import Build
from launchbench.measure.machine import environment
from launchbench.measure.machine.gpu_lock import GpuLock
from launchbench.support import processes, scratch
from launchbench.support.errors import InputError, MeasureError
from launchbench.support.progress import Notify, Progress, in_progress
from launchbench_worker.protocol import (
    Failed,
    Job,
    ReasonCode,
    Timed,
    TimeStatements,
    Traced,
    TraceStatements,
)

Answer = TypeVar("Answer", Timed, Traced)
_SECONDS_A_STATEMENT = 0.25
"""In each process."""
GPU_IS_THE_LIMIT = (
    "the GPU takes longer over its work than the host takes to queue it, so the GPU is the limit"
)


@dataclass(frozen=True)
class StatementTime:
    """Nanoseconds for one execution, on the host."""

    statement: str
    median: float
    interval: Estimate
    """Of the mean of the processes' medians."""
    overhead: Estimate | None
    calls: dict[str, float]
    baseline: float | None
    """The time of the same calls from C."""
    note: str | None
    """Why it has no overhead."""


@dataclass(frozen=True)
class Timings:
    statements: list[StatementTime]
    environment: Environment
    processes: int


@dataclass(frozen=True)
class Bench:
    """A chosen driver, with its GPU held, and an interpreter to run code in."""

    found: probe.Probe
    build: Build
    work: Path
    timeout: float

    def job(self, setup: str, statements: Sequence[str]) -> Job:
        job = self.build.job(self.work)
        return replace(job, null_driver=self.found.null_driver, setup=setup, statements=list(statements))

    def ask(
        self,
        job: Job,
        command: TimeStatements | TraceStatements,
        kind: type[Answer],
        variables: processes.Variables | None = None,
    ) -> list[Answer]:
        """Raises InputError for what the user's code raises, and MeasureError if it hangs."""
        answers: list[Answer] = []
        with worker.start(
            job, timeout=self.timeout, python=self.build.python, variables=variables
        ) as process:
            event = process.next_event()
            process.send(command)
            while not isinstance(event, Failed) and len(answers) < len(job.statements):
                if isinstance(event := process.next_event(), kind):
                    answers.append(event)
        if isinstance(event, Failed):
            raise (MeasureError if event.code == ReasonCode.TIMED_OUT else InputError)(event.reason)
        return answers


@contextmanager
def bench(driver: probe.DriverChoice, build: Build, timeout: float, notify: Notify) -> Iterator[Bench]:
    """Unlike a run, it needs no NVRTC."""
    with scratch.folder() as work, GpuLock(notify) as lock:
        found = probe.probe(driver, work, timeout, lock, build)
        if not found.facts:
            probe.require(found)
        session.announce_driver(found, notify)
        yield Bench(found, build, work, timeout)


def check_syntax(setup: str, statements: Sequence[str]) -> None:
    for name, source in (
        ("the set-up", setup),
        *((f"statement {at}", s) for at, s in enumerate(statements, 1)),
    ):
        try:
            compile(ast.parse(source), name, "exec")
        except (SyntaxError, ValueError) as error:
            raise InputError(f"{name} is not Python: {error}") from error


def _summed_up(statement: str, traced: Traced, timed: Sequence[Timed]) -> StatementTime:
    times = [each.time for each in timed]
    overheads = [each.overhead for each in timed if each.overhead is not None]
    note = GPU_IS_THE_LIMIT if sum(each.gpu_is_behind for each in timed) > len(timed) / 2 else traced.obstacle
    return StatementTime(
        statement,
        _stats.median(times),
        Estimate(*_stats.mean_interval(times)),
        None if note else Estimate(*_stats.mean_interval(overheads)),
        traced.calls or {},
        None if note else _stats.median([each.baseline or 0 for each in timed]),
        note,
    )


def measure(
    on: Bench, setup: str, statements: Sequence[str], rounds: int, core: int | None, notify: Notify
) -> Timings:
    """The calls are found in a process of their own, since tracing slows the driver for good."""
    survey, job = environment.survey(on.found, core, None, build=on.build), on.job(setup, statements)
    timed = []
    with in_progress(notify):
        notify(Progress("finding the driver calls", "", 0))
        traced = on.ask(job, TraceStatements(), Traced)
        calls, seconds = [each.same_calls for each in traced], _SECONDS_A_STATEMENT * len(statements)
        for number in range(1, rounds + 1):
            notify(Progress("timing", f"process {number}", number / (rounds + 1)))
            timed.append(
                on.ask(job, TimeStatements(calls, seconds, survey.core, secrets.randbits(32)), Timed)
            )
    found = list(map(_summed_up, statements, traced, zip(*timed, strict=True)))
    return Timings(found, survey.environment, rounds)

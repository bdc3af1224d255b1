"""Google Benchmark programs as sides, or as the subject. Each round runs each of them once."""

import hashlib
import random
import statistics
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from launchbench import _stats
from launchbench.core import store
from launchbench.core.pairing import driver_of
from launchbench.core.runs import Estimate, Row, Run, Source, Timing
from launchbench.core.settings.config import Config
from launchbench.experiments.ab import stopping_rule
from launchbench.experiments.ab.experiment import AbResult, Timings, balanced_orders
from launchbench.experiments.ab.gbench import NO_RESULT, Choice, Programs
from launchbench.experiments.ab.sides import Side
from launchbench.measure import probe, session
from launchbench.measure.build import INSTALLED
from launchbench.measure.machine import cpu
from launchbench.measure.machine.gpu_lock import GpuLock
from launchbench.measure.probe import DriverChoice
from launchbench.measure.worker_pool import Key
from launchbench.support import privacy, scratch
from launchbench.support.progress import Notify, Progress
from launchbench_worker.protocol import DRIVER, ReasonCode

_MIN_TIMES = (0.01, 0.25)
"""The bounds on --benchmark_min_time, which is set to suit the time budget."""
_ONE_ORDER = "each program is linked in one order, so a small difference may be down to code layout"


def _row(key: Key, timings: Collection[Timing]) -> Row:
    values = [each.value + (each.driver or 0) for each in timings]
    overheads = [each.value for each in timings if each.driver is not None]
    overhead = Estimate(*_stats.mean_interval(overheads)) if len(overheads) > 1 else None
    row = Row(*key, "ok", median=_stats.median(values), processes=len(values), values=values)
    driver = statistics.fmean(each.driver or 0 for each in timings) if overhead else None
    return replace(row, overhead=overhead, overheads=overheads, driver_time=driver)


class ProgramExperiment:
    layouts: int | None = None

    def __init__(self, programs: Sequence[Programs]) -> None:
        self._programs = programs
        self._date, self._begun = datetime.now(UTC), time.monotonic()
        self._failures: list[dict[Key, Row]] = [{} for _ in programs]
        self.names = [program.name for program in programs]
        self.warnings = [_ONE_ORDER]
        self.timings: list[Timings] = [{} for _ in programs]

    def _note(self, side: int, number: int, rows: dict[str, Row]) -> None:
        for name, row in rows.items():
            key = self._programs[side].keys[name]
            control = rows.get(driver_of(name)) if key[1] not in ("", DRIVER) else None
            if failed := next((each for each in (row, control) if each and each.median is None), None):
                code = failed.reason_code or ReasonCode.FAILED
                self._failures[side][key] = Row.failed(*key, code, failed.reason or failed.status)
            else:
                driver = control.median if control else None
                timing = Timing((row.median or 0) - (driver or 0), driver)
                self.timings[side].setdefault(key, {})[number] = timing

    def measure(self, rounds: range, only: Collection[Key] | None, seconds: float, notify: Notify) -> None:
        names = [program.chosen(only) for program in self._programs]
        # The library takes about twice its minimum time.
        min_time = min(max(seconds / len(rounds) / sum(map(len, names)) / 2, _MIN_TIMES[0]), _MIN_TIMES[1])
        for number, order in balanced_orders(len(names), rounds, random.Random()).items():
            names = [program.chosen(only) for program in self._programs]  # A run may reveal more.
            for side in (side for side in order if names[side]):
                notify(Progress(f"round {number + 1}", self.names[side], rounds.index(number) / len(rounds)))
                self._note(side, number, self._programs[side].run(names[side], min_time))

    def runs(self) -> list[Run]:
        date, seconds = self._date.isoformat(timespec="seconds"), round(time.monotonic() - self._begun, 1)
        runs, measured = [], {key for timings in self.timings for key in timings}
        for program, timings, failures in zip(self._programs, self.timings, self._failures, strict=True):
            # What a program prints as it starts is listed like a benchmark, but never has a result.
            real = {key: row for key, row in failures.items() if row.reason != NO_RESULT or key in measured}
            self.warnings += [
                f"{program.name} lists {key[0]!r} with no result, so that is taken for no benchmark"
                for key in failures.keys() - real.keys()
            ]
            rows = {key: _row(key, each.values()) for key, each in timings.items()} | real
            where = replace(program.environment, cpu=cpu.model())
            digest = hashlib.sha256(b"".join(file.read_bytes() for file in program.files)).hexdigest()
            source = Source("gbench", privacy.scrub(", ".join(file.name for file in program.files)), digest)
            run = Run(store.new_id(self._date), date, seconds, where, None, list(rows.values()), [], [])
            runs.append(replace(run, source=source))
        return runs


def compare(
    sides: Sequence[Side], choice: Choice, request: session.Request, config: Config, notify: Notify
) -> AbResult:
    files = [(side.name, Path(side.target).absolute()) for side in sides]
    with scratch.folder() as work, GpuLock(notify) as lock:
        found = probe.probe(request.driver, work, choice.timeout, lock, INSTALLED)
        if request.driver == DriverChoice.GPU and not found.facts:
            probe.require(found)
        session.announce_driver(found, notify)
        null_driver = request.driver == DriverChoice.NULL or found.null_driver
        programs = [Programs(name, [file], choice, null_driver, work) for name, file in files]
        return stopping_rule.settle(ProgramExperiment(programs), request, config, notify)

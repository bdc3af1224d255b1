"""Measuring the cells and commits that the store lacks."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal, Self

from launchbench.core.store import Store
from launchbench.experiments import one_run
from launchbench.gate.history import History
from launchbench.nightly.commits import Commit
from launchbench.nightly.executor import CellTask, Executor, Failure
from launchbench.nightly.matrix import Cell
from launchbench.support.errors import BuildError, MeasureError
from launchbench.support.progress import Notify
from launchbench_worker.protocol import BASELINES, ReasonCode

_NOT_ASKED = (ReasonCode.NOT_ON_PATH, ReasonCode.LEFT_OUT_BY_QUICK)


@dataclass(frozen=True)
class PlannedRun:
    """One cell at one commit."""

    cell: Cell
    commit: Commit
    is_head: bool
    status: Literal["missing", "present", "measured", "skipped", "failed"] = "missing"
    """`skipped` is an older commit that cannot be measured, which no later job could mend."""
    run: str | None = None
    reason: str | None = None

    def failed(self, reason: str) -> Self:
        return replace(self, status="failed", run=None, reason=reason)

    def __str__(self) -> str:
        return f"{self.cell} at {self.commit.hash[:10]}"


class _NoRowsError(MeasureError):
    pass


def survey(cells: list[Cell], commits: list[Commit], past: History, *, again: bool) -> list[PlannedRun]:
    """Drivers and peers change, so the newest commit needs a fresh run. For an older one, any will do."""
    runs = (run for track in past.tracks for run in track.runs if run.cell and not run.excluded)
    newest = {
        (run.cell, run.commit, run.environment.branch): run for run in sorted(runs, key=lambda run: run.id)
    }
    plan = []
    for cell in cells:
        key, oldest = cell.key, datetime.now(UTC) - timedelta(hours=cell.config.nightly.fresh_hours)
        for commit in commits[-1:] if cell.problem else commits:
            entry = PlannedRun(cell, commit, is_head=commit is commits[-1])
            run = newest.get((key, commit.hash, commit.branch))
            if run and not (entry.is_head and (again or datetime.fromisoformat(run.date) < oldest)):
                entry = replace(entry, status="present", run=run.id)
            plan.append(entry.failed(cell.problem) if cell.problem else entry)
    return plan


def _store_run(entry: PlannedRun, store: Store, notify: Notify) -> str:
    cell = entry.cell
    build = cell.build(entry.commit.hash, notify)
    run = one_run.measure(replace(cell.request(), build=build, branch=entry.commit.branch), notify)
    asked = [row for row in run.results if row.reason_code not in _NOT_ASKED]
    rows = (
        [row for row in asked if cell.subject.can_change(row.path)]
        or [row for row in run.results if row.path not in BASELINES]
        or run.results
    )
    if not any(row.status == "ok" for row in rows):
        # No commit changes the peers' rows or the driver's, so a run of them alone would pass every night.
        reasons = dict.fromkeys(f"{row.path}: {row.reason}" for row in rows)
        raise _NoRowsError(f"no row could be measured. {'; '.join(list(reasons)[:3])}")
    assert run.settings
    store.add(replace(run, settings=replace(run.settings, cell=cell.key)))
    return run.id


def _fill(entry: PlannedRun, store: Store, notify: Notify) -> PlannedRun:
    try:
        return replace(entry, status="measured", run=_store_run(entry, store, notify))
    except (BuildError, _NoRowsError) as error:
        return replace(entry, status="failed" if entry.is_head else "skipped", reason=str(error))


def fill(plan: list[PlannedRun], store: Store, executor: Executor) -> list[PlannedRun]:
    """Each task stores its own run, so that an interrupted job keeps what it had."""
    filled = list(plan)
    missing = [(at, entry) for at, entry in enumerate(plan) if entry.status == "missing"]
    tasks = [
        CellTask(f"Measuring {each}", each.cell.target, partial(_fill, each, store)) for _, each in missing
    ]
    for number, result in executor.run(tasks):
        at, entry = missing[number]
        filled[at] = entry.failed(result.reason) if isinstance(result, Failure) else result
    return filled

"""Doing a night's follow-ups, and storing what they find."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from launchbench.core.runs import Run
from launchbench.core.series_keys import SeriesKey
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Report
from launchbench.experiments import ab, one_run, remeasure
from launchbench.experiments.until_sure import until_sure
from launchbench.gate import ab_evidence, check, comparison
from launchbench.gate.history import History
from launchbench.nightly import screening
from launchbench.nightly.executor import CellTask, Executor, Failure
from launchbench.nightly.follow_ups import Batch, batches_of
from launchbench.nightly.matrix import Cell
from launchbench.support.errors import BuildError, CommandError, InputError, MeasureError
from launchbench.support.progress import Notify

_MOST_PASSES = 8

Judged = list[tuple[Cell, Report]]


@dataclass(frozen=True)
class _Measured:
    own: Run
    """Of the run's own build."""
    comparisons: list[Comparison]


def _measure(batch: Batch, notify: Notify) -> _Measured | Failure:
    cell, run, follow_up = batch.cell, batch.run, batch.follow_up
    request = replace(cell.request(batch.series), processes=follow_up.processes)
    request = replace(request, branch=run.environment.branch)
    own = cell.build(run.commit or "", notify)
    if follow_up.good is None:
        return _Measured(one_run.measure(replace(request, build=own), notify), [])
    try:
        good = cell.build(follow_up.good, notify)
    except (BuildError, InputError) as error:
        return Failure(str(error), lasting=True)
    result = ab.compare([good, own], request, cell.config, notify)
    found = {each.name: each for each in result.reports[0].comparisons}
    names = {each.name for each in batch.series}
    if names.isdisjoint(found):
        rows = [row for row in result.runs[1].results if SeriesKey.of(row).name in names]
        if rows and all(row.status == "error" for row in rows):
            return Failure(f"the run's own build now fails: {rows[0].reason}")
        return Failure("the two builds have none of these rows in common", lasting=True)

    def result_for(each: Comparison) -> Comparison:
        key = SeriesKey(*each.name, each.unit, 1, each.paired)
        tried = found.get(each.name) or comparison.build(key, cell.config, "inconclusive")
        return replace(tried, onset=each.onset, settled=each.settled)

    return _Measured(replace(result.runs[1], samples=[], turns=None), list(map(result_for, batch.series)))


def _keep_cleared(batch: Batch, measured: _Measured, store: Store) -> None:
    """Where the code is cleared, tonight's side tells a spike from a lasting change of the machine."""
    pairs = zip(measured.comparisons, batch.series, strict=True)
    cleared = {each.name for found, each in pairs if ab_evidence.clears(found, each, found.threshold)}
    if rows := [row for row in measured.own.results if SeriesKey.of(row).name in cleared]:
        with suppress(MeasureError):  # On another kind of node the A/B holds, but its levels do not.
            remeasure.keep(store, batch.run, replace(measured.own, results=rows))


def _keep(batch: Batch, measured: _Measured, store: Store) -> Failure | None:
    purpose = batch.follow_up.purpose
    try:
        if purpose == "recheck":
            remeasure.keep(store, batch.run, measured.own)
        else:
            ab_evidence.add(store, batch.run.id, measured.comparisons, screen=purpose == "screen")
        if purpose == "confirm":
            _keep_cleared(batch, measured, store)
    except (CommandError, OSError) as error:
        return Failure(str(error), lasting=isinstance(error, MeasureError))
    return None


def settle(runs: list[tuple[Cell, str]], past: History, executor: Executor) -> tuple[Judged, list[Failure]]:
    """Judge each cell's run, measuring until nothing is left that measuring could settle."""
    failed: list[tuple[Batch, Failure]] = []

    def judge() -> Judged:
        return [(cell, check.check(past, cell.config, run_id)) for cell, run_id in runs]

    def doubts(judged: Judged) -> list[Batch]:
        impossible = {(batch.run.id, batch.follow_up.good) for batch, _ in failed}
        return [each for cell, report in judged for each in batches_of(cell, report, past, impossible)]

    def measure(batches: list[Batch], _pass: int) -> Judged:
        tasks = [CellTask(f"Measuring {each}", each.cell.target, partial(_measure, each)) for each in batches]
        for number, result in executor.run(tasks):
            batch = batches[number]
            if failure := result if isinstance(result, Failure) else _keep(batch, result, past.store):
                failed.append((batch, failure))
        return judge()

    judged = until_sure(judge(), doubts, measure, range(_MOST_PASSES))
    unfinished = {batch.run.id for batch, failure in failed if not failure.lasting}
    for run_id in {run_id for _, run_id in runs} - unfinished:
        screening.note_judged(past.store, run_id)
    return judged, [replace(why, reason=f"could not measure {batch}: {why.reason}") for batch, why in failed]

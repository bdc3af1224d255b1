"""Which runs `check` judges: one, the newest night, or the last of every series."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from launchbench.core import dates
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import OfSeries, Report, SeriesName
from launchbench.gate import budgets, paired
from launchbench.gate.accounting import positions_of, report_of
from launchbench.gate.history import History
from launchbench.gate.judging import Judging
from launchbench.gate.track_history import TrackHistory
from launchbench.support.errors import MeasureError

T = TypeVar("T", bound=OfSeries)


def _of_one_experiment(history: History, config: Config) -> list[Report]:
    """A store that holds only the sides of one A/B has no history, and gets that A/B's verdicts."""
    return [
        replace(
            paired.compare(history.sides[0], run, config),
            budgets=budgets.of_run(*history.locate(run.id), config),
        )
        for run in history.sides[1:]
    ]


def check(history: History, config: Config, run_id: str) -> Report:
    """Judge one run."""
    if sides := [each for each in _of_one_experiment(history, config) if run_id == each.run]:
        return sides[0]
    track, position = history.locate(run_id)
    return report_of(history, track, [position], None, config)


def again(report: Report, history: History, config: Config) -> Report:
    """Judge a report's series anew, once there are more rechecks."""
    track, _ = history.locate(report.run)
    names, positions = (
        {each.name for each in report.comparisons},
        positions_of(track, map(history.run, report.runs)),
    )
    fresh = Judging(history, track, positions, config).comparisons()
    return replace(report, comparisons=[each for each in fresh if each.name in names])


def _without(report: Report, seen: set[SeriesName]) -> Report:
    def unseen(items: Sequence[T]) -> list[T]:
        return [each for each in items if each.name not in seen]

    return replace(
        report,
        comparisons=unseen(report.comparisons),
        missing=unseen(report.missing),
        budgets=unseen(report.budgets),
        retired=[name for name in report.retired if name not in seen],
        left_out=[name for name in report.left_out if name not in seen],
    )


def _once(reports: Iterable[Report]) -> list[Report]:
    """Several tracks may expect a series of a track that has ended."""
    found, told = [], set[tuple[SeriesName, str]]()
    for report in reports:
        found.append(
            replace(
                report, missing=[each for each in report.missing if (each.name, each.last_run) not in told]
            )
        )
        told |= {(each.name, each.last_run) for each in report.missing}
    return found


def _with_doubts(reports: list[Report], history: History) -> list[Report]:
    """A gate must not pass on yesterday's run because today's is damaged, stale or wrongly dated."""
    heads, last = history.order.heads, history.order.last
    if not reports or not heads:
        return reports
    newest = (last or heads[0]).file.name
    unreadable = max((file.name for file in history.bad_files if file.name > newest), default=None)
    ends = {run.id: run for run in (last, history.order.by_date[-1]) if run and not run.excluded}
    doubts = [
        f"the newest run, {run.id}, {doubt}" for run in ends.values() if (doubt := dates.doubt(run.moment))
    ]
    if last and last is not heads[0] and all(last.id not in report.runs for report in reports):
        doubts.append(f"run {last.id} is of an earlier commit than run {heads[0].id}; name it to judge it")
    return [replace(reports[0], unreadable=unreadable, warnings=reports[0].warnings + doubts), *reports[1:]]


def newest(history: History, config: Config) -> list[Report]:
    """Judge the newest night, with a report for each of its tracks. The newest run's comes first."""
    if history.sides:
        return _of_one_experiment(history, config)[-1:]
    if not history.order.heads:
        raise MeasureError(
            "; ".join([f"the store {history.store.folder} has no run to check", *history.problems])
        )
    reports: list[Report] = []
    for head in history.order.heads:
        if all(head.id not in report.runs for report in reports):
            night = history.order.night(head)
            tracks = dict.fromkeys(history.locate(run.id)[0] for run in night)
            reports += [
                report_of(history, track, positions_of(track, night), night, config) for track in tracks
            ]
    return _with_doubts(_once(reports), history)


def _standing(history: History, track: TrackHistory, config: Config, edited: bool) -> Iterator[Report]:
    def of_night(position: int) -> Report:
        night = history.order.night(track.runs[position])
        alike = [
            at
            for at in positions_of(track, night)
            if edited or track.in_baseline[at] == track.in_baseline[position]
        ]
        return report_of(history, track, alike, night, config)

    kept = [at for at, run in enumerate(track.runs) if not run.excluded]
    main = [at for at in kept if track.in_baseline[at] or (edited and not track.runs[at].side_branch)]
    if not (positions := main or kept[-1:]):
        return
    last = history.order.last
    present = [at for at in positions if last and track.runs[at].moment <= last.moment]
    if (
        present
        and present[-1] != positions[-1]
        and track.runs[positions[-1]].moment > track.runs[present[-1]].moment
    ):
        yield of_night(positions[-1])
        positions = present
    seen: set[SeriesName] = set()
    while positions:
        report = _without(of_night(positions[-1]), seen)
        yield replace(report, left_out=[])
        seen |= {each.name for each in (*report.comparisons, *report.missing)} | set(report.retired)
        left_out = set(report.left_out)
        had = np.any(track.measured[[key.name in left_out for key in track.keys]], axis=0).tolist()
        positions = [at for at in positions[:-1] if had[at]]


def standing(history: History, config: Config, *, edited: bool = False) -> list[Report]:
    """Judge each track's last night on the main branch, and the last of any series that it left out.

    With `edited`, that may be one with uncommitted changes.
    """
    if history.sides:
        return _of_one_experiment(history, config)
    return _with_doubts(
        _once(report for track in history.tracks for report in _standing(history, track, config, edited)),
        history,
    )

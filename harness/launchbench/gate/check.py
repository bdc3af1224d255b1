"""What `check` judges, and the report that accounts for every series."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

import numpy as np

from launchbench.core import dates, run_file
from launchbench.core.series_keys import RunInfo
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import OfSeries, Report, SeriesName
from launchbench.gate import budgets, coverage, expected_rows, paired
from launchbench.gate.history import History
from launchbench.gate.judging import Judging
from launchbench.gate.track_history import TrackHistory
from launchbench.support.errors import MeasureError

T = TypeVar("T", bound=OfSeries)


def _ended(history: History, track: TrackHistory, night: Sequence[RunInfo]) -> Iterator[TrackHistory]:
    """Yield the machine's other tracks of imports whose files have stopped, and that no track replaces."""
    machine, start = track.track.testbed.machine, min((run.moment, run.id) for run in night)
    replaced = set(history.predecessors.values())
    for other in history.tracks:
        near = None in (machine, other.track.testbed.machine) or machine == other.track.testbed.machine
        if (
            not (near and other.runs[-1].source and len(other.baseline))
            or other in replaced
            or other.span[1] >= start
        ):
            continue
        # The jobs of a matrix end in any order, so another cell of the same series may be one night behind.
        if other.key_set.isdisjoint(track.key_set) or any(
            other.span[1] < (run.moment, run.id) < start for run in track.runs
        ):
            yield other


def _absent(
    history: History,
    track: TrackHistory,
    judging: Judging,
    positions: Sequence[int],
    night: Sequence[RunInfo] | None,
    config: Config,
) -> coverage.Absent:
    """The series of a replaced track are expected too."""
    runs, joined, chain = [track.runs[at] for at in positions], track, judging.chain
    if judging.line:
        theirs = [run for other in judging.line for run in other.runs if run.in_baseline]
        joined = track.with_runs([*theirs, *(track.runs[at] for at in chain.tolist())])
        chain, positions = np.arange(len(joined.runs)), _positions(joined, runs)
    found = coverage.of_night(joined, chain, positions, config, whole=night is not None)
    for other in _ended(history, track, night) if night and runs[-1].source else ():
        since = [run for run in history.order.by_date if (run.moment, run.id) > other.span[1]]
        more = coverage.of_ended(other, since, config)
        found.missing.extend(more.missing)
        found.retired.update(more.retired - {key.name for key in track.keys})
    return found


def _came_later(other: RunInfo, run: RunInfo) -> bool:
    """A run that is dated in the future cannot be expected to have what today's runs have."""
    now = datetime.now(UTC)
    return dates.is_future(run.moment, now) and not dates.is_future(other.moment, now)


def _of_settings(history: History, config: Config) -> Iterator[str]:
    yield from config.idle_rules(history.keys)
    yield from config.idle_exclusions([run for run in history.order.by_date if run.excluded])
    if config.repository and not config.resolve(config.repository).is_dir():
        yield f"the repository {config.repository} is not a folder, so runs follow their dates"


def _report(
    history: History,
    track: TrackHistory,
    positions: Sequence[int],
    night: Sequence[RunInfo] | None,
    config: Config,
) -> Report:
    """Judge some runs of a track. `night` has those of every track, or is None for one run by itself."""
    judging, runs = Judging(history, track, positions, config), [track.runs[at] for at in reversed(positions)]
    comparisons, absent = judging.comparisons(), _absent(history, track, judging, positions, night, config)
    gone = absent.retired | {each.name for each in absent.missing} - {each.name for each in comparisons}
    gaps = config.idle_budgets([key for key in history.keys if key.name not in gone]) if config.budget else []
    imported = [run_file.read(run.file, samples=False) for run in runs if run.source]
    gated = {each.name for each in comparisons if each.gated}
    absent.missing.extend(each for each in coverage.failed_last(imported) if each.name in gated)
    gaps += [gap for run in imported for gap in expected_rows.partly_failed(run)]
    return Report(
        runs[0].id,
        track.track,
        comparisons,
        [each for each in absent.missing if not _came_later(history.run(each.last_run), runs[0])],
        list({each.name: each for at in positions for each in budgets.of_run(track, at, config)}.values()),
        [*history.problems, *_of_settings(history, config), *judging.warnings, *gaps],
        runs=[run.id for run in runs],
        retired=sorted(absent.retired),
        left_out=sorted(absent.left_out),
        gaps=gaps,
    )


def _positions(track: TrackHistory, runs: Iterable[RunInfo]) -> list[int]:
    return sorted(at for run in runs if (at := track.position(run.id)) is not None)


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
    return _report(history, track, [position], None, config)


def again(report: Report, history: History, config: Config) -> Report:
    """Judge a report's series anew, once there are more rechecks."""
    track, _ = history.locate(report.run)
    names, positions = (
        {each.name for each in report.comparisons},
        _positions(track, map(history.run, report.runs)),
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
            reports += [_report(history, track, _positions(track, night), night, config) for track in tracks]
    return _with_doubts(_once(reports), history)


def _standing(history: History, track: TrackHistory, config: Config, edited: bool) -> Iterator[Report]:
    def of_night(position: int) -> Report:
        night = history.order.night(track.runs[position])
        alike = [
            at
            for at in _positions(track, night)
            if edited or track.in_baseline[at] == track.in_baseline[position]
        ]
        return _report(history, track, alike, night, config)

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

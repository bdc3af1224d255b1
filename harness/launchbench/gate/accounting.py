"""The report of some runs of one track, which accounts for every series that the track has had."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

import numpy as np

from launchbench.core import dates, run_file
from launchbench.core.series_keys import RunInfo
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Report
from launchbench.gate import budgets, coverage, expected_rows
from launchbench.gate.history import History
from launchbench.gate.judging import Judging
from launchbench.gate.order import are_together
from launchbench.gate.track_history import TrackHistory


def _ended(history: History, track: TrackHistory, night: Sequence[RunInfo]) -> Iterator[TrackHistory]:
    """Yield the machine's other tracks of imports whose files have stopped, and that no track replaces."""
    machine, start = track.track.testbed.machine, min(run.stamp for run in night)
    replaced = set(history.predecessors.values())
    for other in history.tracks:
        near = None in (machine, other.track.testbed.machine) or machine == other.track.testbed.machine
        stopped = other.runs[-1].source and len(other.baseline) and other.span[1] < start
        if not near or not stopped or other in replaced:
            continue
        # The jobs of a matrix end in any order, so another cell of the same series may be one night behind.
        last = history.run(other.span[1][1])
        since = (run for run in track.runs if run.in_baseline and other.span[1] < run.stamp < start)
        if other.key_set.isdisjoint(track.key_set) or not all(are_together(last, run) for run in since):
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
        chain, positions = np.arange(len(joined.runs)), positions_of(joined, runs)
    found = coverage.of_night(joined, chain, positions, config, whole=night is not None)
    for other in _ended(history, track, night) if night and runs[-1].source else ():
        since = [run for run in history.order.by_date if run.stamp > other.span[1]]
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


def report_of(
    history: History,
    track: TrackHistory,
    positions: Sequence[int],
    night: Sequence[RunInfo] | None,
    config: Config,
) -> Report:
    """Judge some runs of a track. `night` has those of every track, or is None for one run by itself."""
    judging, runs = Judging(history, track, positions, config), [track.runs[at] for at in reversed(positions)]
    comparisons, absent = judging.comparisons(), _absent(history, track, judging, positions, night, config)
    gone = absent.retired.union(each.name for each in absent.missing) - {each.name for each in comparisons}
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


def positions_of(track: TrackHistory, runs: Iterable[RunInfo]) -> list[int]:
    return sorted(at for run in runs if (at := track.position(run.id)) is not None)

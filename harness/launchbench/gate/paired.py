"""Two runs that took turns. Only the sides of one round are ever compared."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from launchbench import _stats
from launchbench.core import verdict_text
from launchbench.core.runs import Run, Turns
from launchbench.core.series_keys import SeriesKey, Track, causes
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Comparison, Mean, Missing, Report, doubt, worst_first
from launchbench.gate import comparison
from launchbench.support import strings

_RISK = 0.04
"""The chance of calling any row different when none is. All sides and looks share it."""
_MEANS_RISK = 0.01
_MEANS_THRESHOLD = 0.01


@dataclass(frozen=True)
class _PairedRow:
    key: SeriesKey
    before: float
    driver: float
    differences: dict[int, float]
    """By round."""
    stalls: list[float]
    """The differences that lie too far out to count."""


JudgedRow = tuple[_PairedRow, Comparison]


def took_turns(before: Run, after: Run) -> bool:
    one, other = before.turns, after.turns
    return bool(one and other and one.experiment == other.experiment and one.side != other.side)


def _paired_rows(before: Turns, after: Turns) -> Iterator[_PairedRow]:
    later = {(row.case, row.path): row.rounds for row in after.rows}
    for row in before.rows:
        old, new = row.rounds, later.get((row.case, row.path), {})
        if rounds := sorted(old.keys() & new.keys()):
            differences = {number: new[number].value - old[number].value for number in rounds}
            kept = _stats.without_stalls(list(differences.values()))
            steady = [number for number in rounds if differences[number] in kept]
            drivers = [each[number].driver for each in (old, new) for number in steady]
            yield _PairedRow(
                SeriesKey(row.case, row.path, "time", "ns", 1, None not in drivers),
                statistics.fmean(old[number].value for number in steady),
                statistics.fmean(time or 0 for time in drivers),
                differences,
                [each for each in differences.values() if each not in kept],
            )


def _independent(by_round: dict[int, float], layouts: int | None, threshold: float) -> _stats.Interleaved:
    """Rounds of one link order count as one."""
    units = defaultdict(list)
    for number, value in by_round.items():
        units[number % layouts if layouts else number].append(value)
    return _stats.Interleaved([statistics.median(values) for values in units.values()], threshold)


def judge(before: Turns, after: Turns, config: Config) -> list[JudgedRow]:
    rows, judged = list(_paired_rows(before, after)), []
    samples = [
        _independent(row.differences, after.layouts, config.limits(row.key).threshold.at(row.before))
        for row in rows
    ]
    risk = _RISK / after.looks / (len(after.names) - 1)
    for row, (verdict, delta, margin) in zip(rows, _stats.compare_interleaved(samples, risk), strict=True):
        levels, interval = (row.before, row.before + delta), comparison.around(delta, margin)
        each = comparison.build(row.key, config, verdict, levels, delta, interval, row.driver)
        judged.append((row, each.because(doubt(*interval) if verdict == "inconclusive" else None)))
    return judged


def _log_ratios(row: _PairedRow, rounds: int) -> list[float] | None:
    """For each round, an estimate of the row's log ratio: linearized, as one round may be negative."""
    if not all(number in row.differences for number in range(rounds)):
        return None
    differences = [row.differences[number] for number in range(rounds)]
    kept = _stats.without_stalls(differences)
    base, change = row.driver + row.before, statistics.fmean(kept)
    if base <= 0 or base + change <= 0:
        return None
    # A round that stalled in this row still counts for the other rows.
    errors = (each - change if each in kept else 0 for each in differences)
    return [math.log1p(change / base) + error / (base + change) for error in errors]


def _means(turns: Turns, judged: Sequence[JudgedRow]) -> list[Mean]:
    """Later rounds are left out, since only the rows that seemed to differ have them."""
    groups: dict[str | None, list[list[float]]] = defaultdict(list)
    for row, each in judged:
        if each.gated and (logs := _log_ratios(row, turns.first_rounds)):
            groups[each.path].append(logs)
    if len(groups) > 1:
        groups[None] = [logs for rows in groups.values() for logs in rows]
    groups = {path: rows for path, rows in groups.items() if len(rows) > 1}
    by_round = (dict(enumerate(map(statistics.fmean, zip(*rows, strict=True)))) for rows in groups.values())
    samples = [_independent(each, turns.layouts, _MEANS_THRESHOLD) for each in by_round]
    found = _stats.compare_interleaved(samples, _MEANS_RISK / (len(turns.names) - 1))
    return [
        Mean(path, len(rows), verdict, math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))
        for (path, rows), (verdict, mean, margin) in zip(groups.items(), found, strict=True)
        if margin is not None
    ]


def errors_in(run: Run, first: Run) -> tuple[list[Missing], list[str]]:
    """Return the rows that fail only in `run`, and a warning for each that fails in both."""
    before = {SeriesKey.of(row).name for row in first.results if row.status == "error"}
    errors = [
        Missing(row.case, row.path, row.metric, "error", row.reason or "", first.id)
        for row in run.results
        if row.status == "error"
    ]
    both = [
        f"{verdict_text.name(each)} fails on both sides: {each.reason}"
        for each in errors
        if each.name in before
    ]
    return [each for each in errors if each.name not in before], both


def _lacking(run: Run, other: Run, name: str) -> Iterator[str]:
    rows = {(row.case, row.path): row for row in run.results}
    own = [rows.get((row.case, row.path)) for row in other.results if row.status == "ok"]
    reasons = (row.reason if row else "it does not have them" for row in own if not row or row.reason_code)
    for reason, count in Counter(reasons).items():
        yield f"{strings.count(count, 'row')} could not be measured on {name}: {reason}"


def _sometimes_slow(judged: Sequence[JudgedRow], name: str) -> Iterator[str]:
    for row, each in judged:
        if len(row.stalls) > 1 and min(row.stalls) > (each.threshold or 0) and each.verdict == "same":
            yield (
                f"{verdict_text.name(each)} was far slower on {name} in {len(row.stalls)} of "
                f"{len(row.differences)} rounds, which were taken for stalls of the machine"
            )


def compare(before: Run, after: Run, config: Config, all_names: Sequence[str] = ()) -> Report:
    """`all_names` stand for the stored names of the sides, from which folders were taken out."""
    assert before.turns
    assert after.turns
    names = [(all_names or turns.names)[turns.side] for turns in (before.turns, after.turns)]
    # A row that failed later is not judged by the rounds before that.
    failed = {SeriesKey.of(row).name for row in (*before.results, *after.results) if row.reason_code}
    judged = [
        (row, each) for row, each in judge(before.turns, after.turns, config) if each.name not in failed
    ]
    errors, gaps = errors_in(after, before)
    gaps += _lacking(after, before, names[1])
    warnings = [*_lacking(before, after, names[0]), *gaps]
    warnings += _sometimes_slow(judged, names[1])
    return Report(
        after.id,
        Track.of(after.environment),
        worst_first([each for _, each in judged]),
        errors,
        warnings=warnings if judged else [*warnings, "the sides have no measured row in common"],
        against=before.id,
        causes=causes(before.environment, after.environment),
        sides=names,
        commits=[before.environment.commit, after.environment.commit],
        gaps=gaps,
        means=_means(after.turns, judged),
    )

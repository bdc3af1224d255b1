"""Two runs, row by row."""

from dataclasses import fields, replace

from launchbench import _stats
from launchbench.core import readings, run_file
from launchbench.core.runs import Row, Run
from launchbench.core.series_keys import INSTRUCTIONS, SeriesKey, Testbed, Track, causes, is_measured
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Reason, Report, SeriesName, Verdict, worst_first
from launchbench.gate import comparison, directions, history, models, paired
from launchbench.gate.expected_rows import lost, partly_failed
from launchbench.gate.models import Habits
from launchbench.support.errors import InputError
from launchbench_worker.differences import Kind

RISK = 0.05
"""The chance of calling any row different when none is."""

Rows = dict[SeriesName, Row]


def _measured(run: Run, config: Config) -> Rows:
    rows = (directions.turned(row, config) for row in run.results if is_measured(row))
    return {(row.case, row.path, row.metric): row for row in rows}


def _require_alike(before: Testbed, after: Testbed, unlike: bool) -> list[str]:
    """Return the warnings. What only one file records cannot be shown to differ."""
    facts = [(each.name, getattr(before, each.name), getattr(after, each.name)) for each in fields(Testbed)]
    differing = [
        f"{name.replace('_', ' ')} {old} against {new}"
        for name, old, new in facts
        if old and new and old != new
    ]
    if differing and not unlike:
        raise InputError(
            f"the runs are of unlike testbeds ({'; '.join(differing)}); --unlike compares them anyway"
        )
    if differing:
        return [f"unlike testbeds: {'; '.join(differing)}"]
    unknown = [name.replace("_", " ") for name, old, new in facts if old != new]
    return [f"only one run records its {', '.join(unknown)}, so the testbeds may differ"] if unknown else []


def _alike(old: Row, new: Row, before: Run, after: Run) -> tuple[Row, Row]:
    """Leave out what only one of the rows has: an overhead, or a yardstick."""
    if not (old.overhead and new.overhead):
        old, new = (replace(row, overhead=None) if row.overhead else row for row in (old, new))
    if readings.has_yardstick(old, before) != readings.has_yardstick(new, after):
        old, new = replace(old, yardsticks=[]), replace(new, yardsticks=[])
    return old, new


def _side(row: Row, run: Run) -> _stats.Side:
    count = len(readings.per_process(row))
    degrees = count - 1 if readings.has_yardstick(row, run) else readings.measurement(row)[-1]
    return _stats.Side(readings.reading(row, run), degrees, count, row.noise or 0)


def _of_driver(row: Row) -> float:
    """Return the share of the driver's time that the row's overhead saves or spends again."""
    if not row.overhead or row.overhead_over_replay or not (driver := readings.driver_time(row)):
        return 0
    if row.overhead_over_packed and any(each.kind == Kind.PACKED_LAUNCH for each in row.differences):
        return abs(row.overhead.value - row.overhead_over_packed.value) / driver
    return min(abs(row.overhead.value) / driver, 1) if row.does_other_work or row.overhead.high < 0 else 0


def _pair(old: Row, new: Row, before: Run, after: Run, habits: Habits, config: Config) -> _stats.Pair:
    key = SeriesKey.of(new)
    return _stats.Pair(
        _side(old, before),
        _side(new, after),
        _stats.Kind(readings.driver_time(old), exact=key.metric == INSTRUCTIONS),
        config.limits(key).threshold,
        habits.get((key, readings.has_yardstick(new, after))),
        _of_driver(old),
    )


def _comparison(old: Row, found: tuple[Verdict, float, float, float | None], config: Config) -> Comparison:
    verdict, level, delta, margin = found
    levels, interval = (level, level + delta), comparison.around(delta, margin)
    each = comparison.build(
        SeriesKey.of(old), config, verdict, levels, delta, interval, readings.driver_time(old)
    )
    if verdict == "inconclusive":
        return each.because(Reason.NOISE_UNKNOWN if margin is None else Reason.TOO_NOISY)
    return each.because(Reason.FAR_APART if margin is None else None)


def habits_of(run: Run, store: Store, config: Config) -> Habits:
    """Return how much runs like this one differ by themselves, if it is in the store."""
    if run.turns or not (store.folder / (run.id + run_file.SUFFIX)).exists():
        return {}
    tracks = (track for track in history.load(store, config).tracks if track.position(run.id) is not None)
    return next((models.habits(models.of_baseline(store, track, config)) for track in tracks), {})


def compare(
    before: Run, after: Run, config: Config, habits: Habits | None = None, *, unlike: bool = False
) -> Report:
    """`habits` are those of the track of `before`. Raises InputError for unlike testbeds, unless `unlike`."""
    if paired.took_turns(before, after):
        return paired.compare(before, after, config)
    track = Track.of(after.environment)
    warnings = _require_alike(Track.of(before.environment).testbed, track.testbed, unlike)
    old_rows, new_rows = _measured(before, config), _measured(after, config)
    shared = [(old_rows[name], row) for name, row in new_rows.items() if name in old_rows]
    pairs = [
        _alike(old, new, before, after)
        for old, new in shared
        if (old.unit, old.revision) == (new.unit, new.revision)
    ]
    if revised := len(shared) - len(pairs):
        warnings.append(f"rows left out because their revision or unit changed: {revised}")
    if added := len(new_rows) - len(shared):
        warnings.append(f"rows that only the second run has: {added}")

    found = _stats.compare([_pair(*pair, before, after, habits or {}, config) for pair in pairs], RISK)
    if before.id == after.id and before.results == after.results:
        found = [("same", level, 0, 0) for _, level, _, _ in found]
    comparisons = [
        directions.unless_unknown(_comparison(old, each, config), SeriesKey.of(old), config)
        for (old, _), each in zip(pairs, found, strict=True)
    ]
    warnings += (gaps := partly_failed(after))

    keys = (SeriesKey.of(row) for name, row in old_rows.items() if name not in new_rows)
    return Report(
        after.id,
        track,
        worst_first(comparisons),
        lost(((key, before) for key in keys if config.limits(key).gated), after),
        warnings=warnings if pairs else [*warnings, "the runs have no measured row in common"],
        against=before.id,
        causes=causes(before.environment, after.environment),
        gaps=gaps,
    )

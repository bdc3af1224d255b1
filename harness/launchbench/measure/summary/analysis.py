"""From raw samples to rows. A process gives one number, and intervals come from the processes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from launchbench import _stats
from launchbench.core import cases
from launchbench.core.runs import Control, Estimate, Row, Samples
from launchbench.measure.selection import Selection, worker_of
from launchbench.measure.summary import calls, percentiles
from launchbench.measure.worker_pool import Key, Measurements
from launchbench.support import privacy
from launchbench_worker.catalogue import Case
from launchbench_worker.differences import as_text
from launchbench_worker.protocol import (
    BASELINES,
    CONTROL,
    DRIVER,
    NATIVE_LOOP,
    NATIVE_YARDSTICK,
    PACKED,
    PYTHON_LOOP,
    PYTHON_YARDSTICK,
    REPLAY,
    Failed,
    ReasonCode,
    tolerance,
)

NOT_ON_PATH = Failed(ReasonCode.NOT_ON_PATH, "the path does not have this case")
_TIGHT_SHARE = 0.9


def net_times(samples: Samples, path: str) -> list[float]:
    """Return each round's time for one operation, less the empty loop of the path's language.

    Where the case makes no driver call, `driver` takes no time.
    """
    if path not in samples.times:
        return [0.0] * len(samples.times[samples.path])
    in_python = path == samples.path and PYTHON_LOOP in samples.times
    loop = _stats.median(samples.times[PYTHON_LOOP if in_python else NATIVE_LOOP])
    batch = (in_python and samples.own_batch) or samples.batch
    return [(time - loop) / batch for time in samples.times[path]]


def levels(processes: Sequence[Samples], path: str) -> list[float]:
    return [round(_stats.median(net_times(one, path)), 3) for one in processes]


def differences(processes: Sequence[Samples], path: str, baseline: str) -> list[float]:
    """Return, for each process, the median difference within a round."""
    pairs = (zip(net_times(one, path), net_times(one, baseline), strict=True) for one in processes)
    return [round(_stats.median([a - b for a, b in rounds]), 3) for rounds in pairs]


def yardsticks(processes: Sequence[Samples], path: str, *, own: bool) -> list[float]:
    """Return each process's time for the yardstick of the path's own language, or for the other.

    The speed can change within a process, and two separate medians could then be of different speeds. So this
    is the time that goes with the path's median, by their ratio within a round.
    """
    found = []
    for one in processes:
        in_python = path == one.path and PYTHON_LOOP in one.times
        times, beside = (
            one.times.get(path),
            one.times.get(PYTHON_YARDSTICK if in_python == own else NATIVE_YARDSTICK),
        )
        if not times or not beside or min(*times, *beside) <= 0:
            return []
        ratio = _stats.median([time / yardstick for time, yardstick in zip(times, beside, strict=True)])
        found.append(round(_stats.median(times) / ratio, 1))
    return found


def _estimate(values: Sequence[float]) -> Estimate:
    return Estimate(*(round(value, 3) for value in _stats.mean_interval(values)))


def _by_row(samples: Sequence[Samples]) -> dict[Key, list[Samples]]:
    processes: dict[Key, list[Samples]] = defaultdict(list)
    for one in samples:
        processes[one.case, one.path].append(one)
    return processes


def unsteadiness(selection: Selection, samples: Sequence[Samples]) -> list[str]:
    """Warn where the machine's speed changed so much that the columns of a row do not add up."""
    by_case: dict[str, list[Samples]] = defaultdict(list)
    for one in samples:
        if not selection.suite.cases[one.case].is_startup:
            by_case[one.case].append(one)
    spreads = []
    for processes in by_case.values():
        times = sorted(levels(processes, DRIVER))
        tenth = len(times) // 10
        if times[tenth] > 0:
            spreads.append(times[-1 - tenth] / times[tenth] - 1)
    if not (unsteady := [spread for spread in spreads if spread > 0.2]):
        return []
    return [
        f"the driver's time differed by up to {max(unsteady):.0%} between processes, in {len(unsteady)} of "
        f"{len(spreads)} cases: each column has its own processes, so do not add or subtract columns"
    ]


def is_within(overheads: Sequence[float], driver_time: float, precision: float) -> bool:
    found = _estimate(overheads)
    return found.high - found.value <= tolerance(precision, found.value, driver_time)


def is_tight(found: Measurements, precision: float) -> bool:
    """Whether nine rows in ten are within the precision, of those that further processes would add to."""
    verdicts = [
        is_within(
            differences(processes, CONTROL if path == DRIVER else path, DRIVER),
            _stats.median(levels(processes, DRIVER)),
            precision,
        )
        for (case, path), processes in _by_row(found.samples).items()
        if (case, path) not in found.failures and not cases.named(case).is_startup
    ]
    return sum(verdicts) >= _TIGHT_SHARE * len(verdicts)


def far_from_driver(found: Measurements, share: float) -> set[str]:
    """Return the paths whose interval, in each of their cases, is beyond that share of the driver's time."""
    paths, near = {one.path for one in found.samples}, {DRIVER}
    for (_, path), processes in _by_row(found.samples).items():
        overhead = _estimate(differences(processes, path, DRIVER))
        if max(overhead.low, -overhead.high) <= share * _stats.median(levels(processes, DRIVER)):
            near.add(path)
    return paths - near


def _row(
    selection: Selection, case: Case, path: str, processes: Sequence[Samples], found: Measurements
) -> Row:
    key = (case.name, worker_of(path))
    failure = found.failures.get(key)
    if path not in selection.suite.paths_of(case):
        failure = NOT_ON_PATH
    elif not processes:
        failure = failure or Failed(ReasonCode.UNSUPPORTED, "no path of the case was measured")
    if failure:
        row = Row.failed(case.name, path, failure.code, privacy.scrub(failure.reason))
        return replace(row, revision=case.revision)
    values = levels(processes, path)
    median = round(_stats.median(values), 3)
    overheads = [] if path == DRIVER else differences(processes, path, DRIVER)
    replays = selection.suite.paths[path].replays
    over_packed = path not in BASELINES and not replays and PACKED in case.native_paths
    has_replay = replays and path != REPLAY and REPLAY in case.native_paths
    over_replay = differences(processes, path, REPLAY) if has_replay else []
    unlike = calls.differences(selection.suite, found, case, path)
    return Row(
        case.name,
        path,
        "ok",
        median=median,
        overhead=_estimate(overheads) if overheads else None,
        overhead_over_packed=_estimate(differences(processes, path, PACKED)) if over_packed else None,
        driver_time=_estimate(levels(processes, DRIVER)).value,
        processes=len(processes),
        revision=case.revision,
        argument=found.arguments.get(key),
        note=as_text(unlike),
        differences=unlike,
        values=values,
        overheads=overheads,
        calls=calls.counted(found, case, path),
        distribution=percentiles.distribution(processes, path),
        yardsticks=yardsticks(processes, path, own=True),
        other_yardsticks=yardsticks(processes, path, own=False),
        overhead_over_replay=_estimate(over_replay) if over_replay else None,
        overheads_over_replay=over_replay,
        statement=found.statements.get(key),
    )


def _with_rates(rows: Sequence[Row]) -> list[Row]:
    """One driver time for all, since each path's own processes had a speed of their own."""
    driver = next((row.median for row in rows if row.path == DRIVER), None)
    rated = []
    for row in rows:
        each = driver and row.median and driver + (row.overhead.value if row.overhead else 0)
        rated.append(replace(row, per_second=round(1e9 / each)) if each and each > 0 else row)
    return rated


def _processes_of(
    case: Case, path: str, processes: dict[Key, list[Samples]], found: Measurements
) -> list[Samples]:
    if (own := processes.get((case.name, worker_of(path)), [])) or worker_of(path) != DRIVER:
        return own
    # Sides that take turns have no workers for the driver, so those of their first sound path stand in.
    sound = [each for key, each in processes.items() if key[0] == case.name and key not in found.failures]
    # A Python path's single calls are recorded with its own timer alone.
    natives_first = sorted(filter(None, sound), key=lambda each: PYTHON_LOOP in each[0].times)
    return next((each for each in natives_first if DRIVER in each[0].times), [])


def summarize(selection: Selection, found: Measurements) -> tuple[list[Row], list[Control]]:
    processes = _by_row(found.samples)
    rows, controls = [], []
    for case in selection.cases:
        # The driver's paths are baselines. A case that has no such baseline has no row for it.
        paths = [path for path in selection.paths if path not in BASELINES or path in case.native_paths]
        own = [
            _row(selection, case, path, _processes_of(case, path, processes, found), found) for path in paths
        ]
        rows += _with_rates(own) if case.is_rate else own
        if processes[case.name, DRIVER] and (case.name, DRIVER) not in found.failures:
            control = _estimate(differences(processes[case.name, DRIVER], CONTROL, DRIVER))
            controls.append(Control(case.name, control, max(abs(control.low), abs(control.high))))
    return rows, controls

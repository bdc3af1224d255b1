"""From raw samples to rows. A process gives one number, and intervals come from the processes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from launchbench import _stats, privacy, suite
from launchbench.model import Control, Estimate, Row, Samples
from launchbench.runner import Measurements, worker_of
from launchbench.suite import Selection
from launchbench_worker.catalogue import Case
from launchbench_worker.protocol import CONTROL, DRIVER, NATIVE_LOOP, PACKED, PYTHON_LOOP, Failed


def net_times(samples: Samples, path: str) -> list[float]:
    """Return each round's time for one operation, less the empty loop of the path's language."""
    in_python = path == samples.path and PYTHON_LOOP in samples.times
    loop = _stats.median(samples.times[PYTHON_LOOP if in_python else NATIVE_LOOP])
    return [(time - loop) / samples.batch for time in samples.times[path]]


def _levels(processes: Sequence[Samples], path: str) -> list[float]:
    return [_stats.median(net_times(one, path)) for one in processes]


def _by_case(samples: Sequence[Samples]) -> Iterable[list[Samples]]:
    processes: dict[str, list[Samples]] = defaultdict(list)
    for one in samples:
        processes[one.case].append(one)
    return processes.values()


def unsteadiness(samples: Sequence[Samples]) -> list[str]:
    """Warn where the machine's speed changed so much that the columns of a row do not add up."""
    spreads = []
    for processes in _by_case(samples):
        levels = sorted(_levels(processes, DRIVER))
        tenth = len(levels) // 10
        if levels[tenth] > 0:
            spreads.append(levels[-1 - tenth] / levels[tenth] - 1)
    if not (unsteady := [spread for spread in spreads if spread > 0.2]):
        return []
    return [
        f"the driver's time differed by up to {max(unsteady):.0%} between processes, in {len(unsteady)} of "
        f"{len(spreads)} cases: each column has its own processes, so do not add or subtract columns"
    ]


def _differences(processes: Sequence[Samples], path: str, baseline: str) -> list[float]:
    """Return, for each process, the median difference within a round."""
    return [
        _stats.median([a - b for a, b in zip(net_times(one, path), net_times(one, baseline), strict=True)])
        for one in processes
    ]


def overhead(processes: Sequence[Samples], path: str, baseline: str) -> Estimate:
    differences = _differences(processes, path, baseline)
    return Estimate(*(round(value, 3) for value in _stats.mean_interval(differences)))


def _row(case: Case, path: str, processes: Sequence[Samples], found: Measurements) -> Row:
    key = (case.name, worker_of(path))
    failure = found.failures.get(key)
    if path not in suite.paths_of(case):
        failure = Failed("skipped", "the path does not have this case")
    if failure:
        return Row(case.name, path, failure.status, privacy.scrub(failure.reason), revision=case.revision)
    is_binding = path not in (DRIVER, PACKED)
    return Row(
        case.name,
        path,
        "ok",
        median=round(_stats.median(_levels(processes, path)), 3),
        overhead=None if path == DRIVER else overhead(processes, path, DRIVER),
        overhead_over_packed=overhead(processes, path, PACKED) if is_binding and case.launch else None,
        driver_time=round(_stats.mean_interval(_levels(processes, DRIVER))[0], 3),
        processes=len(processes),
        revision=case.revision,
        argument=found.arguments[key],
        note=suite.note_of(case, path),
        values=_levels(processes, path),
        overheads=[] if path == DRIVER else _differences(processes, path, DRIVER),
    )


def summarize(selection: Selection, found: Measurements) -> tuple[list[Row], list[Control]]:
    processes: dict[tuple[str, str], list[Samples]] = defaultdict(list)
    for samples in found.samples:
        processes[samples.case, samples.path].append(samples)

    rows, controls = [], []
    for case in selection.cases:
        for path in selection.paths:
            # driver-packed is a way to launch; for any other case it is no path at all.
            if path != PACKED or PACKED in case.native_paths:
                rows.append(_row(case, path, processes[case.name, worker_of(path)], found))
        if (case.name, DRIVER) not in found.failures:
            control = overhead(processes[case.name, DRIVER], CONTROL, DRIVER)
            controls.append(Control(case.name, control, max(abs(control.low), abs(control.high))))
    return rows, controls

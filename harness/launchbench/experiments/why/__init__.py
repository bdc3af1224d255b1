"""What one operation does differently on two sides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from launchbench.core.causes import RowChange, differing
from launchbench.core.runs import DriverKind
from launchbench.core.verdicts import Comparison
from launchbench.experiments.ab import fairness
from launchbench.experiments.ab.experiment import without_driver
from launchbench.experiments.why import functions
from launchbench.measure import breakdown, session
from launchbench.measure.breakdown import Breakdown
from launchbench.measure.build import Build
from launchbench.measure.probe import DriverChoice
from launchbench.measure.worker_pool import Key
from launchbench.support import privacy
from launchbench.support.progress import Notify
from launchbench_worker.protocol import BrokenDown, Failed

_LEAST_SHARE = 0.01
"""Of an operation's instructions. It is the gate's own threshold for them."""
_LEAST_INSTRUCTIONS = 0.5
_MOST_ROWS = 3
_MOST_FUNCTIONS = 20


@dataclass(frozen=True)
class Profiles:
    """Both sides of one row, for a flame graph."""

    row: Key
    unit: str
    before: BrokenDown
    after: BrokenDown


@dataclass(frozen=True)
class Finding:
    sides: list[str]
    driver_kind: DriverKind | None
    rows: list[RowChange]
    """Those that changed, the largest change first."""
    unchanged: list[RowChange]
    errors: list[str]
    """Of the rows that could not be looked into at all."""
    warnings: list[str]
    profiles: list[Profiles]


def _row(key: Key, before: Breakdown, after: Breakdown) -> tuple[RowChange, list[Profiles]]:
    python = Profiles(key, "ns", before.on_driver.functions[key], after.on_driver.functions[key])
    row = RowChange(*key, functions.of_python(python.before, python.after), {})
    profiles = [python] if row.functions else []
    match before.on_driver.calls.get(key), after.on_driver.calls.get(key):
        case (Failed(reason=reason), _) | (_, Failed(reason=reason)):
            row.missing.append(f"driver calls: {reason}")
        case old, new:
            assert not isinstance(old, Failed)
            assert not isinstance(new, Failed)
            row.calls.update(differing(old or {}, new or {}))
    match before.native[key], after.native[key]:
        case (Failed(reason=reason), _) | (_, Failed(reason=reason)):
            row.missing.append(f"native functions: {reason}")
        case BrokenDown() as first, BrokenDown() as second:
            libraries = breakdown.by_library(first), breakdown.by_library(second)
            row = replace(
                row,
                functions=row.functions + functions.of_native(first, second),
                instructions=[round(sum(each.values()), 2) for each in libraries],
                libraries=differing(*libraries, _LEAST_INSTRUCTIONS),
            )
            profiles.append(Profiles(key, "instructions", first, second))
    return row, profiles


def _size(row: RowChange) -> float:
    """As a share of the operation. Without a count, a changed function or call must do."""
    if row.instructions is None:
        return float(bool(row.calls or row.functions))
    before, after = row.instructions
    share = abs(after - before) / max(before, 1) if abs(after - before) >= _LEAST_INSTRUCTIONS else 0
    return max(share, _LEAST_SHARE) if row.calls else share


def compare(sides: Sequence[Build], request: session.Request, notify: Notify) -> Finding:
    (first, second), warnings = fairness.with_one_baseline(sides)
    warnings += fairness.of_copies(sides, request.selection)
    request = replace(request, selection=without_driver(request.selection))
    before = breakdown.of(replace(request, build=first), notify)
    driver = DriverChoice(before.driver_kind or request.driver)
    after = breakdown.of(replace(request, build=second, driver=driver), notify)
    found, errors = [], list[str]()
    for key in ((case, path) for path, cases in request.selection.plan().items() for case in cases):
        failures = [
            (side, each.on_driver.failures.get(key)) for side, each in ((first, before), (second, after))
        ]
        for side, failure in failures:
            # A row that neither side has here, as of a peer that is not installed, is no news.
            if failure and (failure.status == "error" or not all(each for _, each in failures)):
                told = errors if failure.status == "error" else warnings
                told.append(f"{' '.join(key)} on {side.name}: {failure.reason}")
        if not any(failure for _, failure in failures):
            found.append(_row(key, before, after))
    found.sort(key=lambda each: -_size(each[0]))
    changed = [(row, profiles) for row, profiles in found if _size(row) >= _LEAST_SHARE]
    return Finding(
        [side.name for side in sides],
        before.driver_kind,
        [row for row, _ in changed],
        [row for row, _ in found[len(changed) :]],
        errors,
        warnings,
        [each for _, profiles in changed for each in profiles],
    )


def of_worst(
    sides: Sequence[Build], request: session.Request, changed: Sequence[Comparison], notify: Notify
) -> list[RowChange]:
    """Look into the first few of the rows that differ. The others tend to have the same cause."""
    selection = request.selection
    batched = {case.name for case in selection.cases if not case.is_startup}
    keys = list(dict.fromkeys((each.case, each.path) for each in changed if each.case in batched))[
        :_MOST_ROWS
    ]
    if not keys:
        return []
    cases, paths = zip(*keys, strict=True)
    selection = replace(
        selection,
        cases=[case for case in selection.cases if case.name in cases],
        paths=[path for path in selection.paths if path in paths],
    )
    driver = DriverChoice.NULL if request.metric == session.Metric.INSTRUCTIONS else request.driver
    found = compare(
        sides, replace(request, selection=selection, driver=driver, metric=session.Metric.TIME), notify
    )
    rows = {(row.case, row.path): row for row in found.rows + found.unchanged}
    return [
        replace(row, functions=row.functions[:_MOST_FUNCTIONS], missing=list(map(privacy.scrub, row.missing)))
        for row in filter(None, map(rows.get, keys))
    ]

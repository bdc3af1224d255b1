"""The newest measurement of each case and path, from runs of one testbed and variant."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from launchbench.core import runs
from launchbench.core.runs import BreakEven, Estimate, Row, Run
from launchbench.report import labels
from launchbench.report.charts import palette
from launchbench.support import strings
from launchbench_worker.protocol import DRIVER

_MOST_NAMED = 12


def exact(value: float) -> Estimate:
    return Estimate(value, value, value)


def _some(cases: Sequence[str]) -> str:
    return ", ".join(cases) if len(cases) <= 3 else f"{len(cases):,} cases"


@dataclass(frozen=True)
class NewestRow:
    row: Row
    run: str
    resolution: float | None
    """Of the row's case in the row's own run."""

    def is_noise(self, estimate: Estimate) -> bool:
        return runs.is_noise(estimate, self.resolution or 0)


@dataclass(frozen=True)
class Snapshot:
    runs: list[Run]
    """Those that gave a row, newest first."""
    cases: dict[tuple[str, str], dict[str, NewestRow]]
    """By case and metric, then by path in column order."""
    break_even: dict[str, BreakEven]

    def timed(self, case: str) -> dict[str, Row]:
        """Return the case's rows that have a time, by path."""
        readings = self.cases.get((case, "time"), {})
        driver = readings[DRIVER].row.median if DRIVER in readings else None
        return {
            path: one.row
            for path, one in readings.items()
            if one.row.median is not None and not one.row.is_impossible_beside(driver)
        }

    def paired_time(self, row: Row) -> Estimate:
        """Return the driver's time plus the row's overhead, which one path's slow processes do not tilt."""
        driver = self.timed(row.case).get(DRIVER)
        if row.overhead is None or driver is None or driver.median is None:
            return exact(row.median or 0)
        added = row.overhead
        return Estimate(*(driver.median + value for value in (added.value, added.low, added.high)))

    def skipped(self) -> list[str]:
        """Say which cases no path measured, and why."""
        cases: dict[str, list[str]] = defaultdict(list)
        for (case, _), paths in self.cases.items():
            if all(one.row.status == "skipped" for one in paths.values()):
                cases[next(iter(paths.values())).row.reason or "no reason given"].append(case)
        return [f"Skipped, {_some(names)}: {reason}." for reason, names in cases.items()]

    def newest_rows(self) -> Iterator[NewestRow]:
        return (one for paths in self.cases.values() for one in paths.values())


def of(runs: Sequence[Run]) -> Snapshot:
    """`runs` come newest first. A skipped row hides no older measurement, but an error or a revision does."""
    cases: dict[tuple[str, str], dict[str, NewestRow]] = {}
    for run in runs:
        resolutions = {control.case: control.resolution for control in run.controls}
        for row in run.results:
            paths = cases.setdefault((row.case, row.metric), {})
            held = paths.get(row.path)
            if paths and next(iter(paths.values())).row.revision != row.revision:
                continue
            if held is None or (held.row.status == "skipped" and row.status == "ok"):
                paths[row.path] = NewestRow(row, run.id, resolutions.get(row.case))

    # Whole runs give the order, so that a narrowed one does not move its cases to the top.
    in_turn = sorted(runs, key=lambda run: (bool(run.settings and run.settings.filters), run.date))
    order = dict.fromkeys((row.case, row.metric) for run in in_turn for row in run.results)
    used = {one.run for paths in cases.values() for one in paths.values()}
    return Snapshot(
        [run for run in runs if run.id in used] or list(runs[:1]),
        {key: {path: cases[key][path] for path in palette.in_order(cases[key])} for key in order},
        {point.path: point for run in reversed(runs) if run.id in used for point in run.break_even},
    )


@dataclass(frozen=True)
class Footnote:
    text: str
    other_work: bool = False
    """Such a note is always shown, since the figures mislead without it."""


def footnotes(rows: Iterable[Row]) -> list[Footnote]:
    """Say how the marked paths differ from the baseline: other work first, then the commonest way."""
    every = list(rows)
    marks = {row.note: labels.mark(row) for row in every}
    grave = {row.note for row in every if row.does_other_work}
    totals = Counter(row.path for row in every)
    noted: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in every:
        if row.note:
            noted[row.note, row.path].append(labels.group_and_name(row.case)[1])
    # Paths share a line only if the note holds for the same cases of each.
    shared: dict[tuple[str, str], list[str]] = defaultdict(list)
    weights: Counter[tuple[str, str]] = Counter()
    for (note, path), names in noted.items():
        cases = list(dict.fromkeys(names))
        named = ", ".join(cases) if note in grave and len(cases) <= _MOST_NAMED else _some(cases)
        where = "" if len(names) == totals[path] else f" ({named})"
        shared[note, where].append(path)
        weights[note, where] += len(names)
    lines = []
    for note, where in sorted(shared, key=lambda key: (key[0] not in grave, -weights[key])):
        paths = ", ".join(map(labels.path, palette.in_order(shared[note, where])))
        lines.append(Footnote(strings.label(f"{marks[note]} {paths}{where}: {note}."), note in grave))
    return lines


def split_notes(notes: Sequence[Footnote], most: int) -> tuple[list[Footnote], list[Footnote]]:
    """Return the notes to show, which are all those on other work and `most` more, and the rest."""
    others = [note for note in notes if not note.other_work]
    return [note for note in notes if note.other_work] + others[:most], others[most:]

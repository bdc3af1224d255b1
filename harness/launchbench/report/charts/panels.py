"""A snapshot's overheads, arranged for a chart or a table: a panel for a group, a line for a case."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from launchbench.core.runs import Estimate, Row
from launchbench.report import labels
from launchbench.report.charts import palette
from launchbench.report.charts.snapshot import NewestRow, Snapshot, exact
from launchbench_worker.protocol import DRIVER, PACKED, REPLAY

Budgets = Callable[[Row], float | None]
Baseline = Literal["driver", "driver-packed", "driver-replay"] | None
_BETTER_CALLS: tuple[Baseline, ...] = ("driver-packed", "driver-replay")


@dataclass(frozen=True)
class PathMark:
    newest: NewestRow
    estimate: Estimate
    budget: float | None


@dataclass(frozen=True)
class Line:
    case: str
    name: str
    by_path: dict[str, NewestRow]
    baseline_time: float | None
    resolution: float | None
    marks: list[PathMark]

    def mark_of(self, path: str) -> PathMark | None:
        return next((mark for mark in self.marks if mark.newest.row.path == path), None)


@dataclass(frozen=True)
class Panel:
    group: str
    unit: str
    baseline: Baseline
    """None where nothing was paired, as in an imported run: the marks are then whole values."""
    lines: list[Line]

    @property
    def title(self) -> str:
        what = [self.group, self.unit] if self.unit != "ns" else [self.group or "time"]
        return ", ".join(
            filter(None, [*what, f"over {self.baseline}" if self.baseline in (PACKED, REPLAY) else ""])
        )

    @property
    def has_control(self) -> bool:
        """False where the cases make no driver call, so that an overhead is the whole time."""
        return self.baseline is not None and any(line.resolution is not None for line in self.lines)

    @property
    def newest_rows(self) -> list[NewestRow]:
        return [one for line in self.lines for one in line.by_path.values()]

    @property
    def columns(self) -> list[str]:
        """For a table: the baseline, and every path that has something to show."""
        tried = {one.row.path for one in self.newest_rows if one.row.status != "skipped"}
        if self.baseline in (PACKED, REPLAY):
            tried &= {self.baseline, *self.paths}
        return palette.in_order(tried)

    @property
    def paths(self) -> list[str]:
        return palette.in_order(mark.newest.row.path for line in self.lines for mark in line.marks)


def _line(name: str, by_path: dict[str, NewestRow], baseline: Baseline, budgets: Budgets) -> Line:
    marks, driver = [], by_path[DRIVER].row.median if DRIVER in by_path else None
    for one in by_path.values():
        row = one.row
        whole = None if row.median is None else exact(row.median)
        added = {DRIVER: row.overhead, PACKED: row.overhead_over_packed, REPLAY: row.overhead_over_replay}
        if (estimate := added[baseline] if baseline else whole) and not row.is_impossible_beside(driver):
            is_judged = baseline == (REPLAY if row.overhead_over_replay else DRIVER)
            marks.append(PathMark(one, estimate, budgets(row) if is_judged else None))
    first = next(iter(by_path.values()))
    time = by_path[baseline].row.median if baseline in by_path else None
    return Line(first.row.case, name, by_path, time, first.resolution, marks)


def of(newest: Snapshot, budgets: Budgets = lambda _: None) -> list[Panel]:
    """Where a path packs or replays, launches come again over the driver doing so: it must not look free."""
    imported = {run.id for run in newest.runs if run.settings is None}
    groups: dict[tuple[str, str], list[tuple[str, dict[str, NewestRow]]]] = defaultdict(list)
    for (case, _), by_path in newest.cases.items():
        first = min(by_path.values(), key=lambda one: one.row.status != "ok")
        if all(one.row.status == "skipped" for one in by_path.values()):
            continue
        group, name = ("", case) if first.run in imported else labels.group_and_name(case)
        groups[group, first.row.unit].append((name, by_path))

    found = []
    for (group, unit), cases in groups.items():
        paired = any(one.row.overhead for _, by_path in cases for one in by_path.values())
        baseline: Baseline = "driver" if paired else None
        found.append(Panel(group, unit, baseline, [_line(*case, baseline, budgets) for case in cases]))
        for better in _BETTER_CALLS:
            lines = [line for case in cases if (line := _line(*case, better, budgets)).marks]
            if any(mark.newest.row.note for line in lines for mark in line.marks):
                found.append(Panel(group, unit, better, lines))
    return found

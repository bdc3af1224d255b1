"""One series over its runs, with the levels and steps that the gate fitted. It needs no Axes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from matplotlib.scale import LogScale
from numpy.typing import ArrayLike, NDArray

from launchbench.core.runs import Row
from launchbench.core.series_keys import Cause, RunInfo, causes
from launchbench.core.units import measured, percent, quantity, round_quantity
from launchbench.core.verdicts import Fit, Step
from launchbench.gate.series import Series
from launchbench.report.charts import palette
from launchbench.report.charts.canvas import LETTER, Canvas, Chart, Label, Shape, Tooltip
from launchbench.report.charts.drawing import marker_outlines
from launchbench.report.charts.palette import BAD, GOOD, GRID, INK, MUTED, RULE, UNSURE
from launchbench.report.charts.scale import LINEAR, LOG, Scale
from launchbench.report.charts.snapshot import Footnote
from launchbench.report.labels import commit, day, mark, series_name, with_metric
from launchbench.support.strings import shorten

Pixels = Callable[[ArrayLike], NDArray[np.float64]]


def environment_changes(runs: list[RunInfo]) -> dict[int, list[Cause]]:
    """Return, by the index of the run, how each run of the baseline differs from the one before."""
    kept = [(index, run.environment) for index, run in enumerate(runs) if run.in_baseline]
    pairs = pairwise(kept)
    return {index: found for (_, before), (index, after) in pairs if (found := causes(before, after))}


def step_size(step: Step) -> str:
    """An overhead may be zero, so its change is an amount and then a share. Any other is a share."""
    amount = quantity(step.delta, step.unit, "+")
    if step.relative is None:
        return amount
    return f"{amount}, {percent(1 + step.relative)}" if step.paired else percent(1 + step.relative)


def _told(series: Series) -> list[str]:
    points = zip(series.values.tolist(), series.margins.tolist(), strict=True)
    return [measured(value, margin, series.key.unit, paired=series.key.paired) for value, margin in points]


@dataclass(frozen=True)
class HistoryChart:
    series: Series
    judged: Series
    """What is drawn: the same at the reference speed, as the levels are."""
    fit: Fit
    budget: float | None
    changes: Mapping[int, list[Cause]]
    row: Row | None
    """The newest, if it has a note."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """By commit."""
    culprits: Mapping[int, str] = field(default_factory=dict)
    """By the position of the step that each made."""

    @cached_property
    def told(self) -> list[str]:
        """As measured."""
        return _told(self.series)

    @property
    def _is_corrected(self) -> bool:
        return self.judged is not self.series

    @cached_property
    def changes_within(self) -> dict[int, list[Cause]]:
        first, last = self.series.positions[[0, -1]].tolist()
        return {at: found for at, found in self.changes.items() if first < at <= last}

    @cached_property
    def _vertical(self) -> Scale:
        """A few wild points must not flatten the rest. They are drawn at the edge."""
        series = self.judged
        usual = series.in_baseline if series.in_baseline.any() else slice(None)
        values, margins = series.values[usual], np.nan_to_num(series.margins[usual])
        margins = np.minimum(margins, 2 * np.median(margins))
        low, high = np.percentile(values - margins, 2), np.percentile(values + margins, 98)
        reach = high - low if len(values) > 20 else max(high - low, abs(high))
        near = np.concatenate([series.values, values - margins, values + margins, [self.budget or low]])
        near = near[(near >= low - reach) & (near <= high + reach)]
        levels = [level.value for level in self.fit.levels]
        kept = [low, high, near.min(initial=low), near.max(initial=high), values[-1], *levels]
        wide = not series.key.paired and min(kept) > 0 and max(kept) > 5 * min(kept)
        return Scale.fit(kept, LOG if wide else LINEAR)

    def _draw_dates(self, canvas: Canvas, xs: Pixels, y: float) -> None:
        first, last = self.series.positions[[0, -1]]
        ticks = np.unique(np.linspace(first, last, 3 if canvas.narrow else 8).round().astype(int))
        dates = [self.series.runs[tick].date for tick in ticks]
        by_time = len({day(date) for date in dates}) < len(dates)
        canvas.shapes.append(Shape([[(x, y), (x, y + 4)] for x in xs(ticks)], RULE, 1))
        commits = [self.series.runs[tick].commit for tick in ticks]
        by_commit = by_time and all(commits) and len(set(commits)) > 1
        for x, date, own in zip(xs(ticks), dates, commits, strict=True):
            text = commit(own)[:9] if by_commit else date[5:16].replace("T", " ") if by_time else day(date)
            canvas.labels.append(Label(min(x, canvas.width - 35), y + 15, text, size=11, align="center"))
        changed = [(x, y - 7) for x in xs([at - 0.5 for at in self.changes_within])]
        canvas.shapes.append(Shape(marker_outlines("D", 6, changed), UNSURE))

    def _draw_tags(self, canvas: Canvas, xs: Pixels, y: float) -> bool:
        """Each at its first run, and the newest first where they crowd. Return whether there is any."""
        runs = ((self.series.runs[at].commit, at) for at in self.series.positions[::-1].tolist())
        places = {self.tags[own]: at for own, at in runs if own in self.tags}
        free = math.inf
        for tag, x in zip(places, xs(list(places.values())), strict=True):
            text = shorten(tag, 16)
            half = len(text) * 11 * LETTER / 2
            if (middle := min(x, canvas.width - half)) + half < free:
                canvas.shapes.append(Shape([[(x, y - 5), (x, y + 4)]], INK, 1.4))
                canvas.labels.append(Label(middle, y + 31, text, INK, 11, "center", bold=True))
                free = middle - half - 8
        return bool(places)

    def _draw_points(self, canvas: Canvas, xs: Pixels, ys: Pixels) -> None:
        series, colour = self.judged, palette.style_of(self.series.key.path).colour
        points = np.column_stack([xs(series.positions), ys(series.values)])
        banded = series.only(series.in_baseline & (series.margins > 0))
        x, lows, highs = xs(banded.positions), *(ys(banded.values + s * banded.margins) for s in (-1, 1))
        if len(x) == 1:
            x, lows, highs = x + np.array([-10, 10]), lows.repeat(2), highs.repeat(2)
        band = np.column_stack([np.append(x, x[::-1]), np.append(highs, lows[::-1])])

        above, below = series.values > self._vertical.high, series.values < self._vertical.low
        excluded = np.array([run.excluded for run in series.runs])[series.positions]
        plain = ~(above | below | excluded)
        # A dot is a very short line with round ends, which takes a fraction of a circle's bytes.
        dots = points[plain & series.in_baseline, np.newaxis] + [[0], [0.1]]
        canvas.shapes += [
            Shape([band] if len(x) else [], colour, opacity=0.2),
            Shape(dots, colour, np.clip(canvas.width / len(points) + 0.6, 2.6, 7.6)),
            Shape(marker_outlines("o", 6, points[plain & ~series.in_baseline]), MUTED, 1.5),
            Shape(marker_outlines("^", 8, points[above & ~excluded]), colour),
            Shape(marker_outlines("v", 8, points[below & ~excluded]), colour),
            Shape(marker_outlines("x", 7, points[excluded]), MUTED, 1.5),
        ]
        lines = [[told] for told in self.told]
        if self._is_corrected:
            lines = [
                [drawn, f"measured: {told}"] for drawn, told in zip(_told(series), self.told, strict=True)
            ]
        columns = zip(points.tolist(), lines, series.positions.tolist(), strict=True)
        canvas.tooltips += [Tooltip(x, y, own, run=at) for (x, y), own, at in columns]

    def _draw_steps(self, canvas: Canvas, xs: Pixels, top: float, bottom: float) -> None:
        taken: list[tuple[float, float]] = []
        for step in sorted(self.fit.steps, key=lambda step: (not step.matters, -abs(step.delta))):
            (x,), muted = xs(step.position - 0.5), step.accepted or not step.matters
            colour = MUTED if muted else BAD if step.worse else GOOD
            canvas.shapes.append(Shape([[(x, bottom), (x, top - 6)]], colour, 1.3, dashed=muted))
            text = step_size(step) + (" accepted" if step.accepted else "")
            text += f" at {commit(culprit)}" if (culprit := self.culprits.get(step.position)) else ""
            half = len(text) * 11.5 * LETTER / 2 + 4
            middle = min(max(x, half), canvas.width - half)
            if all(abs(middle - other) >= half + room for other, room in taken):
                canvas.labels.append(Label(middle, top - 15, text, colour, align="center", bold=True))
                taken.append((middle, half))

    def draw(self, canvas: Canvas) -> None:
        unit, scale = self.series.key.unit, self._vertical
        top = canvas.y + (26 if self.fit.steps else 8)
        bottom = top + (220 if canvas.narrow else 300)
        ticks = scale.ticks(unit, bottom - top, upright=True)
        left, right = 10 + max(map(len, ticks.values()), default=0) * 11 * LETTER, canvas.width - 4
        first, last = self.series.positions[[0, -1]]
        margin = max(0.5, (last - first) * 0.01)
        xs = partial(Scale(first - margin, last + margin).places, start=left, end=right)
        ys = partial(scale.places, start=bottom, end=top)

        for (tick, text), y in zip(ticks.items(), ys(list(ticks)), strict=True):
            canvas.shapes.append(Shape([[(left, y), (right, y)]], GRID if tick else RULE, 1))
            canvas.labels.append(Label(left - 6, y, text, size=11, align="right"))
        canvas.shapes.append(Shape([[(left, bottom + 14), (right, bottom + 14)]], RULE, 1))
        self._draw_dates(canvas, xs, bottom + 14)
        self._draw_points(canvas, xs, ys)
        levels = [(xs([each.first - 0.5, each.last + 0.5]), ys([each.value] * 2)) for each in self.fit.levels]
        canvas.shapes.append(Shape([np.transpose(level) for level in levels], INK, 1.6))
        self._draw_steps(canvas, xs, top, bottom)
        if self.budget is not None and scale.low <= self.budget <= scale.high:
            (y,) = ys(self.budget)
            canvas.shapes.append(Shape([[(left, y), (right, y)]], BAD, 1.3, dashed=True))
            canvas.labels.append(Label(left + 6, y - 9, f"budget {round_quantity(self.budget, unit)}", BAD))
        canvas.y = bottom + (56 if self.tags and self._draw_tags(canvas, xs, bottom + 14) else 40)

    def chart(self) -> Chart:
        series, key, ys = self.judged, self.series.key, self._vertical
        what = "Overhead over the driver" if key.paired else "The median"
        what += "" if key.unit == "ns" else f" in {key.unit}"
        runs = [series.runs[at] for at in series.positions.tolist()]
        marks = {
            "Each is brought to the machine's usual speed.": self._is_corrected,
            "Band: the 95% interval.": (series.margins > 0).any(),
            "Logarithmic scale.": isinstance(ys.kind, LogScale),
            "Flat lines: fitted levels.": self.fit.levels,
            "Upright lines: steps.": self.fit.steps,
            "Diamonds: the environment changed.": self.changes_within,
            "Crosses: excluded runs.": any(run.excluded for run in runs),
            "Rings: runs outside the baseline.": any(not (run.excluded or run.in_baseline) for run in runs),
            "Arrowheads: off the scale.": series.values.min() < ys.low or series.values.max() > ys.high,
        }
        caption = " ".join([f"{what}, a point a run.", *(text for text, shown in marks.items() if shown)])
        sign = mark(self.row)
        title = series_name(with_metric(key.case, key.metric), key.path) + sign
        notes = [Footnote(f"{sign} {self.row.note}.", self.row.does_other_work)] if self.row else []
        return Chart("history", title, caption, self.draw, notes=notes)

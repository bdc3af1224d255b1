"""The sides of an A/B in a row, with a panel for each series: releases by version, and others as given."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from packaging.version import InvalidVersion, Version

from launchbench.core import units
from launchbench.core.verdicts import Comparison, Report, SeriesName, worst_first
from launchbench.experiments.ab.experiment import AbResult
from launchbench.report import labels
from launchbench.report.charts import drawing, output, palette
from launchbench.report.charts.canvas import Canvas, Chart
from launchbench.report.charts.palette import INK, MUTED, PAPER, RULE
from launchbench.report.charts.scale import Scale
from launchbench.report.charts.snapshot import Footnote
from launchbench.support import strings

_MOST_PANELS = 9


def _axis(names: Sequence[str]) -> list[tuple[int, str]]:
    """Return each side's index and label, from left to right."""
    packages, versions = zip(*(name.partition("==")[::2] for name in names), strict=True)
    try:
        if len(set(packages)) == 1:
            return sorted(enumerate(versions), key=lambda each: Version(each[1]))
    except InvalidVersion:
        pass
    return [(side, strings.shorten(labels.commit(name), 16)) for side, name in enumerate(names)]


def _draw_series(axes: Axes, rows: dict[int, Comparison], axis: list[tuple[int, str]]) -> None:
    """Each side is drawn as the first one plus its paired difference, which is what was judged."""
    first = next(iter(rows.values()))
    base = first.before or 0
    places = {side: x for x, (side, _) in enumerate(axis)}
    values = {0: base} | {side: base + (row.delta_ns or 0) for side, row in rows.items()}
    line = sorted((places[side], value) for side, value in values.items())
    axes.plot(*zip(*line, strict=True), color=RULE.light)
    axes.plot(places[0], base, "s", color=INK.light)
    ends = list(values.values())
    for side, row in rows.items():
        colour, differs = palette.VERDICTS[row.verdict].light, row.verdict in ("slower", "faster")
        if row.delta_low is not None and row.delta_high is not None:
            ends += [base + row.delta_low, base + row.delta_high]
            axes.plot([places[side]] * 2, ends[-2:], color=colour)
        axes.plot(
            places[side], values[side], "o", color=colour, mfc=colour if differs else PAPER.light, mew=1.4
        )
        size = units.percent(1 + row.relative) if row.relative is not None else row.verdict
        text = size if differs else "same" if row.verdict == "same" else "?"
        axes.annotate(
            text,
            (places[side], values[side]),
            (0, 9),
            textcoords="offset points",
            ha="center",
            c=colour,
            size=10,
        )
    scale = Scale.from_zero([*ends, max(ends) * 1.15])
    scale.apply(axes, scale.ticks(first.unit, 130, upright=True), upright=True)
    crowded = sum(len(label) + 2 for _, label in axis) > 40
    axes.set_xticks(
        range(len(axis)),
        [strings.label(label) for _, label in axis],
        rotation=35 * crowded,
        color=MUTED.light,
    )
    axes.set_xlim(-0.5, len(axis) - 0.5)
    axes.grid(axis="y")
    what = "overhead" if first.paired else "whole time"
    drawing.title(
        axes, strings.shorten(labels.group_and_name(first.case)[1], 30), f"{first.path} {what}".strip()
    )


def _draw(canvas: Canvas, series: list[dict[int, Comparison]], axis: list[tuple[int, str]]) -> None:
    columns = 1 if canvas.narrow else min(len(series), 3)
    for axes, rows in zip(canvas.grid(len(series), columns, 250), series, strict=True):
        _draw_series(axes, rows, axis)


def chart(reports: Sequence[Report]) -> Chart:
    names = [reports[0].sides[0], *(report.sides[1] for report in reports)]
    judged = worst_first(
        [each for report in reports for each in report.comparisons if each.delta_ns is not None]
    )
    series: dict[SeriesName, dict[int, Comparison]] = {
        each.name: {} for each in sorted(judged, key=lambda each: each.verdict not in ("slower", "faster"))
    }
    for side, report in enumerate(reports, 1):
        for each in (each for each in report.comparisons if each.delta_ns is not None):
            series[each.name][side] = each
    caption = (
        f"Each side against {names[0]}, the square, with the 95% interval of the difference. Red is "
        "slower and blue is faster. A hollow mark is the same, or could not be decided (?)."
    )
    more = len(series) - _MOST_PANELS
    notes = [Footnote(f"{more:,} more series changed less, and are not drawn.")] if more > 0 else []
    draw = partial(_draw, series=list(series.values())[:_MOST_PANELS], axis=_axis(names))
    packages = {name.partition("==")[0] for name in names}
    title = (
        f"{packages.pop()} by release" if len(packages) == 1 and "==" in names[0] else "The sides compared"
    )
    return Chart("sides", title, caption, draw if series else lambda _canvas: None, notes=notes)


def save(result: AbResult, file: Path) -> None:
    output.save(chart(result.reports), result.runs[0].environment, [], file)

"""The paths ranked, as bars of the whole call's time: one picture for a run."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from launchbench.core import units
from launchbench.report import labels, ranking
from launchbench.report.charts import drawing, palette, snapshot
from launchbench.report.charts.canvas import Canvas, Chart
from launchbench.report.charts.palette import INK, MUTED, PAPER, RULE
from launchbench.report.charts.snapshot import Snapshot
from launchbench.report.ranking import Entry, Ranking
from launchbench.support import strings
from launchbench_worker.protocol import DRIVER

_PITCH = 21
_MOST_BARS = 26
_ROOM_FOR_FIGURES = {False: 1.55, True: 2.6}
"""The axis over the longest bar, by whether the chart is narrow."""


def _bars(found: Ranking) -> list[tuple[Entry, str]]:
    """Each with the words beside it."""
    bars = []
    for entry in found.ranked:
        times = (
            "fastest"
            if entry is found.ranked[0]
            else units.number(found.times_the_fastest(entry)) + units.TIMES
        )
        bars.append((entry, f"{units.quantity(entry.time, found.unit)}, {times}"))
        if entry.row.path == DRIVER:
            bars += [(Entry(row, entry.time), "as the driver") for row in found.as_driver]
    bars += [(Entry(row, 0), "too noisy to rank") for row in found.too_noisy]
    return [
        *bars,
        *((each, f"{units.quantity(each.time, found.unit)}, through a graph") for each in found.replayed),
    ][:_MOST_BARS]


def _draw_case(canvas: Canvas, axes: Axes, found: Ranking, height: int) -> None:
    bars = _bars(found)
    longest = max(entry.time for entry, _ in bars) or 1
    axes.set(
        xlim=(0, longest * _ROOM_FOR_FIGURES[canvas.narrow]),
        xticks=[],
        ylim=(height - 0.5, -0.5),
        frame_on=False,
    )
    axes.axvline(0, color=RULE.light, linewidth=1, clip_on=False)
    for y, (entry, text) in enumerate(bars):
        path, is_ranked, end = entry.row.path, entry in found.ranked, entry.time
        colour = palette.style_of(path).colour.light
        canvas.tag(
            path,
            *axes.barh(y, entry.time, 0.62, color=colour if is_ranked else PAPER.light, edgecolor=colour),
        )
        if is_ranked and (added := entry.row.overhead):
            ends = [
                min(max(entry.time + each - added.value, 0), longest * 1.1)
                for each in (added.low, added.high)
            ]
            canvas.tag(path, *axes.plot(ends, [y, y], color=INK.light, linewidth=1))
            end = ends[1]
        ink = INK if is_ranked else MUTED
        canvas.tag(
            path,
            axes.annotate(
                text, (end, y), (6, -4), textcoords="offset points", c=ink.light, annotation_clip=False
            ),
        )
    names = [strings.label(strings.shorten(entry.row.path, 19)) + labels.mark(entry.row) for entry, _ in bars]
    axes.set_yticks(range(len(bars)), names, color=INK.light, size=11.5)
    for (entry, _), name in zip(bars, axes.get_yticklabels(), strict=True):
        canvas.tag(entry.row.path, name)
    drawing.title(axes, strings.shorten(found.title.partition(":")[0], 26))


def _draw(canvas: Canvas, rankings: Sequence[Ranking]) -> None:
    height = max(len(_bars(each)) for each in rankings)
    grid = canvas.grid(len(rankings), 1 if canvas.narrow else len(rankings), 40 + _PITCH * height)
    for axes, each in zip(grid, rankings, strict=True):
        _draw_case(canvas, axes, each, height)


def chart(newest: Snapshot) -> Chart | None:
    if not (rankings := ranking.of(newest)):
        return None
    what = "time" if rankings[0].unit == "ns" else rankings[0].unit
    caption = f"The {what} of one whole call, with its 95% interval."
    rows = [row for each in rankings for row in each.rows]
    notes = [note for note in snapshot.footnotes(rows) if note.other_work]
    hollow = ["A hollow bar is not ranked."] if len(rows) > sum(len(each.ranked) for each in rankings) else []
    marks = labels.legend(row for row in rows if not row.does_other_work)
    caption = " ".join([caption, *hollow, *(each.replace(" ", "\xa0", 1) for each in marks)])
    return Chart("headline", "Which path is fastest", caption, partial(_draw, rankings=rankings), notes=notes)

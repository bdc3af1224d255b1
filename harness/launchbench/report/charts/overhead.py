"""What each path adds to each case: a panel for a group of cases, a line for a case, a mark for a path."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from launchbench.core.cases import named
from launchbench.core.units import quantity, round_quantity, with_margin
from launchbench.report import labels
from launchbench.report.charts import drawing, palette, snapshot
from launchbench.report.charts.canvas import LETTER, Canvas, Chart, Label
from launchbench.report.charts.drawing import Dot
from launchbench.report.charts.palette import BAD, INK, NOISE
from launchbench.report.charts.panels import Line, Panel, PathMark
from launchbench.report.charts.scale import Scale
from launchbench.report.charts.snapshot import Footnote
from launchbench.support.strings import count, shorten

MOST_LINES = 130
"""In one chart. An imported file may have thousands of cases."""
_LANE = 7.5


def _budgets(lines: Sequence[Line]) -> dict[float, list[str]]:
    paths = defaultdict(set)
    for line in lines:
        for mark in line.marks:
            if mark.budget is not None:
                paths[mark.budget].add(mark.newest.row.path)
    return {limit: palette.in_order(paths[limit]) for limit in sorted(paths)}


def _notes(shown: Sequence[Panel], skipped: Sequence[str] = ()) -> list[Footnote]:
    budgets = [
        f"Dashes: the budget of {round_quantity(limit, panel.unit)} for {', '.join(paths)}."
        for panel in shown
        for limit, paths in _budgets(panel.lines).items()
    ]
    rows = (mark.newest.row for panel in shown for line in panel.lines for mark in line.marks)
    return [*map(Footnote, dict.fromkeys([*budgets, *skipped])), *snapshot.footnotes(rows)]


def _scale(panel: Panel, lines: Sequence[Line]) -> Scale:
    marks = [mark for line in lines for mark in line.marks]
    values = [mark.estimate.value for mark in marks]
    if panel.baseline is None:
        wide = values and min(values) > 0 and max(values) > 20 * min(values)
        return Scale.fit(values) if wide else Scale.from_zero(values)
    noise = sorted(line.resolution for line in lines if line.resolution) or [min(map(abs, values), default=1)]
    ends = [end for mark in marks for end in (mark.estimate.low, mark.estimate.high, mark.budget or 0)]
    return Scale.around_zero([*ends, *(line.resolution or 0 for line in lines)], noise[len(noise) // 4])


def _lanes(line: Line, scale: Scale, length: float) -> list[float]:
    """Return each mark's offset from the middle of its line, so that neither marks nor intervals overlap."""
    estimates = [mark.estimate for mark in line.marks]
    places = (scale.places([each.low, each.value, each.high], 0, length) for each in estimates)
    spans = [(min(low, x - 4.5), max(high, x + 4.5)) for low, x, high in places]
    clusters: list[list[list[int]]] = []  # Marks that touch, in lanes.
    for index in sorted(range(len(spans)), key=spans.__getitem__):
        lanes = clusters[-1] if clusters else []
        free = [lane for lane in lanes if spans[lane[-1]][1] <= spans[index][0]]
        if len(free) == len(lanes):
            clusters.append([[index]])
        elif free:
            free[0].append(index)
        else:
            lanes.append([index])
    offsets = {
        index: (number - (len(lanes) - 1) / 2) * min(_LANE, 42 / len(lanes))
        for lanes in clusters
        for number, lane in enumerate(lanes)
        for index in lane
    }
    return [offsets[index] for index in range(len(spans))]


def _dot(panel: Panel, line: Line, mark: PathMark, y: float) -> Dot:
    row, estimate = mark.newest.row, mark.estimate
    value = with_margin(estimate, row.unit) if panel.baseline else quantity(estimate.value, row.unit)
    case = f"{line.case}, over {panel.baseline}" if panel.baseline else line.case
    told = [f"{labels.marked(row)}: {value}", case]
    if panel.baseline and mark.newest.is_noise(estimate):
        told.append("cannot be told from nothing")
    if mark.budget is not None:
        told.append(f"budget {round_quantity(mark.budget, row.unit)}")
    if row.note:
        told.append(f"{labels.mark(row)} {row.note}")
    return Dot(row, y, estimate, told)


def _name(canvas: Canvas, panel: Panel, line: Line, right: float, y: float) -> None:
    """Write the case's name, and its baseline's or its only value."""
    value = line.baseline_time if panel.baseline or len(line.marks) != 1 else line.marks[0].estimate.value
    canvas.labels.append(Label(6, y, shorten(line.name, int((right - 62) / (12 * LETTER))), INK, 12))
    if value is not None:
        shown = quantity(value) if panel.unit == "ns" else round_quantity(round(value, 1), "")
        canvas.labels.append(Label(right, y, shown, align="right"))


def draw(canvas: Canvas, panel: Panel, most: int = MOST_LINES) -> None:
    """On a phone a case's name goes above its marks."""
    lines = panel.lines[:most]
    left, right = 16 if canvas.narrow else 330 if panel.baseline else 520, canvas.width - 16
    above, names_end = (19, canvas.width - 6) if canvas.narrow else (0, left - 26)
    scale = _scale(panel, lines)
    lanes = [_lanes(line, scale, right - left) for line in lines]
    rows = canvas.table([above + max(23, 2 * max(offsets, default=0) + 15) for offsets in lanes])
    axes = drawing.column(canvas, left, right, scale, panel.unit)
    if not canvas.narrow and any(line.baseline_time is not None for line in lines):
        canvas.labels.append(Label(names_end, rows[0][0] - 13, panel.baseline or "", size=11, align="right"))

    dots = []
    for line, offsets, (edge, bottom) in zip(lines, lanes, rows, strict=True):
        top, middle = edge + above, (edge + above + bottom) / 2
        _name(canvas, panel, line, names_end, edge + 11 if canvas.narrow else middle)
        if not line.marks and any(one.row.status == "error" for one in line.by_path.values()):
            canvas.labels.append(Label(right, middle, "error", BAD, align="right"))
        if panel.baseline and (noise := line.resolution):
            axes.barh(middle, 2 * noise, bottom - top - 4, -noise, color=NOISE.light, zorder=0)
        for limit, paths in _budgets([line]).items():
            (dashes,) = axes.plot([limit, limit], [top, bottom], "--", color=BAD.light, linewidth=1.3)
            if len(paths) == 1:
                dashes.set_color(palette.style_of(paths[0]).colour.light)
                canvas.tag(paths[0], dashes)
        dots += [_dot(panel, line, mark, middle + y) for mark, y in zip(line.marks, offsets, strict=True)]
    drawing.dots(canvas, axes, dots)
    if len(lines) > 9:
        axes.tick_params(labelbottom=True)
        canvas.y += 20
    if len(panel.lines) > most:
        canvas.paragraph(f"{count(len(panel.lines) - most, 'more case')} not drawn")


def _caption(shown: Sequence[Panel]) -> str:
    if not any(panel.baseline for panel in shown):
        return "Each mark is a median."
    lines = [line for panel in shown for line in panel.lines]
    sentences = {
        "Lines are 95% intervals.": True,
        "Grey is the resolution, within which an overhead is noise.": any(p.has_control for p in shown),
        "Hollow marks do other work (†), launch through a graph (‡), or add or change a call (*).": any(
            one.row.note for line in lines for one in line.by_path.values()
        ),
        "Startup is timed in fresh processes.": any(named(line.case).is_startup for line in lines),
        "Logarithmic away from zero.": True,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def panel_chart(panel: Panel) -> Chart:
    name = "-".join(["overhead", *panel.title.replace(",", "").split()])
    drawn = partial(draw, panel=panel)
    return Chart(name, panel.title, _caption([panel]), drawn, panel.paths, _notes([panel]))


def whole_chart(shown: Sequence[Panel], skipped: Sequence[str]) -> Chart:
    def draw_all(canvas: Canvas) -> None:
        room = MOST_LINES
        for panel in shown:
            if room > 0:
                canvas.labels.append(Label(0, canvas.y + 7, shorten(panel.title, 100), INK, 13, bold=True))
                if len(panel.title) > 26:  # It would run into the headings.
                    canvas.y += 18
                draw(canvas, panel, room)
                canvas.y += 16
            else:
                canvas.paragraph(f"{panel.title}: {count(len(panel.lines), 'case')} not drawn")
            room -= len(panel.lines)
        if not shown:
            canvas.paragraph("This run has no results.")

    paired = any(panel.baseline for panel in shown)
    title = "What each path adds to a driver call" if paired else "What each case costs"
    if len(units := {panel.unit for panel in shown}) == 1 and units != {"ns"}:
        title += f", in {units.pop()}"
    paths = palette.in_order(path for panel in shown for path in panel.paths)
    return Chart("overhead", title, _caption(shown), draw_all, paths, _notes(shown, skipped))

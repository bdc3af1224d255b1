"""Three telling cases as bars, a path a line."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from launchbench.core import units
from launchbench.report import labels
from launchbench.report.charts import drawing, palette, snapshot
from launchbench.report.charts.canvas import Canvas, Chart
from launchbench.report.charts.palette import INK, MUTED, RULE
from launchbench.report.charts.panels import Line, Panel
from launchbench.support import strings
from launchbench_worker.protocol import DRIVER, PACKED

_CASES = {
    "ctx_device.ctx_set_current": "Set the current context",
    "launch.launch_empty_kernel": "Launch with no arguments",
    "launch.launch_512_args": "Launch with 512 pointers",
}


def _draw_case(canvas: Canvas, axes: Axes, line: Line, paths: Sequence[str]) -> None:
    ends = [end for mark in line.marks for end in (mark.estimate.low, mark.estimate.high)]
    axes.set(xlim=(min(0, *ends), max(1, *ends)), xticks=[], ylim=(len(paths) - 0.5, -0.5), frame_on=False)
    axes.axvline(0, color=RULE.light, linewidth=1, clip_on=False)
    for y, path in enumerate(paths):
        text, colour, end = "not measured", MUTED, 0.0
        if mark := line.mark_of(path):
            added = mark.estimate
            canvas.tag(path, *axes.barh(y, added.value, 0.6, color=palette.style_of(path).colour.light))
            canvas.tag(path, *axes.plot([added.low, added.high], [y, y], color=INK.light, linewidth=1))
            text = f"{units.with_margin(added)} {labels.mark(mark.newest.row)}".rstrip()
            colour, end = MUTED if mark.newest.is_noise(added) else INK, max(added.high, 0)
        canvas.tag(path, axes.annotate(text, (end, y), (7, -4), textcoords="offset points", c=colour.light))


def _draw(canvas: Canvas, cases: Sequence[tuple[Panel, Line]]) -> None:
    paths = palette.in_order(mark.newest.row.path for _, line in cases for mark in line.marks)
    grid = canvas.grid(len(cases), 1 if canvas.narrow else len(cases), 50 + 23 * len(paths))
    for axes, (panel, line) in zip(grid, cases, strict=True):
        time = "" if line.baseline_time is None else f"'s {units.quantity(line.baseline_time)}"
        drawing.title(axes, _CASES[line.case], f"added to {panel.baseline}{time}")
        _draw_case(canvas, axes, line, paths)
        axes.set_yticks([])
        if canvas.narrow or axes is grid[0]:
            names = [strings.label(strings.shorten(path, 18)) for path in paths]
            axes.set_yticks(range(len(paths)), names, color=INK.light, size=12)
            for path, name in zip(paths, axes.get_yticklabels(), strict=True):
                canvas.tag(path, name)


def chart(panels: Sequence[Panel]) -> Chart | None:
    timed = [panel for panel in panels if panel.unit == "ns" and panel.baseline in (DRIVER, PACKED)]
    # A launch's later panel is the one over driver-packed.
    found = {line.case: (panel, line) for panel in timed for line in panel.lines if line.marks}
    if not (cases := [found[case] for case in _CASES if case in found]):
        return None
    caption = (
        "Each case has a linear scale of its own, with 95% intervals. Grey figures are within the noise."
    )
    if any(panel.baseline == PACKED for panel, _ in cases):
        caption += (
            f" Launches are over {PACKED}, so that a path which packs its arguments does not look free."
        )
    notes = snapshot.footnotes(mark.newest.row for _, line in cases for mark in line.marks)
    return Chart(
        "headline", "What each path adds, in brief", caption, partial(_draw, cases=cases), notes=notes
    )

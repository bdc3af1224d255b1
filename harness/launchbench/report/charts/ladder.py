"""The latency ladder: how soon work starts on the GPU, by each way to start it."""

from functools import partial

from launchbench.core import units
from launchbench.core.runs import Distribution
from launchbench.report.charts import drawing
from launchbench.report.charts.canvas import Canvas, Chart
from launchbench.report.charts.palette import INK, MUTED, RULE
from launchbench.report.charts.snapshot import Snapshot
from launchbench_worker.protocol import DRIVER, REPLAY

RUNGS = {
    "A plain launch": ("latency.time_to_start", DRIVER),
    "A replayed launch": ("latency.time_to_start", REPLAY),
    "An unchanged graph": ("latency.graph_to_start", DRIVER),
    "A resident kernel": ("latency.resident_to_start", DRIVER),
}


def _draw(canvas: Canvas, rungs: dict[str, Distribution]) -> None:
    (axes,) = canvas.grid(1, 1, 50 + 52 * len(rungs))
    longest = max(calls.p99 or calls.p50 for calls in rungs.values())
    room = 1.6 if canvas.narrow else 1.15
    axes.set(xlim=(0, room * max(longest, 1)), xticks=[], ylim=(len(rungs) - 0.5, -0.5), frame_on=False)
    axes.axvline(0, color=RULE.light, linewidth=1, clip_on=False)
    axes.set_yticks(range(len(rungs)), list(rungs), color=INK.light, size=12)
    drawing.title(axes, "Until the kernel's store is seen", "")
    for y, calls in enumerate(rungs.values()):
        for name, time, colour, offset in (("p50", calls.p50, INK, -0.19), ("p99", calls.p99, RULE, 0.19)):
            if time is not None:
                axes.barh(y + offset, time, 0.34, color=colour.light)
                text, shade = f"{name} {units.quantity(time)}", INK if colour is INK else MUTED
                axes.annotate(text, (time, y + offset), (7, -4), textcoords="offset points", c=shade.light)


def chart(newest: Snapshot) -> Chart | None:
    rows = {name: newest.timed(case).get(path) for name, (case, path) in RUNGS.items()}
    rungs = {name: row.distribution for name, row in rows.items() if row and row.distribution}
    if len(rungs) < 2:
        return None
    caption = (
        "From C++, with the driver alone. Half of the calls took no longer than p50, and 99 in 100 no longer "
        "than p99. A resident kernel is running already and polls host memory, so it is the floor."
    )
    return Chart("ladder", "The latency ladder", caption, partial(_draw, rungs=rungs))

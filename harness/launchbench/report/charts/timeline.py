"""A profiled program over time: how busy the GPU was, and where the host was."""

from functools import partial
from pathlib import Path

import numpy as np

from launchbench.core import units
from launchbench.core.runs import Environment
from launchbench.measure.profile import analysis
from launchbench.measure.profile.analysis import Profile, TracerCost
from launchbench.measure.profile.trace import Trace
from launchbench.report.charts import drawing, output
from launchbench.report.charts.canvas import Canvas, Chart
from launchbench.report.charts.palette import BAD, GOOD, RULE, UNSURE
from launchbench.report.charts.scale import Scale
from launchbench.report.terminal.profile_table import MEANINGS, PLACES

_COLUMNS = 250


def _draw(canvas: Canvas, trace: Trace) -> None:
    chosen = analysis.steady(trace)
    slices = trace.slices[chosen.start : chosen.stop]
    host = [list(analysis.host_times(each, TracerCost(), trace.width)[0].values()) for each in slices]
    starts = np.arange(0, len(slices), max(len(slices) // _COLUMNS, 1))
    length = max(min(trace.length, chosen.stop * trace.width) - chosen.start * trace.width, 1)
    edges = np.minimum(np.append(starts, len(slices)) * trace.width, length)
    widths = np.maximum(np.diff(edges), 1)
    gpu, processor = canvas.grid(2, 1, 175)
    busy = np.add.reduceat([each.gpu_busy for each in slices], starts) / widths
    gpu.stairs(np.minimum(busy, 1), edges, fill=True, color=GOOD.light)
    tops = np.minimum(np.cumsum(np.add.reduceat(np.array(host), starts) / widths[:, None], axis=1), 1)
    layers = zip(tops.T, PLACES.values(), (BAD, UNSURE, RULE), strict=True)
    for top, place, colour in reversed(list(layers)):
        processor.stairs(top, edges, fill=True, color=colour.light, label=place)
    processor.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, reverse=True)
    scale = Scale(0, length)
    for axes, title in ((gpu, "The GPU is busy"), (processor, "The host is")):
        drawing.title(axes, title)
        scale.apply(axes, scale.ticks("ns", canvas.width))
        axes.set(ylim=(0, 1))
        axes.set_yticks([0, 0.5, 1], ["0", "50%", "100%"])


def save(profile: Profile, trace: Trace, where: Environment, file: Path) -> None:
    length = units.quantity(profile.length or 0)
    summary = f"The GPU was busy for {profile.gpu_busy:.0%} of {length}. {MEANINGS[profile.verdict]}"
    caption = "From the end of its start-up on, as it ran under the tracer, which slows each launch."
    chart = Chart("timeline", f"The program is {profile.verdict}", caption, partial(_draw, trace=trace))
    output.save(chart, where, [summary], file)

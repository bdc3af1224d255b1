"""A run as a chart: each case's overheads, with their intervals, on one scale."""

import io
import textwrap
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from launchbench import store, suite, wording
from launchbench.errors import InputError
from launchbench.model import Run

FORMATS = ("png", "svg", "pdf")

# Okabe and Ito's colour-blind-safe palette; the markers tell the paths apart without it.
_COLOURS = ("#000000", "#56B4E9", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#D55E00")
_MARKERS = "xsoD^v<>PX*"
_LINEAR_WITHIN = 10


def _draw_paths(axes: Axes, run: Run, cases: list[str]) -> None:
    known = list(dict.fromkeys([*suite.all_paths(), *(row.path for row in run.results)]))
    paths = [path for path in known if any(row.path == path and row.overhead for row in run.results)]
    for lane, path in enumerate(paths):
        points = [(row.case, row.overhead) for row in run.results if row.path == path and row.overhead]
        shift = (lane - (len(paths) - 1) / 2) * 0.72 / len(paths)
        heights = [cases.index(case) + shift for case, _ in points]
        colour, marker = (options[known.index(path) % len(options)] for options in (_COLOURS, _MARKERS))
        axes.hlines(heights, [e.low for _, e in points], [e.high for _, e in points], colour, linewidth=1.2)
        axes.plot(
            [e.value for _, e in points], heights, marker, color=colour, ms=4.5, label=wording.printable(path)
        )


def _draw_frame(axes: Axes, run: Run, cases: list[str]) -> None:
    for index in range(0, len(cases), 2):
        axes.axhspan(index - 0.5, index + 0.5, color="#f4f4f4", zorder=0)
    controls = [control for control in run.controls if control.case in cases]
    if controls:
        axes.barh(
            [cases.index(control.case) for control in controls],
            [2 * control.resolution for control in controls],
            left=[-control.resolution for control in controls],
            height=1,
            color="#dcdcdc",
            label="resolution",
        )
    axes.axvline(0, color="#555555", linewidth=0.8)
    axes.set_xscale("symlog", linthresh=_LINEAR_WITHIN, linscale=0.7)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel(
        f"overhead over the driver, ns, with 95% intervals (logarithmic beyond ±{_LINEAR_WITHIN})"
    )
    axes.grid(axis="x", color="#dddddd", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.use_sticky_edges = False
    axes.set_ylim(max(len(cases), 1) - 0.5, -0.5)
    axes.set_yticks(range(len(cases)), [wording.group_and_name(case)[1] for case in cases])

    times = {row.case: row.median for row in run.results if row.overhead is None and row.median is not None}
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(cases)), [wording.nanoseconds(times[c]) if c in times else "" for c in cases])
    right.set_ylabel("the driver's own time, ns")
    for axis in (axes, right):
        axis.tick_params(axis="y", length=0)


def draw(run: Run) -> Figure:
    cases = list(dict.fromkeys(row.case for row in run.results))
    figure = Figure(figsize=(10, 2.1 + 0.44 * max(len(cases), 3)), dpi=110, layout="constrained")
    axes = figure.add_subplot()
    _draw_frame(axes, run, cases)
    _draw_paths(axes, run, cases)
    null = run.environment.driver_kind == "null"
    figure.suptitle(
        wording.NULL_DRIVER if null else "What each path adds to a driver call", fontweight="bold"
    )
    # Not wrap=True, which reads dollar signs as formulas whatever the settings.
    caption = [*textwrap.wrap(wording.testbed(run.environment), 120), wording.provenance(run)]
    axes.set_title("\n".join(caption), fontsize=8.5)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=7, frameon=False, fontsize=9, columnspacing=1.2)
    return figure


def save(run: Run, file: Path) -> None:
    kind = file.suffix.removeprefix(".").lower()
    if kind not in FORMATS:
        raise InputError(f"the chart's name must end in one of {', '.join(FORMATS)}, unlike {file}")
    image = io.BytesIO()
    # Names are text: a dollar sign starts no formula.
    with mpl.rc_context({"text.parse_math": False}):
        draw(run).savefig(image, format=kind)
    try:
        store.write_atomically(file, image.getvalue())
    except OSError as error:
        raise InputError(f"cannot write the chart to {file}: {error.strerror}") from error

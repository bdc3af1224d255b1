"""A chart as a file, or as SVG for a page."""

import io
import math
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from launchbench.core import output_file, run_text
from launchbench.core.runs import DriverKind, Environment
from launchbench.report import labels
from launchbench.report.charts import drawing, palette, snapshot
from launchbench.report.charts.canvas import LETTER, WIDE, Canvas, Chart, Label, Shape
from launchbench.support import strings

_MOST_NOTES = 10

# "default" keeps a user's matplotlibrc out. Set once, since that takes as long as drawing a history.
mpl.style.use(["default", drawing.STYLE])


def _render(canvas: Canvas, kind: str, salt: str, *, transparent: bool = False) -> bytes:
    stream = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": salt}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        canvas.finish().savefig(stream, format=kind, dpi=90, transparent=transparent)
    return stream.getvalue()


def _legend(canvas: Canvas, paths: Sequence[str]) -> None:
    names = [strings.shorten(labels.path(path), 40) for path in paths]
    rows = math.ceil(len(names) / (canvas.width // (32 + max(map(len, names)) * 12 * LETTER)))
    marks = [Line2D([], [], **drawing.look(path)) for path in paths]
    layout = {"ncols": math.ceil(len(names) / rows), "handlelength": 1, "borderpad": 0, "borderaxespad": 0}
    legend = canvas.figure.legend(marks, names, loc="upper left", fontsize=12, frameon=False, **layout)
    legend.set_bbox_to_anchor((0, canvas.y), canvas.pixels)
    canvas.y += 19 * rows + 10


def _typeset(canvas: Canvas) -> None:
    """Put the shapes under the Axes, and the labels over them."""
    for shape in canvas.shapes:
        face, edge = ("none", shape.colour.light) if shape.width else (shape.colour.light, "none")
        drawn = PolyCollection(shape.outlines, closed=False, facecolor=face, edgecolor=edge, capstyle="round")
        drawn.set(linewidth=shape.width, linestyle="--" if shape.dashed else "-", alpha=shape.opacity)
        drawn.set(transform=canvas.pixels, zorder=-1)
        canvas.figure.add_artist(drawn)
    for each in canvas.labels:
        text = canvas.figure.text(each.x, each.y + 0.35 * each.size, strings.label(each.text), ha=each.align)
        text.set(transform=canvas.pixels, color=each.colour.light, size=each.size)
        text.set_fontweight("bold" if each.bold else "normal")


def save(chart: Chart, environment: Environment, provenance: Sequence[str], file: Path) -> None:
    """Write the chart with all that it needs to stand alone, in the format that the name ends in."""
    kind = output_file.check_chart(file)
    canvas = Canvas(WIDE, margin=24)
    canvas.paragraph(chart.title, palette.INK, size=19, bold=True)
    if environment.driver_kind == DriverKind.NULL:
        canvas.paragraph(run_text.NULL_DRIVER, palette.UNSURE, size=14, bold=True)
    canvas.paragraph(run_text.testbed(environment), palette.INK)
    for line in (*provenance, chart.caption):
        canvas.paragraph(line)
    canvas.y += 14
    if any(chart.paths):
        _legend(canvas, chart.paths)
    chart.draw(canvas)
    canvas.y += 8
    shown, more = snapshot.split_notes(chart.notes, _MOST_NOTES)
    for note in shown:
        canvas.paragraph(note.text, size=11)
    if more:
        canvas.paragraph(f"The dashboard's pages have {len(more)} more of these notes.", size=11)

    _typeset(canvas)
    output_file.write(file, _render(canvas, kind, chart.name))


def _shape(shape: Shape) -> str:
    outlines = (np.asarray(outline).tolist() for outline in shape.outlines)
    steps = "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in outline) for outline in outlines)
    paint = f"fill:none;stroke-width:{shape.width:.1f};stroke-linecap:round;stroke" if shape.width else "fill"
    style = f"{paint}:var(--{shape.colour.name});opacity:{shape.opacity}"
    return f'<path d="{steps}" style="{style}" stroke-dasharray="{4 if shape.dashed else "none"}"/>'


def _label(label: Label) -> str:
    anchor = {"left": "start", "center": "middle", "right": "end"}[label.align]
    font = f"font-size:{label.size}px;font-weight:{700 if label.bold else 400};text-anchor:{anchor}"
    place = f'x="{label.x:.1f}" y="{label.y + 0.35 * label.size:.1f}"'
    text = escape(strings.label(label.text))
    return f'<text {place} style="fill:var(--{label.colour.name});{font}">{text}</text>'


def _axes(canvas: Canvas, salt: str) -> str:
    """Return matplotlib's SVG with the page's colours, and without namespaces or needless digits."""
    variables = {colour.light: f"var(--{colour.name})" for colour in palette.colours()}
    document = ElementTree.fromstring(_render(canvas, "svg", salt, transparent=True))
    for element in document.iter():
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        given, element.attrib = element.attrib, {}
        for key, value in given.items():
            if key == "style":
                element.set(key, re.sub("#[0-9a-f]{6}", lambda rgb: variables.get(rgb[0], rgb[0]), value))
            elif key in ("d", "x", "y", "transform"):
                element.set(key, re.sub(r"(?<=\.\d)\d+| +(?=[A-Z])", "", value))
            elif (key, element.tag) != ("id", "g"):
                element.set(key.rpartition("}")[2], value)
            elif value in canvas.paths:
                element.set("data-path", strings.label(canvas.paths[value]))
    parts = [*document.iterfind("g"), *document.iterfind("defs[clipPath]")]
    return "".join(ElementTree.tostring(part, encoding="unicode") for part in parts)


def inline(canvas: Canvas, salt: str) -> str:
    """Return an <svg> element that takes its colours from the page. `salt` keeps its ids its own."""
    axes = _axes(canvas, salt) if canvas.figure.axes else ""
    parts = "".join([*map(_shape, canvas.shapes), axes, *map(_label, canvas.labels)])
    return f'<svg viewBox="0 0 {canvas.width} {canvas.y + 1:g}" aria-hidden="true">{parts}</svg>'

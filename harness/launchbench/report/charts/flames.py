"""Differential flame graphs: each function as a bar under its caller, coloured by its change."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from launchbench.core.runs import Environment
from launchbench.experiments.why import Finding, Profiles
from launchbench.report.charts import output
from launchbench.report.charts.canvas import Canvas, Chart, Label, Shape
from launchbench.report.charts.palette import BAD, GOOD, INK, NOISE
from launchbench.support import strings

_MOST_GRAPHS = 6
_PITCH = 19
_TEXT = 10.5
_FEWEST_LETTERS = 7
_NARROWEST = 2
"""Pixels. A narrower bar is not drawn."""


@dataclass
class _Frame:
    own: list[float] = field(default_factory=lambda: [0.0, 0.0])
    """Before and after."""
    callees: dict[str, "_Frame"] = field(default_factory=dict)

    def cost(self, side: int) -> float:
        return self.own[side] + sum(each.cost(side) for each in self.callees.values())

    @property
    def width(self) -> float:
        """By the costlier side, so that what is gone can be seen too."""
        return max(self.own) + sum(each.width for each in self.callees.values())


def _tree(profiles: Profiles) -> _Frame:
    root = _Frame()
    for side, profile in enumerate((profiles.before, profiles.after)):
        for stack, cost in profile.stacks:
            frame = root
            for at in stack:
                frame = frame.callees.setdefault(profile.functions[at].name, _Frame())
            frame.own[side] += cost
    return root


def _draw_callees(canvas: Canvas, caller: _Frame, left: float, top: float, scale: float) -> float:
    """Return the lowest edge."""
    bottom = top
    for name, frame in sorted(caller.callees.items()):
        if (width := frame.width * scale) >= _NARROWEST:
            right, low = left + width - 1, top + _PITCH - 1
            box = [[(left, top), (right, top), (right, low), (left, low)]]
            own, whole = frame.own[1] - frame.own[0], frame.cost(1) - frame.cost(0)
            canvas.shapes.append(Shape(box, NOISE))
            if share := abs(own) / (max(frame.own) or 1):
                canvas.shapes.append(Shape(box, BAD if own > 0 else GOOD, opacity=0.55 * share))
            letters, figure = (
                int((width - 6) / (_TEXT * 0.66)),
                f" {whole:+,.0f}" if abs(whole) >= 0.5 else "",
            )
            if letters - len(figure) >= _FEWEST_LETTERS:
                text = strings.shorten(name, letters - len(figure)) + figure
                canvas.labels.append(Label(left + 3, top + _PITCH / 2, text, INK, _TEXT))
            bottom = max(bottom, _draw_callees(canvas, frame, left, top + _PITCH, scale))
        left += width
    return bottom


def _draw(canvas: Canvas, graphs: Sequence[Profiles]) -> None:
    for profiles in graphs:
        root = _tree(profiles)
        kind = "Python functions" if profiles.unit == "ns" else "native functions"
        totals = f"{root.cost(0):,.0f} \N{RIGHTWARDS ARROW} {root.cost(1):,.0f} {profiles.unit}"
        canvas.paragraph(f"{' on '.join(profiles.row)}, {kind}: {totals}", INK, size=13, bold=True)
        canvas.y = _draw_callees(canvas, root, 0, canvas.y + 4, canvas.width / (root.width or 1)) + 18


def save(finding: Finding, file: Path) -> None:
    caption = (
        "One call, with each function under its caller. A bar is as wide as the larger of its two costs. "
        "It is red where the function itself does more than before, and blue where it does less. The "
        "figure is the change with all that it calls."
    )
    draw = partial(_draw, graphs=finding.profiles[:_MOST_GRAPHS])
    chart = Chart("flames", f"{finding.sides[1]} against {finding.sides[0]}", caption, draw)
    method = "Instructions are counted on the null driver. Python functions are timed by cProfile."
    output.save(chart, Environment(None, None), [method], file)

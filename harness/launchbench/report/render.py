"""From templates and charts to the files of the site."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from launchbench import wording
from launchbench.charts import history, output, palette, ratios, snapshot, words
from launchbench.charts.sheet import NARROW, WIDE, Chart, Sheet
from launchbench.gate.config import Config
from launchbench.gate.records import Onset
from launchbench.gate.series import Series
from launchbench.model import Row
from launchbench.report.facts import SeriesFacts, Testbed

_SPARK_POINTS = 60


@dataclass(frozen=True)
class Drawing:
    wide: Markup
    narrow: Markup
    spots: dict[str, Any] | None


def _draw(chart: Chart) -> Drawing:
    """Draw for a desk and for a phone, since a chart that is merely shrunk cannot be read."""
    sheets = {"wide": Sheet(WIDE), "narrow": Sheet(NARROW)}
    spots: dict[str, Any] = {}
    images = []
    for name, sheet in sheets.items():
        chart.draw(sheet)
        images.append(Markup(output.inline(sheet, f"{chart.name} {chart.title} {name}")))
        spots[name] = [(round(spot.x, 1), round(spot.y)) for spot in sheet.spots]
    told = sheets["wide"].spots
    spots["told"] = [spot.lines for spot in told]
    if told and told[0].run is not None:
        spots["runs"] = [spot.run for spot in told]
    else:
        spots["paths"] = [spot.path for spot in told]
    return Drawing(images[0], images[1], spots if told else None)


@cache
def _marker(path: str) -> Markup:
    style = palette.style_of(path)
    marker = MarkerStyle(style.marker)
    outline = np.asarray(
        marker.get_path().to_polygons(marker.get_transform() + Affine2D().scale(100, -100))[0]
    )
    half = round(float(np.abs(outline).max()) * (1.15 if style.marker == "s" else 1))
    points = " ".join(f"{x:.0f},{y:.0f}" for x, y in outline)
    return Markup(
        '<svg viewBox="{0} {0} {1} {1}" aria-hidden="true" fill="var(--{2})"><polygon points="{3}"/></svg>'
    ).format(-half, 2 * half, style.colour.name, points)


def _spark(series: Series, onset: Onset | None) -> str:
    """Return the points of a polyline, 130 by 28, through the newest values, from before the onset."""
    positions, values = series.positions[series.in_baseline], series.values[series.in_baseline]
    ids = (series.runs[at].id for at in positions[::-1].tolist())
    since = next((count for count, run in enumerate(ids) if run == onset.run), 0) if onset else 0
    values = values[-max(_SPARK_POINTS, since * 5 // 4) :]
    if len(values) > _SPARK_POINTS:
        values = np.array([np.median(part) for part in np.array_split(values, _SPARK_POINTS)])
    if len(values) < 2:
        return ""
    # Mere noise must not fill the height, as a step does.
    span = max(np.ptp(values), 0.3 * np.abs(values).max()) or 1
    heights = 14 - 24 * (values - (values.min() + values.max()) / 2) / span
    return " ".join(
        f"{x:.0f},{y:.1f}"
        for x, y in zip(np.linspace(0, 130, len(values)).tolist(), heights.tolist(), strict=True)
    )


def _notes_on(some: Iterable[SeriesFacts]) -> list[str]:
    return snapshot.footnotes(
        Row(each.key.case, each.key.path, "ok", note=each.history.note) for each in some
    )


def _printable(value: object) -> object:
    return wording.printable(value) if type(value) is str else value


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("launchbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_printable,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.globals.update(
        words=words,
        wording=wording,
        palette=palette,
        ratios=ratios,
        step_size=history.step_size,
        draw=_draw,
        marker=_marker,
        spark=_spark,
        notes_on=_notes_on,
        split_notes=snapshot.split_notes,
    )
    return templates


@dataclass(frozen=True)
class Site:
    """What every page needs. It is small, since each job of a worker process carries it."""

    folder: Path
    testbeds: list[Testbed]
    settings: Config
    pair_pages: dict[tuple[str, str], str]
    """By the ids of the two runs."""
    landings: dict[str, str]
    """Where Compare leads from a testbed's pages."""

    def write(self, name: str, text: str) -> None:
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="replace")

    def page(self, name: str, template: str, testbed: Testbed | None, **context: object) -> None:
        """Write the front page, or one under pages/."""
        front = name == "index.html"
        links = {"root": "" if front else "../", "pages": "pages/" if front else ""}
        text = _templates().get_template(template).render(site=self, testbed=testbed, **links, **context)
        self.write(name if front else f"pages/{name}", text)

    def script(self, name: str, code: str, *data: object) -> None:
        """Write data as a script, since a page on disk may not fetch JSON. `code` has a {} for each."""
        self.write(f"assets/{name}", code.format(*(json.dumps(each, separators=(",", ":")) for each in data)))


def palette_css() -> str:
    colours = "".join(f"  --{c.name}: light-dark({c.light}, {c.dark});\n" for c in palette.COLOURS)
    themes = "".join(
        f':root[data-theme="{name}"] {{ color-scheme: {name}; }}\n' for name in ("light", "dark")
    )
    return f":root {{\n  color-scheme: light dark;\n{colours}}}\n{themes}"

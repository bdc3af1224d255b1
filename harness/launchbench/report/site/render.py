"""From templates and charts to the files of the site."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2

from launchbench.core import records, run_text, units
from launchbench.core.runs import Row
from launchbench.core.settings.config import Config
from launchbench.report import advice, labels
from launchbench.report.charts import history, palette, ratios, snapshot
from launchbench.report.commits import Commits
from launchbench.report.site import pictures
from launchbench.report.site.facts import SeriesFacts, SiteTestbed
from launchbench.support import strings


def _notes_on(some: Iterable[SeriesFacts]) -> list[snapshot.Footnote]:
    return snapshot.footnotes(each.history.row or Row(each.key.case, each.key.path, "ok") for each in some)


def _printable(value: object) -> object:
    return strings.publishable(value) if type(value) is str else value


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("launchbench.report.site"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_printable,
    )
    templates.policies.update({"json.dumps_function": records.as_text, "json.dumps_kwargs": {}})
    templates.globals.update(
        advice=advice,
        labels=labels,
        strings=strings,
        units=units,
        run_text=run_text,
        palette=palette,
        ratios=ratios,
        step_size=history.step_size,
        draw=pictures.draw,
        marker=pictures.marker,
        spark=pictures.spark,
        notes_on=_notes_on,
        split_notes=snapshot.split_notes,
    )
    return templates


@dataclass(frozen=True)
class Site:
    """What every page needs. It is small, since each job of a worker process carries it."""

    folder: Path
    testbeds: list[SiteTestbed]
    settings: Config
    commits: Commits
    has_experiments: bool
    pair_pages: dict[tuple[str, str], str]
    """By the ids of the two runs."""
    landings: dict[str, str]
    """Where Compare leads from a testbed's pages."""

    def write(self, name: str, text: str) -> None:
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="replace")

    def page(self, name: str, template: str, testbed: SiteTestbed | None, **context: object) -> None:
        """Write the front page, or one under pages/."""
        front = name == "index.html"
        links = {"root": "" if front else "../", "pages": "pages/" if front else ""}
        text = _templates().get_template(template).render(site=self, testbed=testbed, **links, **context)
        self.write(name if front else f"pages/{name}", text)

    def script(self, name: str, code: str, *data: object) -> None:
        """Write data as a script, since a page on disk may not fetch JSON. `code` has a {} for each."""
        self.write(f"assets/{name}", code.format(*(records.as_text(each) for each in data)))


def palette_css() -> str:
    colours = "".join(f"  --{c.name}: light-dark({c.light}, {c.dark});\n" for c in palette.colours())
    themes = "".join(
        f':root[data-theme="{name}"] {{ color-scheme: {name}; }}\n' for name in ("light", "dark")
    )
    return f":root {{\n  color-scheme: light dark;\n{colours}}}\n{themes}"

"""Reports as Markdown, for a pull request or a job's summary."""

import re
from collections.abc import Sequence

from launchbench.core import run_text, verdict_text
from launchbench.core.runs import DriverKind
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Report
from launchbench.report import sections
from launchbench.support import strings

MARKDOWN_ROWS = 100
"""Of each table. A comment on a pull request holds 65,536 characters."""


def plain(text: str) -> str:
    """Keep a stored name from becoming markup, a link or a mention."""
    escaped = re.sub(r"[\\`*_\[\]<>|~$&!#:@]", r"\\\g<0>", " ".join(strings.publishable(text).split()))
    return escaped.replace("@", "@&#8203;")


def table(section: sections.Section) -> list[str]:
    rows = (section.headings, ["---"] * len(section.headings), *section.rows)
    return [f"**{plain(section.title)}**", "", *(f"| {' | '.join(map(plain, row))} |" for row in rows), ""]


def links(commits: Sequence[str | None], config: Config) -> str:
    urls = {commit: config.commit_url(commit) for commit in commits}
    return ", ".join(f"[{plain(commit[:10])}](<{url}>)" for commit, url in urls.items() if commit and url)


def as_markdown(report: Report, config: Config, *, strict: bool) -> str:
    lines = [f"### {plain(verdict_text.conclusion(report, strict=strict))}", ""]
    if report.track.testbed.driver_kind == DriverKind.NULL:
        lines += [f"**{run_text.NULL_DRIVER}.**", ""]
    lines += [plain(f"{verdict_text.heading(report)}, on {report.track}."), ""]
    if report.causes:
        lines += [plain(f"{verdict_text.also_changed(report)}."), ""]
    for section in sections.sections(report, most=MARKDOWN_ROWS):
        lines += table(section)
    if first := links(
        [each.onset.commit for each in report.comparisons if each.fails and each.onset], config
    ):
        lines += [f"First slower at {first}.", ""]
    lines += [f"- Warning: {plain(warning)}" for warning in report.warnings]
    return "\n".join(lines).rstrip() + "\n"

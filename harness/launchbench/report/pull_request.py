"""An A/B as a reviewer needs it: the changed rows, their causes, and how to accept them."""

from collections.abc import Sequence

from launchbench.core import units, verdict_text
from launchbench.core.causes import RowChange
from launchbench.core.runs import DriverKind
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Comparison, Report
from launchbench.report import markdown, sections
from launchbench.support import strings

LABEL = "accepted-slowdown"
_MOST_ROWS = 40
_LONGEST_CELL = 200


def changed(report: Report) -> list[Comparison]:
    return [each for each in report.comparisons if each.gated and each.verdict in ("slower", "faster")]


def _title(report: Report, *, accepted: bool) -> str:
    slower, faster = (
        sum(each.verdict == verdict for each in changed(report)) for verdict in ("slower", "faster")
    )
    if slower:
        return f"{strings.count(slower, 'benchmark')} slower" + (", and accepted" if accepted else "")
    if report.exit_code():
        return "Not everything could be compared"
    outcome = "No regression found" if report.undecided else "No regression"
    return f"{outcome}, and {strings.count(faster, 'benchmark')} faster" if faster else outcome


def _commit(commit: str | None, name: str, config: Config) -> str:
    return markdown.links([commit], config) or markdown.plain(commit[:10] if commit else name)


def _table(title: str, headings: list[str], rows: list[list[str]]) -> list[str]:
    more = f" ({len(rows) - _MOST_ROWS:,} more not shown)" if len(rows) > _MOST_ROWS else ""
    shown = [[strings.shorten(cell, _LONGEST_CELL) for cell in row] for row in rows[:_MOST_ROWS]]
    return markdown.table(sections.Section(title + more, headings, shown)) if rows else []


def as_markdown(report: Report, causes: Sequence[RowChange], config: Config, *, accepted: bool) -> str:
    base, head = (
        _commit(*each, config) for each in zip(report.commits or [None, None], report.sides, strict=True)
    )
    rows, gated = changed(report), sum(each.gated for each in report.comparisons)
    counted = all(each.metric == "instructions" for each in report.comparisons)
    where = (
        "the null driver" if report.track.testbed.driver_kind == DriverKind.NULL else report.track.testbed.gpu
    )
    lines = [
        f"### launchbench: {_title(report, accepted=accepted)}",
        "",
        f"{head} against {base}, by {'instructions' if counted else 'time'} "
        f"on {markdown.plain(where or 'this machine')}. "
        f"{len(rows):,} of {strings.count(gated, 'benchmark')} changed"
        + (f", and {report.undecided:,} could not be decided." if report.undecided else "."),
        "",
    ]
    lines += _table(
        "What one call adds to the driver's" if all(each.paired for each in rows) else "One call",
        ["verdict", "benchmark", "before and after", "change"],
        [
            [
                each.verdict,
                verdict_text.name(each).removesuffix(" (instructions)"),
                verdict_text.levels(each),
                verdict_text.change(each) if each.relative is None else units.share(each.relative, "+"),
            ]
            for each in rows
        ],
    )
    lines += _table(
        "Why",
        ["benchmark", "what one call does differently"],
        [row[:0:-1] for row in sections.causes(causes).rows],
    )
    lines += _table(
        "Not measured",
        ["benchmark", "reason"],
        [[verdict_text.name(each), each.reason] for each in report.missing],
    )
    if report.exit_code() == 1 and not accepted:
        lines += [
            f"If the cost is meant, add the label `{LABEL}` to the pull request, and its check passes.",
            "",
        ]
    lines += [
        f"- Warning: {markdown.plain(strings.shorten(each, _LONGEST_CELL))}" for each in report.warnings[:5]
    ]
    return "\n".join(lines).rstrip() + "\n"

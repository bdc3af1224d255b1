"""Verdicts as rows of text, from which the terminal and Markdown make their tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from launchbench.core.causes import RowChange
from launchbench.core.causes import lines as cause_lines
from launchbench.core.verdict_text import (
    budget,
    change,
    effect,
    levels,
    name,
    ratio_with_interval,
    remark,
    where,
)
from launchbench.core.verdicts import Fit, Report

_FEW_ROWS = 30
_MOST_CAUSES = 3
_MOST_NOISY_ROWS = 15


@dataclass(frozen=True)
class Section:
    title: str
    headings: list[str]
    rows: list[list[str]]
    """The first cell of a row is its verdict."""


def _means(report: Report) -> Section:
    rows = [
        [each.verdict, "all" if each.path is None else each.path, str(each.rows), ratio_with_interval(each)]
        for each in report.means
    ]
    return Section(
        "Geometric means of the whole calls' ratios", ["verdict", "path", "rows", "ratio, 95%"], rows
    )


def sections(report: Report, *, everything: bool = False, most: int | None = None) -> list[Section]:
    """Without `everything`, leave out the rows that need no attention, unless they are few."""
    comparisons = report.comparisons
    if not everything and len(comparisons) > _FEW_ROWS:
        comparisons = [each for each in comparisons if each.verdict != "same" and each.before is not None]
        noisy = [each for each in comparisons if each.verdict == "inconclusive" and not each.onset]
        hidden = {id(each) for each in noisy[_MOST_NOISY_ROWS:]}
        comparisons = [each for each in comparisons if id(each) not in hidden]
    comparisons = comparisons[:most]
    paired = any(each.paired for each in comparisons)
    title = "Overheads" if paired else "Series"
    if left_out := len(report.comparisons) - len(comparisons):
        title += f" ({left_out:,} more not shown)"
    found = [
        Section(
            title,
            ["verdict", "series", "level", "change, 95%", "note"],
            [[each.verdict, name(each), levels(each), effect(each), remark(each)] for each in comparisons],
        ),
        _means(report),
        Section(
            "No longer measured",
            ["verdict", "series", "last measured in", "note"],
            [[each.status, name(each), each.last_run, each.reason] for each in report.missing[:most]],
        ),
        Section(
            "Budgets",
            ["verdict", "series", "level"],
            [
                [each.verdict, name(each), budget(each)]
                for each in report.budgets
                if everything or each.verdict != "within"
            ][:most],
        ),
    ]
    return [section for section in found if section.rows]


def steps(title: str, fit: Fit) -> Section:
    rows = []
    found = [(step, False) for step in fit.steps] + [(step, True) for step in fit.drifts]
    for step, gradual in sorted(found, key=lambda each: each[0].position):
        notes = (
            gradual and "gradual, around",
            where(step.onset),
            step.accepted and "(accepted)",
            not step.matters and "(under the threshold)",
        )
        verdict = "slower" if step.worse else "faster"
        rows.append(
            [verdict, name(step), levels(step), change(step), " ".join(note for note in notes if note)]
        )
    return Section(title, ["step", "series", "level", "change", "when"], rows)


def causes(changes: Sequence[RowChange]) -> Section:
    rows = [
        ["cause", line, f"{row.case} {row.path}"]
        for row in changes
        for line in cause_lines(row, _MOST_CAUSES)
    ]
    return Section("What changed in one call", ["finding", "change", "series"], rows)

"""What a nightly job did and found, as an exit code, words, Markdown and JSON."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from launchbench.core import verdict_text, verdicts
from launchbench.core.causes import Causes, Culprit
from launchbench.core.settings.config import Config
from launchbench.core.verdicts import Report
from launchbench.nightly.backfill import PlannedRun
from launchbench.report import markdown, sections
from launchbench.support import strings

_LONGEST_REASON = 600


@dataclass(frozen=True)
class Summary:
    plan: list[PlannedRun]
    reports: list[Report]
    """One for each cell that has a run of the newest commit."""
    culprits: list[Culprit]
    causes: list[Causes]
    dashboard: str | None
    problems: list[str]
    """What failed beside the cells."""
    warnings: list[str]

    @property
    def errors(self) -> list[str]:
        return [f"{entry}: {entry.reason}" for entry in self.plan if entry.status == "failed"] + self.problems

    def exit_code(self, *, strict: bool) -> int:
        """A regression is the news, whatever else failed."""
        code = verdicts.exit_code(self.reports, strict=strict) if self.reports else 3
        return 3 if self.errors and code != 1 else code

    def conclusion(self, *, strict: bool) -> str:
        comparisons = [each for report in self.reports for each in report.comparisons]
        counts = Counter(entry.status for entry in self.plan)
        findings = {
            "slower": sum(each.fails for each in comparisons),
            "slower, but not through the code": sum(
                each.cause == "environment" and each.verdict == "slower" and not each.gated
                for each in comparisons
            ),
            "over budget": sum(each.verdict == "over" for report in self.reports for each in report.budgets),
            "no longer measured": sum(len(report.missing) for report in self.reports),
            "undecided": sum(report.undecided for report in self.reports if report.compared),
        }
        if (code := self.exit_code(strict=strict)) == 1:
            verdict = "Regression"
        elif self.errors or any(report.is_incomplete for report in self.reports):
            verdict = "Incomplete"
        elif not any(report.compared for report in self.reports):
            verdict = "Nothing to compare yet: this night starts the history"
        elif code:
            verdict = "Undecided"
        else:
            verdict = "No regression found" if findings["undecided"] else "No regression"
        series = "; ".join(f"{count:,} {what}" for what, count in findings.items() if count)
        runs = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        judged = f" {verdict_text.coverage(verdicts.merged(self.reports))}" if self.reports else ""
        return (
            f"{verdict}. Series: {series}. Runs: {runs}." if series else f"{verdict}. Runs: {runs}."
        ) + judged

    def sections(self, *, most: int | None = None) -> list[sections.Section]:
        """Of a back-fill, only what went wrong is listed."""
        shown = [entry for entry in self.plan if entry.is_head]
        shown += [entry for entry in self.plan if entry.reason and not entry.is_head]
        cells = [
            [entry.status, str(entry.cell), entry.commit.hash[:10], entry.run or _short(entry.reason or "")]
            for entry in shown[:most]
        ]
        culprits = [
            ["culprit" if each.commit else "unsure", each.series, _hashes(each.candidates), each.title]
            for each in self.culprits
        ]
        found = [
            sections.Section("Cells", ["status", "cell", "commit", "run, or what went wrong"], cells),
            sections.Section("Bisection", ["result", "series", "commit", "message"], culprits),
            sections.causes([row for each in self.causes for row in each.rows]),
        ]
        return [section for section in found if section.rows]

    def as_markdown(self, config: Config, *, strict: bool) -> str:
        lines = [f"## {markdown.plain(self.conclusion(strict=strict))}", ""]
        for section in self.sections(most=markdown.MARKDOWN_ROWS):
            lines += markdown.table(section)
        if links := markdown.links([commit for each in self.culprits for commit in each.candidates], config):
            lines += [f"Look at {links}.", ""]
        notes = [f"- Error: {markdown.plain(each)}" for each in self.problems]
        notes += [f"- Warning: {markdown.plain(each)}" for each in self.warnings]
        lines += [*notes, ""] if notes else []
        worst_first = sorted(self.reports, key=lambda report: report.exit_code() != 1)
        return "\n".join(
            [*lines, *(markdown.as_markdown(each, config, strict=strict) for each in worst_first)]
        )

    def as_json(self, *, strict: bool) -> dict[str, Any]:
        reports = [verdicts.as_json(report, strict=strict) for report in self.reports]
        cells = [
            {
                "cell": str(entry.cell),
                "compiler": entry.cell.compiler,
                "python": entry.cell.python,
                "metric": entry.cell.metric,
                "commit": entry.commit.hash,
                **{name: getattr(entry, name) for name in ("status", "run", "reason")},
            }
            for entry in self.plan
        ]
        return {
            "comparisons": [row | {"run": each["run"]} for each in reports for row in each["comparisons"]],
            "reports": reports,
            "cells": cells,
            "culprits": [asdict(each) for each in self.culprits],
            "causes": [asdict(each) for each in self.causes],
            "dashboard": self.dashboard,
            "problems": self.problems,
            "warnings": self.warnings,
            "exit_code": self.exit_code(strict=strict),
        }


def _hashes(commits: list[str]) -> str:
    return " ".join(commit[:10] for commit in commits)


def _short(reason: str) -> str:
    """A build's error starts with what failed, and ends with where its log is."""
    return strings.shorten(reason, _LONGEST_REASON)

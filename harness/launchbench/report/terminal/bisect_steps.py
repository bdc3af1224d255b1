"""The commits that `bisect` tried, and the one that it blames."""

from launchbench.core.runs import DriverKind
from launchbench.core.verdict_text import effect, levels, name
from launchbench.experiments.bisect.narrowing import Finding
from launchbench.experiments.builds.subject import Subject
from launchbench.report.terminal.heading import print_heading
from launchbench.report.terminal.printer import Printer
from launchbench.support import git

_NEARLY_ALL = 0.8


def print_finding(finding: Finding, subject: Subject, out: Printer) -> None:
    row = finding.difference
    title = (
        f"{name(row)}: {levels(row)} from {finding.good[:10]} to {finding.bad[:10]}, in {subject.repository}"
    )
    print_heading(DriverKind.NULL if finding.null_driver else DriverKind.GPU, title, out)
    for step in finding.steps:
        out.line(f"  {step.commit[:10]}  {step.verdict:7}  {step.note}")
    out.line(f"First {row.verdict} at:" if finding.commit else "The search ended at:", "bold")
    for commit in finding.candidates:
        out.line(f"  {commit} {git.ask(subject.repository, 'show', '-s', '--format=%s', commit) or ''}")
        if url := subject.config.commit_url(commit):
            out.line(f"  {url}", "dim")
    if finding.step:
        out.line(f"Against the last good commit: {levels(finding.step)} ({effect(finding.step)})")
    if 0 < finding.largest_share < _NEARLY_ALL:
        out.line(
            f"That is at most {finding.largest_share:.0%} of the difference. Other commits make the rest."
        )

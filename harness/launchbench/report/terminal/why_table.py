"""What `why` found, a few lines for each row."""

from launchbench.core import causes
from launchbench.experiments.why import Finding
from launchbench.report.terminal.printer import Printer
from launchbench.support import strings

_MOST_ROWS = 8
_MOST_LINES = 6
_MOST_LIBRARIES = 3


def print_finding(finding: Finding, out: Printer, *, everything: bool) -> None:
    out.line(f"What one call does differently in {finding.sides[1]} than in {finding.sides[0]}", "bold")
    shown = finding.rows if everything else finding.rows[:_MOST_ROWS]
    for row in shown:
        out.line()
        out.line(": ".join(filter(None, (f"{row.case} on {row.path}", causes.total(row)))), "bold")
        for line in causes.lines(row, len(row.functions) + len(row.calls) if everything else _MOST_LINES):
            out.unbroken_line(f"  {line}")
        if libraries := list(row.libraries.items())[:_MOST_LIBRARIES]:
            parts = ", ".join(f"{after - before:+,.0f} in {name}" for name, (before, after) in libraries)
            out.unbroken_line(f"  By library: {parts}", "dim")
    out.line()
    if more := len(finding.rows) - len(shown):
        out.line(f"{strings.count(more, 'more row')} changed; --verbose lists them.")
    if finding.unchanged:
        out.line(
            f"No change was found in {strings.count(len(finding.unchanged), 'row')}. If `ab` finds one "
            "slower, look at the caches, the code's layout or the driver."
        )
    for note in dict.fromkeys(note for row in finding.rows + finding.unchanged for note in row.missing):
        out.line(f"Not looked into are {note}.", "yellow")
    if finding.rows:
        out.line(
            "Instructions are counted on the null driver. Python functions are timed by cProfile, which "
            "lengthens them. Each figure includes what the function calls.",
            "dim",
        )

"""Verdicts, and the steps in a history, as tables."""

from collections import defaultdict

from launchbench.core import verdict_text
from launchbench.core.series_keys import Track
from launchbench.core.verdicts import Fit, Report
from launchbench.report import sections
from launchbench.report.terminal.heading import print_banner, print_heading
from launchbench.report.terminal.printer import GAP, Cell, Column, Printer, Styled

_STYLES = {"faster": "green", "same": "dim", "within": "dim", "inconclusive": "yellow"}
_LONGEST_WORD = 40


def _cells(row: list[str]) -> list[Cell]:
    return [Styled(row[0], _STYLES.get(row[0], "bold red")), *row[1:]]


def _print_table(section: sections.Section, out: Printer) -> None:
    """Where the last column would squeeze the others, each of its texts heads the rows that share it."""
    widths = [max(map(len, column)) for column in zip(section.headings, *section.rows, strict=True)]
    excess = sum(widths) + GAP * len(widths) - out.console.width
    if excess <= 0:
        out.table([Column(heading) for heading in section.headings], map(_cells, section.rows))
        return
    excess -= widths.pop() + GAP
    # The name gives way first, and then the figures. Each breaks only between words, unless one is very long.
    for at in (1, *range(len(widths) - 1, 1, -1)):
        word = max(len(word) for row in section.rows for word in row[at].split(" "))
        cut = min(max(excess, 0), widths[at] - min(word, _LONGEST_WORD))
        widths[at], excess = widths[at] - cut, excess - cut
    groups = defaultdict(list)
    for *row, note in section.rows:
        groups[note].append(_cells(row))
    for note, rows in groups.items():
        out.line(f"\n{note}:" if note else "", "cyan")
        out.table([Column(width=width) for width in widths], rows)


def print_sections(found: list[sections.Section], out: Printer) -> None:
    for section in found:
        out.line(section.title, "bold")
        _print_table(section, out)
        out.line()


def print_report(report: Report, out: Printer, *, strict: bool, everything: bool) -> None:
    print_heading(report.track.testbed.driver_kind, str(report.track), out, verdict_text.heading(report))
    if report.causes:
        out.line(verdict_text.also_changed(report))
    out.line()
    print_sections(sections.sections(report, everything=everything), out)
    print_conclusion(report, out, strict=strict, code=report.exit_code(strict=strict))


def print_conclusion(report: Report, out: Printer, *, strict: bool, code: int, lead: str = "") -> None:
    """On one line however long it is, for a script that takes the last."""
    out.unbroken_line(
        lead + verdict_text.conclusion(report, strict=strict, code=code), "bold red" if code else "bold"
    )


def print_steps(track: Track, fit: Fit, out: Printer) -> None:
    print_banner(track.testbed.driver_kind, out)
    if fit.steps or fit.drifts:
        print_sections([sections.steps(str(track), fit)], out)
    else:
        out.line(f"{track}: no steps in the runs of the main branch")

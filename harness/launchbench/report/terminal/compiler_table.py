"""The result of `compilers` in words and tables."""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby

from launchbench.core import run_text, units, verdict_text
from launchbench.core.verdicts import Comparison, Mean, Report, doubt
from launchbench.experiments.compilers.result import BuildFacts, CompilersResult
from launchbench.report import labels
from launchbench.report.terminal.heading import print_heading
from launchbench.report.terminal.printer import Column, Printer, Styled
from launchbench.support import strings

_STYLES = {"slower": "red", "faster": "green"}
_PARTS = {"module": "Python module"}


def _of_mean(mean: Mean) -> str:
    verdict = mean.verdict if mean.verdict in _STYLES else doubt(mean.low - 1, mean.high - 1).sentence
    return f"{verdict_text.ratio_with_interval(mean)}: {verdict}"


def finding(report: Report) -> str:
    counts = Counter(each.verdict for each in report.comparisons)
    heading = f"{verdict_text.heading(report)}, {strings.count(counts.total(), 'row')}"
    if not counts["slower"] and not counts["faster"]:
        return f"{heading}: no measurable difference."
    return (
        f"{heading}: faster in {counts['faster']:,}, slower in {counts['slower']:,}, "
        f"and no measurable difference in {counts['same'] + counts['inconclusive']:,}."
    )


def of_build(made: BuildFacts) -> str:
    time = "" if made.cpu_seconds is None else f"built in {made.cpu_seconds:,.0f} CPU-seconds; "
    sizes = ", ".join(
        f"{_PARTS.get(part, part if '.' in part else part + ' path')} {size / 1000:,.0f} kB"
        for part, size in made.bytes.items()
    )
    return f"{made.name}: {time}{sizes}; linked in {strings.count(made.layouts, 'order')}"


def _instructions(count: Comparison | None) -> str:
    if count is None or count.before is None or count.after is None:
        return ""
    return " -> ".join(units.number(each, most_decimals=0) for each in (count.before, count.after))


def _cells(each: Comparison, count: Comparison | None) -> list[Styled]:
    margin = "" if each.high is None or each.ratio is None else f" ±{each.high - each.ratio:.3f}"
    texts = [
        labels.group_and_name(each.case)[1],
        "" if each.delta_ns is None else units.number(each.delta_ns, "+"),
        "" if each.ratio is None else f"{each.ratio:.3f}{margin}",
        _instructions(count),
        each.verdict if each.verdict in _STYLES else "",
    ]
    return [Styled(text, _STYLES.get(each.verdict, "")) for text in texts]


def _print_tables(report: Report, counts: Mapping[tuple[str, str], Comparison], out: Printer) -> None:
    out.line(f"\n{verdict_text.heading(report)}", "bold")
    comparisons = sorted(report.comparisons, key=lambda each: (each.path, each.case))
    for path, own in groupby(comparisons, lambda each: each.path):
        columns = [
            Column(Styled(path, "bold")),
            Column("ns", "number"),
            Column("ratio, 95%", "number"),
            Column("instructions", "number", shown=bool(counts)),
            Column(kind="number"),
        ]
        out.table(columns, [_cells(each, counts.get((each.case, path))) for each in own], gap=1)
        out.line()


def print_result(result: CompilersResult, out: Printer) -> None:
    legend = "ns is the change in overhead. A ratio is of the whole call, the driver's part included."
    legend += " A row differs only if it is past its threshold, and beyond chance among all these rows."
    if result.instructions:
        legend += " Instructions are those that a path adds, counted on the null driver."
    print_heading(result.environment.driver_kind, run_text.testbed(result.environment), out, legend)
    for side, report in enumerate(result.reports):
        _print_tables(report, result.counts(side), out)
    for made in result.builds:
        out.line(of_build(made))
    for report in result.reports:
        out.line(f"\n{finding(report)}", "bold")
        for mean in report.means:
            out.line(f"  geometric mean, {mean.path or 'all paths'}: {_of_mean(mean)}")

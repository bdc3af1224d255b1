"""What `time` found, a few lines for each statement."""

from launchbench.core import run_text, units
from launchbench.core.runs import Estimate
from launchbench.measure.statements import Timings
from launchbench.measure.summary import calls
from launchbench.report.terminal.heading import print_heading
from launchbench.report.terminal.printer import Column, Printer


def _nanoseconds(estimate: Estimate, sign: str = "") -> str:
    return units.with_interval(estimate.value, estimate.low, estimate.high, sign) + " ns"


def print_timings(timings: Timings, out: Printer) -> None:
    print_heading(timings.environment.driver_kind, run_text.testbed(timings.environment), out)
    fastest = min(timings.statements, key=lambda each: each.interval.value).interval
    for each in timings.statements:
        time = _nanoseconds(each.interval)
        if each.interval.low > fastest.high and fastest.low > 0:
            time += f", {units.number(each.interval.value / fastest.value)} times the fastest"
        overhead = f"none is given: {each.note}"
        if each.overhead and each.baseline is not None:
            overhead = (
                f"{_nanoseconds(each.overhead, '+')} over the same calls from C ({each.baseline:,.0f} ns)"
            )
        rows = [["  time", time], ["  overhead", overhead], ["  calls", calls.listed(each.calls)]]
        out.line(f"\n{each.statement}", "bold")
        out.table([Column(kind="label"), Column()], [row for row in rows if row[1]])
    out.line(
        f"\nThe host's time for one execution, ± its 95% interval over {timings.processes} processes. "
        "Waiting for the GPU afterwards is not counted.",
        "dim",
    )

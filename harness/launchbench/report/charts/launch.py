"""The charts of arguments, latency, graphs and threads. Each is None where nothing of it was measured."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from launchbench.core import units
from launchbench.core.cases import named
from launchbench.core.runs import Estimate, Row
from launchbench.report import labels
from launchbench.report.charts import curves, ladder, palette, snapshot
from launchbench.report.charts.canvas import Chart
from launchbench.report.charts.curves import Plot
from launchbench.report.charts.drawing import Dot
from launchbench.report.charts.scale import Scale
from launchbench.report.charts.snapshot import Snapshot, exact
from launchbench_worker import catalogue
from launchbench_worker.protocol import PACKED

LATENCIES = {
    "latency.submit": "Submit: until the call returns",
    "latency.time_to_start": "Start: until the kernel's store is seen",
    "latency.round_trip": "Round trip: launch and synchronize",
    "latency.sustained": "Sustained: each launch of a long burst",
}
_PERCENTILES = {0: "p0", 0.5: "p50", 0.9: "p90", 0.99: "p99", 0.999: "p99.9"}

Sweep = dict[int, dict[str, Row]]
"""Rows by a count, such as of arguments, and then by path."""


def sweep_of(newest: Snapshot, family: catalogue.Sweep) -> Sweep:
    sweeps = ((named(case).sweep, case) for case, _ in newest.cases)
    pairs = sorted((sweep[1], case) for sweep, case in sweeps if sweep and sweep[0] == family)
    return {count: rows for count, case in pairs if (rows := newest.timed(case))}


def _dots(sweep: Sweep, value: Callable[[Row], Estimate | None], unit: str = "ns") -> list[Dot]:
    dots = []
    for count, rows in sweep.items():
        for row in rows.values():
            if (estimate := value(row)) is not None:
                told = [f"{labels.marked(row)}: {units.quantity(estimate.value, unit)}", row.case]
                if estimate.low < estimate.high:
                    told.append(" to ".join(units.quantity(x, unit) for x in (estimate.low, estimate.high)))
                dots.append(Dot(row, count, estimate, told))
    return dots


def _chart(
    name: str, title: str, caption: str, plots: Sequence[Plot], height: int, multiples: bool = False
) -> Chart | None:
    plots = [plot for plot in plots if plot.dots or plot.dashed]
    rows = {(dot.row.case, dot.row.path): dot.row for plot in plots for dot in plot.dots + plot.dashed}
    draw = partial(curves.draw, plots=plots, height=height, multiples=multiples)
    paths = palette.in_order(path for _, path in rows)
    return Chart(name, title, caption, draw, paths, snapshot.footnotes(rows.values())) if plots else None


def arguments(newest: Snapshot) -> Chart | None:
    if len(sweep := sweep_of(newest, "arguments")) < 2:
        return None
    times, added = _dots(sweep, newest.paired_time), _dots(sweep, lambda row: row.overhead_over_packed)
    noise = min(newest.cases[dot.row.case, "time"][dot.row.path].resolution or 0 for dot in times)
    around_zero = partial(Scale.around_zero, noise=noise)
    plots = [
        Plot("Time for one launch", "pointer arguments", times),
        Plot(f"What the path adds to {PACKED}", "pointer arguments", added, y_scale=around_zero),
    ]
    caption = (
        "A time is the driver's plus the path's overhead. One packed buffer is a faster call than the "
        f"baseline's, so {PACKED} is the fair floor. Logarithmic scales, with 95% intervals."
    )
    return _chart("arguments", "Cost against argument count", caption, plots, 320)


def _tail(row: Row) -> Iterator[Dot]:
    """A dot lies at n where one call in n is slower, which on a logarithmic axis gives the tail its room."""
    if (calls := row.distribution) is None:
        return
    percentiles = {0.5: calls.p50, 0.99: calls.p99, 0.999: calls.p999}
    told = {fraction: time for fraction, time in percentiles.items() if time}
    last = max(told, default=0)
    shape = {pair[0]: pair[1] for pair in calls.quantiles if len(pair) == 2 and 0 <= pair[0] <= last}
    for fraction, time in sorted((shape | told).items()):
        lines = []
        if fraction in told:
            share = f"{_PERCENTILES[fraction]} of {calls.calls:,} calls"
            lines = [f"{labels.marked(row)}: {units.quantity(time)}", share, row.case]
        yield Dot(row, 1 / (1 - fraction), exact(time), lines)


def latency(newest: Snapshot) -> Chart | None:
    ticks = {1 / (1 - fraction): name for fraction, name in _PERCENTILES.items()}
    plots = []
    for case, title in LATENCIES.items():
        dots = [dot for row in newest.timed(case).values() for dot in _tail(row)]
        reached = {x: name for x, name in ticks.items() if any(dot.at >= x for dot in dots)}
        plots.append(Plot(title, "share of calls that took no longer", dots, x_ticks=reached))
    caption = (
        "Single calls, the timer's own cost included. A flat curve is a steady path; a rise at the right is "
        "its tail. A curve ends where there were too few calls to tell more. Each path has processes of "
        "its own, so a small gap between curves is no overhead."
    )
    return _chart("latency", "Latency and its tail", caption, plots, 250)


def _per_kernel(newest: Snapshot, sweep: Sweep, path: str) -> Iterator[Dot]:
    for count, rows in sweep.items():
        if row := rows.get(path):
            time = newest.paired_time(row)
            each = Estimate(time.value / count, time.low / count, time.high / count)
            told = f"{labels.marked(row)}: {units.quantity(each.value)} a kernel"
            yield Dot(row, count, each, [told, row.case, f"{units.quantity(time.value)} in all"])


def graphs(newest: Snapshot) -> Chart | None:
    sweeps = sweep_of(newest, "graph"), sweep_of(newest, "plain")
    plots = []
    for path in palette.in_order(path for sweep in sweeps for rows in sweep.values() for path in rows):
        graph, plain = (list(_per_kernel(newest, sweep, path)) for sweep in sweeps)
        title, remark = path + labels.gravest_mark(dot.row for dot in graph + plain), ""
        if point := newest.break_even.get(path):
            remark = "the graph never wins" if point.nodes is None else f"the graph wins from {point.nodes:,}"
        plots.append(Plot(title, "kernels", graph, plain, remark=remark))
    # A path with no graphs has nothing to set against.
    plots = [plot for plot in plots if plot.dots and plot.dashed] or plots
    caption = "Time for each kernel, until all have run. Solid: one graph. Dashed: plain launches."
    return _chart("graphs", "A graph against plain launches", caption, plots, 130, multiples=True)


def _rate(row: Row) -> Estimate | None:
    """The run's own rate, with the interval that the overhead's gives it."""
    if not row.per_second:
        return None
    if (added := row.overhead) is None:
        return exact(row.per_second)
    # An interval that reaches down to no time at all runs off the scale.
    low, high = (1e9 / max(1e9 / row.per_second + end - added.value, 1) for end in (added.high, added.low))
    return Estimate(row.per_second, low, high)


def threads(newest: Snapshot) -> Chart | None:
    rates = _dots(sweep_of(newest, "threads"), _rate, "/s")
    plot = Plot("Launches a second, from all threads", "threads", rates, y_scale=Scale.from_zero, unit="/s")
    caption = (
        "A rate is from the driver's time plus the path's overhead, with that overhead's 95% interval. "
        "Each thread has a stream of its own."
    )
    return _chart("threads", "Scaling with threads", caption, [plot], 280)


def all_charts(newest: Snapshot) -> list[Chart]:
    return [chart for make in (arguments, latency, ladder.chart, graphs, threads) if (chart := make(newest))]

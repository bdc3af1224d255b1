"""The Overhead and Launch pages, which show each case's newest measurement on one testbed."""

from collections.abc import Callable, Iterable, Mapping

from launchbench.core import cases, units
from launchbench.core.runs import Row
from launchbench.report import labels
from launchbench.report.charts import headline, launch, overhead
from launchbench.report.charts.panels import Panel
from launchbench.report.charts.snapshot import Snapshot
from launchbench.report.site.facts import SiteTestbed
from launchbench.report.site.render import Site
from launchbench.support import strings
from launchbench_worker.protocol import DRIVER, ReasonCode

Links = Mapping[tuple[str, str, str], tuple[str, str | None]]
"""By a series' name, its page, and the run in which it is over budget."""


def _numbers(newest: Snapshot) -> dict[str, int]:
    return {run.id: number for number, run in enumerate(newest.runs, 1)}


def write_overhead(
    site: Site, testbed: SiteTestbed, newest: Snapshot, panels: list[Panel], links: Links
) -> None:
    site.page(
        testbed.page("overhead"),
        "overhead.html",
        testbed,
        newest=newest,
        numbers=_numbers(newest),
        headline=headline.chart(newest),
        panels=[(panel, overhead.panel_chart(panel)) for panel in panels],
        links=links,
        not_on_path=ReasonCode.NOT_ON_PATH,
    )


def _span(rows: Iterable[Row], value: Callable[[Row], float | None], unit: str = "ns") -> str | None:
    """Return such as "3.9 µs on driver, and up to 14 µs on py-numba".

    The best path is not named, since the best few tend to lie within each other's intervals.
    """
    ends = sorted((number, labels.marked(row)) for row in rows if (number := value(row)) is not None)
    if not ends:
        return None
    worst, way = (ends[0], "down") if unit == "/s" else (ends[-1], "up")
    shown = dict.fromkeys([*(end for end in ends if end[1] == DRIVER), worst])
    told = [units.quantity(number, unit).replace(" ", "\xa0") + f" on {path}" for number, path in shown]
    return f", and {way} to ".join(told)


def _answers(newest: Snapshot) -> dict[str, str]:
    """Return what each launch chart comes to, by the chart's name."""
    answers = {}
    if sweep := launch.sweep_of(newest, "arguments"):
        answers["arguments"] = " ".join(
            f"With {strings.count(count, 'argument')} a launch takes "
            f"{_span(sweep[count].values(), lambda row: newest.paired_time(row).value)}."
            for count in sorted({min(sweep), max(sweep)})
        )
    trips = newest.timed("latency.round_trip").values()
    if usual := _span(trips, lambda row: row.distribution.p50 if row.distribution else None):
        answers["latency"] = f"The median round trip takes {usual}."
    if tail := _span(trips, lambda row: row.distribution.p99 if row.distribution else None):
        answers["latency"] += f" The 99th percentile is {tail}."
    if "latency" in answers and (
        rates := _span(newest.timed("latency.sustained").values(), lambda row: row.per_second, "/s")
    ):
        answers["latency"] += f" The sustained rate is {rates}."
    if wins := sorted({point.nodes for point in newest.break_even.values() if point.nodes is not None}):
        when = strings.count(wins[-1], "kernel")
        if len(wins) > 1:
            when = f"{wins[0]:,} to {when}, depending on the path"
        answers["graphs"] = f"A graph completes sooner from {when}."
        if never := [path for path, point in newest.break_even.items() if point.nodes is None]:
            answers["graphs"] += f" It never does on {', '.join(never)}."
    if threads := launch.sweep_of(newest, "threads"):
        most = max(threads)
        if rates := _span(threads[most].values(), lambda row: row.per_second, "/s"):
            answers["threads"] = f"With {strings.count(most, 'thread')} the rate is {rates}."
    return answers


def write_launch(site: Site, testbed: SiteTestbed, newest: Snapshot) -> None:
    latencies = {
        title: rows
        for case, title in launch.LATENCIES.items()
        if (rows := [row for row in newest.timed(case).values() if row.distribution])
    }
    groups = {"arguments": "launch", "latency": "latency", "graphs": "graph", "threads": "threads"}
    site.page(
        testbed.page("launch"),
        "launch.html",
        testbed,
        newest=newest,
        numbers=_numbers(newest),
        charts=launch.all_charts(newest),
        answers=_answers(newest),
        latencies=latencies,
        sources={
            name: {
                one.run
                for one in newest.newest_rows()
                if cases.named(one.row.case).group == group and one.row.status == "ok"
            }
            for name, group in groups.items()
        },
    )

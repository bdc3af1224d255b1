"""Building the whole site."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import resources
from pathlib import Path

from launchbench.core import verdict_text
from launchbench.core.runs import Run
from launchbench.core.settings.config import Config
from launchbench.experiments.builds.subject import Subject
from launchbench.report.charts import palette, sides_chart
from launchbench.report.site import folder, front, newest, pairs, render, series
from launchbench.report.site.facts import Facts
from launchbench.report.site.render import Site
from launchbench.support.errors import InputError, MeasureError

_SERIES_A_JOB = 20
_PAIRS_A_JOB = 10
_JOBS_A_PROCESS = 5
"""With fewer, a process takes longer to start than it saves."""

Job = Callable[[], None]


@dataclass(frozen=True)
class Built:
    index: str
    summary: str
    runs: int
    series: int
    comparisons: int
    problems: list[str]


def _jobs(site: Site, facts: Facts, chosen: Sequence[pairs.RunPair]) -> Iterator[Job]:
    pages = {(t.testbed.track, *name): each.page for t in facts.tracks for name, each in t.by_name.items()}
    for first in range(0, len(chosen), _PAIRS_A_JOB):
        yield partial(pairs.write, site, chosen[first : first + _PAIRS_A_JOB], pages)
    for track in facts.tracks:
        links = {name: (each.page, each.over_budget_in) for name, each in track.by_name.items()}
        yield partial(newest.write_overhead, site, track.testbed, track.newest, track.panels, links)
        yield partial(newest.write_launch, site, track.testbed, track.newest)
    for track in facts.tracks:
        for first in range(0, len(track.series), _SERIES_A_JOB):
            yield partial(
                series.write_pages, site, track.testbed, track.series[first : first + _SERIES_A_JOB]
            )


def _include_plugins(settings: Config) -> None:
    with suppress(InputError):  # A plug-in that cannot be loaded here only loses its own colour.
        palette.include(Subject(settings).select([], None).suite)


def _follow_parent(settings: Config) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _include_plugins(settings)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run(jobs: Sequence[Job], settings: Config) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    processes = min(cores, 8, len(jobs) // _JOBS_A_PROCESS)
    if processes < 2:
        for job in jobs:
            job()
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(processes, context, _follow_parent, (settings,))
    try:
        for future in [pool.submit(job) for job in jobs]:
            future.result()
    except BrokenExecutor as error:
        raise MeasureError(
            "a process that was drawing pages was killed, perhaps for lack of memory"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _write_experiments(site: Site, facts: Facts) -> None:
    site.page(
        "experiments.html",
        "experiments.html",
        None,
        experiments=facts.experiments,
        chart_of=lambda each: replace(sides_chart.chart(each.reports), name=each.id),
        conclusion=verdict_text.conclusion,
    )


def build(facts: Facts, out: Path, asked: Sequence[tuple[Run, Run]], most_pairs: int) -> Built:
    _include_plugins(facts.settings)
    sections = front.sections(facts)
    chosen = pairs.choose(facts, sections, asked, most_pairs)
    owners = {run.id: track.testbed.id for track in facts.tracks for run in track.past.runs}
    landings = {owners.get(run, ""): pair.page for pair in reversed(chosen) for run in pair.ids}
    with folder.replacing(out) as scratch:
        testbeds = [track.testbed for track in facts.tracks]
        site = Site(
            scratch,
            testbeds,
            facts.settings,
            facts.commits,
            bool(facts.experiments),
            {pair.ids: pair.page for pair in chosen},
            landings,
        )
        for asset in (resources.files(__package__) / "assets").iterdir():
            site.write(f"assets/{asset.name}", asset.read_text(encoding="utf-8"))
        site.write("assets/palette.css", render.palette_css())
        series.write_runs(site, facts)
        front.write(site, facts, sections)
        if facts.experiments:
            _write_experiments(site, facts)
        site.page("compare.html", "compare.html", None)
        for track in facts.tracks:
            series.write_list(site, track)
        _run(list(_jobs(site, facts, chosen)), facts.settings)
    count = sum(len(track.series) for track in facts.tracks)
    return Built(
        str(out / "index.html"),
        front.answer(sections)[1],
        len(owners),
        count,
        len(chosen),
        facts.problems + facts.left_out,
    )

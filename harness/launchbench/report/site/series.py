"""The list of a testbed's series, a page for each, and what the browser knows of each run."""

from collections.abc import Sequence

from launchbench.core.series_keys import RunInfo
from launchbench.report import labels
from launchbench.report.charts import palette
from launchbench.report.site.facts import Facts, SeriesFacts, SiteTestbed, TrackFacts
from launchbench.report.site.render import Site
from launchbench.support import strings

STATUSES = (
    "slower",
    "over budget",
    "error",
    "vanished",
    "inconclusive",
    "slower (not gated)",
    "inconclusive (not gated)",
    "faster",
    "same",
    "same (not gated)",
    "not compared",
)
"""Worst first."""


def write_pages(site: Site, testbed: SiteTestbed, some: Sequence[SeriesFacts]) -> None:
    for each in some:
        site.page(each.page, "series.html", testbed, each=each)


def write_list(site: Site, track: TrackFacts) -> None:
    ranks = {each.page: rank for rank, (c, each) in enumerate(track.compared) if c.verdict != "same"}
    site.page(
        track.testbed.page("history"),
        "history.html",
        track.testbed,
        rows=sorted(track.series, key=lambda each: (STATUSES.index(each.status), ranks.get(each.page, 0))),
        runs=track.past.runs,
        paths=palette.in_order(each.key.path for each in track.series),
        statuses=[status for status in STATUSES if any(each.status == status for each in track.series)],
    )


def _remarks(run: RunInfo, changed: Sequence[object]) -> list[str]:
    remarks = [f"run {run.id}", *(str(cause).replace(" -> ", " → ") for cause in changed)]
    if run.excluded:
        remarks.append("excluded from the baseline")
    elif not run.in_baseline:
        why = "uncommitted changes" if run.environment.dirty else f"branch {run.environment.branch}"
        remarks.append(f"outside the baseline: {why}")
    return remarks


def _about(commit: str | None, site: Site) -> list[str]:
    known = site.commits.tags.get(commit or ""), site.commits.subjects.get(commit or "")
    return [strings.publishable(each) for each in known if each]


def write_runs(site: Site, facts: Facts) -> None:
    tracks = [
        {
            "name": str(track.testbed.track),
            "kind": track.testbed.kind,
            "badge": track.testbed.badge,
            "testbed": repr(track.testbed.track.testbed),
            "series": [
                (
                    labels.with_metric(e.key.case, e.key.metric),
                    e.key.path + labels.mark(e.history.row),
                    e.key.unit,
                    e.key.revision,
                    e.key.paired,
                )
                for e in track.series
            ],
        }
        for track in facts.tracks
    ]
    runs = [
        {
            "id": run.id,
            "track": number,
            "date": run.date[:16].replace("T", " "),
            "commit": labels.commit(run.commit),
            "url": site.settings.commit_url(run.commit),
            "remarks": _about(run.commit, site) + _remarks(run, track.changes.get(at, [])),
        }
        for number, track in enumerate(facts.tracks)
        for at, run in enumerate(track.past.runs)
    ]
    pairs = [{"a": a, "b": b, "page": page} for (a, b), page in site.pair_pages.items()]
    site.script("runs.js", "const TRACKS = {};\nconst RUNS = {};\nconst PAIRS = {};\n", tracks, runs, pairs)

    for track in facts.tracks:
        values: list[list[str | None]] = [[None] * len(track.series) for _ in track.past.runs]
        for column, each in enumerate(track.series):
            for at, told in zip(each.history.series.positions.tolist(), each.history.told, strict=True):
                values[at][column] = told
        for index, row in enumerate(values, track.testbed.first_run):
            site.script(f"run-{index}.js", "stored.set({}, {});\n", index, row)

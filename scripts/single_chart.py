"""Any one of the dashboard's charts, for a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from launchbench.core import run_text
from launchbench.core.runs import Environment, Run
from launchbench.core.series_keys import SeriesKey, Track
from launchbench.core.settings.config import Config
from launchbench.gate import compare
from launchbench.report.charts import headline, launch, overhead, panels, ratios, snapshot
from launchbench.report.charts.canvas import Chart
from launchbench.report.charts.snapshot import Snapshot
from launchbench.report.site import pairs
from launchbench.report.site.facts import Facts, TrackFacts
from launchbench.support import strings
from launchbench.support.errors import InputError


@dataclass(frozen=True)
class Single:
    chart: Chart
    environment: Environment
    provenance: list[str]


def choose_track(facts: Facts, wanted: str | None) -> TrackFacts:
    """Every word of `wanted` must be in the testbed's name. Testbeds are never chosen silently."""
    terms = (wanted or "").lower().split()
    named = {track.testbed.id: f"{track.testbed.track} ({track.testbed.id})" for track in facts.tracks}
    found = [
        track for track in facts.tracks if all(term in named[track.testbed.id].lower() for term in terms)
    ]
    if not facts.tracks:
        raise InputError("the store has no runs yet; `launchbench run` makes one")
    if len(found) != 1:
        raise InputError("give --testbed words that fit just one of these:\n  " + "\n  ".join(named.values()))
    return found[0]


def of_runs(runs: Sequence[Run]) -> Snapshot:
    if len(tracks := {str(Track.of(run.environment)) for run in runs}) > 1:
        raise InputError(f"one chart cannot mix testbeds or variants: {' and '.join(sorted(tracks))}")
    return snapshot.of(sorted(runs, key=lambda run: (run.date, run.id), reverse=True))


def measurements(newest: Snapshot, settings: Config) -> dict[str, Single]:
    """Return the charts of Overhead and Launch, by name."""
    if not newest.runs:
        raise InputError("every run of this testbed is excluded")
    shown = panels.of(newest, lambda row: settings.budget_of(SeriesKey.of(row)))
    charts = [
        overhead.whole_chart(shown, newest.skipped()),
        headline.chart(newest),
        *map(overhead.panel_chart, shown),
        *launch.all_charts(newest),
    ]
    provenance = ["; ".join(map(run_text.provenance, newest.runs))]
    return {chart.name: Single(chart, newest.runs[0].environment, provenance) for chart in charts if chart}


def history(track: TrackFacts, case: str, path: str | None, metric: str | None) -> Single:
    names = [name for name in track.by_name if name[0] == case]
    if not names:
        raise InputError(f"{track.testbed.track} has no series of the case {case!r}")
    found = [name for name in names if path in (None, name[1]) and metric in (None, name[2])]
    if len(found) != 1:
        choices = ", ".join(f"{name[1]} ({name[2]})" for name in sorted(names))
        raise InputError(f"give --path, and --metric if need be, for one of {choices}")
    each = track.by_name[found[0]]
    told = f"{strings.count(len(each.history.told), 'run')}; check's verdict: {each.status}"
    return Single(each.history.chart(), track.testbed.environment, [told])


def comparison(runs: Sequence[Run], settings: Config, *, unlike: bool) -> Single:
    if len(runs) != 2:
        raise InputError("compare takes --run twice: the first run, then the second")
    before, after = runs
    report = compare.compare(before, after, settings, unlike=unlike)
    rows = [each.as_measured() for each in report.comparisons]
    if (chart := ratios.chart(rows, pairs.notes_of(before, after))) is None:
        raise InputError(f"the runs {before.id} and {after.id} have no series with a ratio in common")
    sides = [
        f"{side}: {run_text.provenance(run)}, {Track.of(run.environment)}"
        for side, run in zip(("First", "Second"), runs, strict=True)
    ]
    return Single(chart, after.environment, sides)

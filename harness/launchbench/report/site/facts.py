"""What the pages show, gathered once from the store and the gate."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np

from launchbench.core import run_file
from launchbench.core.runs import DriverKind, Environment, Estimate
from launchbench.core.series_keys import Cause, RunInfo, SeriesKey, Track
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import BudgetResult, Comparison, Fit, Missing, Report, worst_first
from launchbench.gate import changes, check, directions, history, models
from launchbench.gate.track_history import TrackHistory
from launchbench.report.charts import panels, snapshot
from launchbench.report.charts.history import HistoryChart, environment_changes
from launchbench.report.charts.panels import Panel
from launchbench.report.charts.snapshot import NewestRow, Snapshot
from launchbench.report.commits import Commits
from launchbench.report.site import experiments
from launchbench.report.site.changed_calls import ChangedCalls
from launchbench.report.site.experiments import Experiment
from launchbench.support import credentials, strings

_MOST_WITHOUT_HISTORY = 12
_RECENT = timedelta(days=7)
"""A full run is shown in place of a quick one that is up to this much newer."""


def slug(readable: str, *identity: object) -> str:
    """Return a name for a file that is safe on any system, and the same in every report."""
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()[:10]
    return "-".join([*re.findall("[a-z0-9_]+", credentials.hide(readable).lower()[:70]), digest])


@dataclass(frozen=True)
class SiteTestbed:
    """A track as a page names it."""

    id: str
    track: Track
    environment: Environment
    """Of its newest run."""
    first_run: int
    """Where its runs start in the list of all runs."""

    @property
    def kind(self) -> str:
        kind = self.track.testbed.driver_kind
        return kind if kind in ("gpu", "null") else "unknown"

    @property
    def badge(self) -> str:
        return {"gpu": "GPU", "null": "NULL DRIVER", "unknown": "Driver not recorded"}[self.kind]

    def page(self, name: str) -> str:
        return f"{name}-{self.id}.html"


@dataclass(frozen=True)
class SeriesFacts:
    page: str
    history: HistoryChart
    comparison: Comparison | None = None
    budget: BudgetResult | None = None
    missing: Missing | None = None
    noted: NewestRow | None = None
    """The newest reading, if it makes other driver calls than the baseline."""
    changed_calls: Sequence[str] = ()
    """For a regression, how its driver calls differ between the runs around it."""

    @property
    def key(self) -> SeriesKey:
        return self.history.series.key

    @property
    def status(self) -> str:
        """The gravest thing that check says of it. The front page counts by this, and History filters."""
        if self.comparison and self.comparison.fails:
            return "slower"
        if self.budget and self.budget.verdict == "over":
            return "over budget"
        if self.missing:
            return self.missing.status
        if self.budget and self.budget.verdict == "inconclusive":
            return "inconclusive"
        if not self.comparison or self.comparison.before is None:
            return "not compared"
        verdict = self.comparison.verdict
        return verdict if self.comparison.gated or verdict == "faster" else f"{verdict} (not gated)"

    @property
    def over_packed(self) -> Estimate | None:
        """Of the newest point, where the path's own calls might make it look free."""
        same_run = self.noted and self.noted.run == self.history.series.run_at(self.newest).id
        return self.noted.row.overhead_over_packed if self.noted and same_run else None

    @property
    def over_budget_in(self) -> str | None:
        """The run that check found over its budget."""
        over = self.budget and self.budget.verdict == "over"
        return self.history.series.run_at(self.newest).id if over else None

    @property
    def newest(self) -> int:
        """The index of its newest point, of the baseline if it has one there."""
        kept = self.history.series.in_baseline.nonzero()[0]
        return int(kept[-1]) if len(kept) else len(self.history.series.values) - 1


@dataclass(frozen=True)
class TrackFacts:
    testbed: SiteTestbed
    past: TrackHistory
    reports: list[Report]
    settings: Config
    store: Store
    commits: Commits

    @cached_property
    def models(self) -> models.Models:
        return models.of_baseline(self.store, self.past, self.settings)

    @cached_property
    def changes(self) -> dict[int, list[Cause]]:
        return environment_changes(self.past.runs)

    @cached_property
    def standing_runs(self) -> list[RunInfo]:
        """The runs that speak for the track: the main branch's, or failing that any that are not excluded."""
        runs = self.past.runs
        return [run for run in runs if run.in_baseline] or [run for run in runs if not run.excluded]

    @property
    def newer_runs(self) -> int:
        """How many came after those, such as of a branch."""
        last = self.past.position(self.standing_runs[-1].id) if self.standing_runs else None
        return 0 if last is None else len(self.past.runs) - 1 - last

    @cached_property
    def _fits(self) -> dict[SeriesKey, Fit]:
        return changes.of_track(self.store, self.past, self.models, self.settings)

    @property
    def _last_change(self) -> int:
        """The position of the first run that shows the newest change. Earlier ones would contradict it."""
        fits = (fit for key, fit in self._fits.items() if self.settings.limits(key).gated)
        rows = (each for report in self.reports for each in report.comparisons)
        onsets = [step.onset for fit in fits for step in fit.steps if step.matters]
        onsets += [each.onset for each in rows if each.onset and (each.fails or each.may_be_slower)]
        return max((self.past.position(onset.run) or 0 for onset in onsets), default=0)

    @cached_property
    def newest(self) -> Snapshot:
        """Unlike a verdict, this takes the main branch's runs with uncommitted changes too."""
        kept = [run for run in self.past.runs if not run.excluded]
        runs = [run for run in kept if run.environment.branch in (None, *self.settings.main_branches)] or kept
        since = runs[-1].moment - _RECENT if runs else None
        current = {run.id for run in self.past.runs[self._last_change :] if since and run.moment > since}
        runs.sort(key=lambda run: run.id in current and not (run.settings and run.settings.quick))
        ranks, wanted = {run.id: rank for rank, run in enumerate(runs)}, {run.id for run in runs[-1:]}
        by_position = np.array([ranks.get(run.id, -1) for run in self.past.runs])
        for key in self.past.keys:
            if (best := by_position[self.past.series(key).positions].max(initial=-1)) >= 0:
                wanted.add(runs[best].id)
        return snapshot.of(
            [run_file.read(run.file, samples=False) for run in reversed(runs) if run.id in wanted]
        )

    @cached_property
    def panels(self) -> list[Panel]:
        return panels.of(self.newest, lambda row: self.settings.budget_of(SeriesKey.of(row)))

    @cached_property
    def series(self) -> list[SeriesFacts]:
        reports = self.reports[::-1]
        comparisons = {c.name: c.as_measured() for report in reports for c in report.comparisons}
        budgets = {(b.case, b.path, b.metric): b for report in reports for b in report.budgets}
        missing = {(m.case, m.path, m.metric): m for report in reports for m in report.missing}
        noted = {SeriesKey.of(one.row).name: one for one in self.newest.newest_rows() if one.row.note}
        every = [series.detached() for key in self.past.keys if len((series := self.past.series(key)).values)]
        # Verdicts are of a case's present form, not of a revision that it has left behind.
        by_age = sorted(every, key=lambda series: series.positions[series.in_baseline].max(initial=-1))
        present = {series.key.name: series.key for series in by_age}
        found, left_behind, calls = [], [], ChangedCalls(self.past)
        for series in every:
            key, one = series.key, noted.get(series.key.name)
            fit, budget = self._fits.get(key, Fit([], [])), self.settings.budget_of(key)
            corrected = key in self.models and series.has_yardstick.any()
            judged = series.as_judged(self.models[key][1]) if corrected else None
            culprits = {step.position: commit for step in fit.steps if (commit := self.commits.culprit(step))}
            shown, shown_fit = directions.as_measured(series, fit)
            drawn = HistoryChart(
                shown,
                directions.as_measured(judged, fit)[0] if judged else shown,
                shown_fit,
                budget,
                self.changes,
                one.row if one else None,
                self.commits.tags,
                culprits,
            )
            page = f"series-{slug(f'{key.case} {key.path}', self.testbed.id, *vars(key).values())}.html"
            if present[key.name] == key:
                verdicts = comparisons.get(key.name), budgets.get(key.name), missing.get(key.name)
                found.append(SeriesFacts(page, drawn, *verdicts, one, calls.of(verdicts[0])))
            else:
                left_behind.append(SeriesFacts(page, drawn))
        return found + left_behind

    @cached_property
    def compared(self) -> list[tuple[Comparison, SeriesFacts]]:
        """In check's order, worst first, of the series that had a history to compare with."""
        found = [each.comparison for each in self.series if each.comparison]
        return [
            (c, self.by_name[c.case, c.path, c.metric]) for c in worst_first(found) if c.before is not None
        ]

    @cached_property
    def by_name(self) -> dict[tuple[str, str, str], SeriesFacts]:
        return {each.key.name: each for each in reversed(self.series)}


@dataclass(frozen=True)
class Facts:
    tracks: list[TrackFacts]
    """The one with the newest run first."""
    problems: list[str]
    settings: Config
    commits: Commits
    experiments: list[Experiment]
    tracks_left_out: int = 0
    on_branch: tuple[str | None, int] | None = None
    """If the newest run is outside the baseline: its branch, or None for uncommitted changes on the main one,
    and how many of its series are slower."""

    @property
    def left_out(self) -> list[str]:
        note = (
            f"{strings.count(self.tracks_left_out, 'older testbed')} with no history got no pages. "
            "If the hosts are one kind of machine, import their runs with --machine NAME"
        )
        return [note] if self.tracks_left_out else []


def _worth_pages(past: history.History, reports: list[Report]) -> list[TrackHistory]:
    """A host that changes its name for each job leaves hundreds of tracks that have nothing to show."""
    telling = {each.track for each in reports if each.compared or each.is_incomplete or each.exit_code() == 1}
    quiet = set([each for each in past.tracks if each.track not in telling][_MOST_WITHOUT_HISTORY:])
    return [each for each in past.tracks if each not in quiet]


def _on_branch(past: history.History, settings: Config) -> tuple[str | None, int] | None:
    newest = max((each.runs[-1] for each in past.tracks), key=lambda run: run.stamp, default=None)
    if newest is None or newest.in_baseline or newest.excluded or past.sides:
        return None
    slower = sum(each.fails for each in check.check(past, settings, newest.id).comparisons)
    return (newest.side_branch, slower) if slower else None


def gather(store: Store, settings: Config) -> Facts:
    past = history.load(store, settings)
    reports = check.standing(past, settings)
    tracks, first_run = [], 0
    shown = _worth_pages(past, reports)
    commits = Commits.gather((run.commit for each in shown for run in each.runs), store, settings)
    for each in shown:
        where, variant = each.track.testbed, each.track.variant
        gpu = "null" if where.driver_kind == DriverKind.NULL else where.gpu
        readable = " ".join(filter(None, (gpu, where.machine, variant.compiler, variant.label)))
        name = slug(readable, *vars(where).values(), *vars(variant).values())
        testbed = SiteTestbed(name, each.track, each.runs[-1].environment, first_run)
        own = [report for report in reports if report.track == each.track]
        tracks.append(TrackFacts(testbed, each, own, settings, store, commits))
        first_run += len(each.runs)
    left_out, on_branch = len(past.tracks) - len(shown), _on_branch(past, settings)
    return Facts(tracks, past.problems, settings, commits, experiments.stored(store), left_out, on_branch)

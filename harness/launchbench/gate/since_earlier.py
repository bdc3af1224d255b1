"""What has changed in one run, for its first screen."""

from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from launchbench.core import run_file
from launchbench.core.runs import Run
from launchbench.core.series_keys import RunInfo, Track
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import BudgetResult, Comparison, Missing, OfSeries, Report, worst_first
from launchbench.gate import check, compare, history

_Item = TypeVar("_Item", bound=OfSeries)
_RUNS_TRIED = 5
"""The run before may be of other cases, or of another metric."""


@dataclass(frozen=True)
class Changes:
    checked: list[Comparison] = field(default_factory=list)
    """The verdicts of `check` and the dashboard, where they have a history to go by."""
    baseline: list[RunInfo] = field(default_factory=list)
    compared: list[Comparison] = field(default_factory=list)
    """Of the other rows, against the run `before`."""
    before: RunInfo | None = None
    missing: list[Missing] = field(default_factory=list)
    over_budget: list[BudgetResult] = field(default_factory=list)

    @property
    def rows(self) -> list[Comparison]:
        return worst_first(self.checked + self.compared)

    @property
    def earlier(self) -> list[RunInfo]:
        """The runs that the rows were compared with."""
        runs = [*(self.baseline if self.checked else ()), *filter(None, [self.before])]
        return list({run.id: run for run in runs}.values())

    def narrowed_to(self, run: Run) -> Self:
        cases, paths = {row.case for row in run.results}, {row.path for row in run.results}

        def kept(items: list[_Item]) -> list[_Item]:
            return [each for each in items if each.case in cases and each.path in paths]

        return replace(
            self,
            checked=kept(self.checked),
            compared=kept(self.compared),
            missing=kept(self.missing),
            over_budget=kept(self.over_budget),
        )


def _judged(report: Report) -> list[Comparison]:
    return [each for each in report.comparisons if each.gated and each.is_judged]


def changes(store: Store, config: Config, run: Run) -> Changes:
    """The run need not be in the store."""
    past, found = history.load(store, config), Changes()
    track = next((each for each in past.tracks if each.position(run.id) is not None), None)
    if track:
        earlier = [each for each in track.runs[: track.position(run.id)] if not each.excluded]
        report = check.check(past, config, run.id)
        found = Changes(
            _judged(report),
            [each for each in earlier if each.in_baseline],
            missing=report.missing,
            over_budget=[each for each in report.budgets if each.verdict == "over"],
        )
        if all(each.is_judged for each in report.comparisons if each.gated):
            return found
    else:
        alike = (each for each in past.tracks if each.track == Track.of(run.environment))
        earlier = [each for own in alike for each in own.runs if each.id < run.id and not each.excluded]
    done = {each.name for each in (*found.checked, *found.missing)}
    for before in earlier[::-1][:_RUNS_TRIED]:
        report = compare.compare(run_file.read(before.file, samples=False), run, config)
        if more := [each for each in _judged(report) if each.name not in done]:
            missing = found.missing + [each for each in report.missing if each.name not in done]
            return replace(found, compared=more, before=before, missing=missing)
    return found

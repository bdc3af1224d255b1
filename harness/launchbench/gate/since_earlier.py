"""What has changed in one run, for its first screen."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from launchbench.core import run_file
from launchbench.core.series_keys import RunInfo
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Report
from launchbench.gate import check, compare, history

_RUNS_TRIED = 5
"""The run before may be of other cases, or of another metric."""


@dataclass(frozen=True)
class Changes:
    report: Report
    earlier: list[RunInfo]
    """The runs that it was compared with, oldest first."""

    def of_paths(self, paths: Collection[str]) -> Self:
        report = replace(
            self.report,
            comparisons=[each for each in self.report.comparisons if each.path in paths],
            missing=[each for each in self.report.missing if each.path in paths],
            budgets=[each for each in self.report.budgets if each.path in paths],
        )
        return replace(self, report=report)


def changes(store: Store, config: Config, run_id: str) -> Changes | None:
    """Give the verdicts of `check` and the dashboard, or where they have no history, use the run before."""
    past = history.load(store, config)
    track, position = past.locate(run_id)
    earlier = [each for each in track.runs[:position] if not each.excluded]
    baseline = [each for each in earlier if each.in_baseline]
    if baseline and (report := check.check(past, config, run_id)).compared:
        return Changes(report, baseline)
    for before in earlier[::-1][:_RUNS_TRIED]:
        old, new = (run_file.read(each.file, samples=False) for each in (before, track.runs[position]))
        if (report := compare.compare(old, new, config)).compared:
            return Changes(report, [before])
    return None

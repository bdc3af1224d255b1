"""Whether a run should have had a row that it lacks."""

from collections.abc import Iterable

from launchbench.core import cases
from launchbench.core.runs import Row, Run, Settings
from launchbench.core.series_keys import RunInfo, SeriesKey
from launchbench.core.verdicts import Missing
from launchbench_worker.protocol import ReasonCode


def _asked_for(key: SeriesKey, row: Row | None, settings: Settings | None, earlier: Settings | None) -> bool:
    if row:
        return row.reason_code != ReasonCode.LEFT_OUT_BY_QUICK
    if settings is None:
        return True
    if settings.paths is not None and key.path not in settings.paths:
        return False
    if not settings.filters or (earlier and earlier.filters == settings.filters):
        return True
    return any(cases.matches(key.case, pattern) for pattern in settings.filters)


def lost(absent: Iterable[tuple[SeriesKey, Run | RunInfo]], run: Run) -> list[Missing]:
    """Of keys without a value, each with the last run that had one, return those that `run` asked for."""
    rows = {(row.case, row.path, row.metric): row for row in run.results}
    found = []
    for key, last in absent:
        row = rows.get(key.name)
        if not _asked_for(key, row, run.settings, last.settings):
            continue
        if row and row.status == "error":
            found.append(Missing(*key.name, "error", row.reason or "it failed", last.id))
        else:
            reason = f"skipped: {row.reason}" if row and row.reason else "the run has no value for it"
            found.append(Missing(*key.name, "vanished", reason, last.id))
    return found


def partly_failed(run: Run) -> list[str]:
    """The repetitions that are left may be just the fast ones."""
    return [f"{row.case} in run {run.id}: {row.note}" for row in run.results if row.failures]

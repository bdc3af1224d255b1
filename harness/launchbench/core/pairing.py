"""Google Benchmark's rows named CASE/PATH, which are paired with the CASE/driver beside them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from launchbench import _stats
from launchbench.core.runs import Estimate, Row, Run
from launchbench.core.series_keys import is_measured
from launchbench_worker.protocol import DRIVER

_NAME = re.compile(r"([^/]+)/([^/]+)(/.*)?", re.DOTALL)
_OWN_ENDINGS = (None, "/manual_time", "/iterations:1/manual_time")
"""Those of launchbench's own programs. Any other, such as /64 or /threads:2, tells two cases apart."""


def driver_of(name: str) -> str:
    """Return the name of the `driver` benchmark that CASE/PATH would be paired with."""
    return re.sub(r"^([^/]*)/[^/]*", rf"\1/{DRIVER}", name)


def case_and_path(name: str, names: Collection[str]) -> tuple[str, str] | None:
    """None unless the benchmark is a CASE/driver, or has one among `names`."""
    found = _NAME.fullmatch(name)
    if not found or driver_of(name) not in names:
        return None
    return found[1] + ("" if found[3] in _OWN_ENDINGS else found[3]), found[2]


def _over(row: Row, driver: Row) -> Row:
    assert row.median is not None
    assert driver.median is not None
    # Where a repetition of either is missing, the others no longer line up.
    line_up = len(row.values) == len(driver.values) and not row.failures and not driver.failures
    beside = driver.values if line_up else [driver.median] * len(row.values)
    overheads = [own - theirs for own, theirs in zip(row.values, beside, strict=True)]
    value, margin = row.median - driver.median, 0.0
    if len(overheads) > 1:
        error, degrees = _stats.spread(overheads, False)
        margin = error * _stats.student_t(0.95, degrees)
    stated = (
        row.noise and value and (row.noise * row.median + (driver.noise or 0) * driver.median) / abs(value)
    )
    overhead = Estimate(value, value - margin, value + margin)
    return replace(
        row, overhead=overhead, overheads=overheads, driver_time=driver.median, noise=stated or None
    )


def _with_overheads(rows: Sequence[Row]) -> list[Row]:
    """The rows keep their names, which must not depend on what else a file holds."""
    timed = {
        (row.case, row.path): row
        for row in rows
        if "/" in row.case and row.unit == "ns" and row.metric == "time"
    }
    drivers = {key: row for key, row in timed.items() if driver_of(row.case) == row.case and is_measured(row)}
    if not drivers:
        return list(rows)

    def paired(row: Row) -> Row:
        driver = drivers.get((driver_of(row.case), row.path), row)
        fits = timed.get((row.case, row.path)) is row and _NAME.fullmatch(row.case) and driver is not row
        return _over(row, driver) if fits and not row.overhead and row.values and is_measured(row) else row

    return list(map(paired, rows))


def of_run(run: Run) -> Run:
    """Applied at reading, so that a history is one whichever release imported it."""
    is_gbench = run.source is not None and run.source.format.startswith("gbench")
    return replace(run, results=_with_overheads(run.results)) if is_gbench else run

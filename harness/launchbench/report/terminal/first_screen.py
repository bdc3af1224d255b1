"""A run on one screen: the paths ranked, what changed, what did not run, and what to try next."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median

from launchbench.core import run_text, units
from launchbench.core.runs import DriverKind, Row, Run, is_noise
from launchbench.gate.since_earlier import Changes
from launchbench.measure.selection import built_in
from launchbench.report import labels, ranking
from launchbench.report.charts import snapshot
from launchbench.report.ranking import Entry, Ranking
from launchbench.report.terminal import what_changed
from launchbench.report.terminal.printer import Printer, Styled
from launchbench.report.terminal.screen import COLUMNS, Lines, print_lines, unbroken, wrapped
from launchbench.support import git, strings
from launchbench_worker.protocol import BASELINES, DRIVER, ReasonCode

LINES = 45
_BAR = 10
_OFF_SCALE = 8
"""A bar that is so many times the median one is cut, or it would leave the others no length to differ in."""
_EIGHTHS = " \u258f\u258e\u258d\u258c\u258b\u258a\u2589\u2588"
_TIED = "="
_IN_CHECKOUT = (git.CHECKOUT / "scripts/setup").exists()
_MOST_OTHER_CASES = 12


def _bar(share: float) -> str:
    if share > 1:
        return _EIGHTHS[8] * (_BAR - 1) + ">"
    whole, part = divmod(max(round(share * _BAR * 8), 1), 8)
    return (_EIGHTHS[8] * whole + _EIGHTHS[part]).ljust(_BAR)[:_BAR]


def _name(row: Row) -> str:
    return strings.shorten(labels.path(row.path), 19) + labels.mark(row)


def _added(row: Row) -> str:
    added = row.overhead
    return units.with_interval(added.value, added.low, added.high, "+") if added else ""


def _tied(shown: Sequence[Entry]) -> list[Entry]:
    return [entry for above, entry in pairwise(shown) if ranking.are_tied(above, entry)]


def _entry(found: Ranking, entry: Entry, longest: float, *, is_tied: bool) -> Styled:
    multiple = f"{units.number(found.times_the_fastest(entry))} times "
    times = "the fastest" if entry is found.ranked[0] else f"{multiple}the fastest"
    figures = f"{entry.time:8,.0f} {_added(entry.row):>16}"
    tie = _TIED if is_tied else " "
    text = f"{tie}{_name(entry.row):20}{figures} {_bar(entry.time / longest)} {times}"
    return Styled(text[:COLUMNS])


def _ranking(found: Ranking, shown: Sequence[Entry], longest: float) -> Lines:
    yield Styled("")
    yield from wrapped(found.title, "bold", most=1)
    yield Styled(f" {'path':15}{found.unit + ' a call':>13} {'over driver':>16}"[:COLUMNS], "dim")
    for entry in shown:
        yield _entry(found, entry, longest, is_tied=entry in _tied(shown))
        if entry.row.path == DRIVER and found.as_driver:
            yield from wrapped(
                f"as fast, within the noise: {', '.join(map(_name, found.as_driver))}", "dim", indent="   "
            )
    if rest := [each for each in found.ranked if each not in shown]:
        others = ", ".join(
            f"{_name(each.row)}\xa0{units.number(found.times_the_fastest(each))}" for each in rest
        )
        yield from wrapped(f"others, in times the fastest: {others}", indent=" ", most=4)
    if found.too_noisy:
        yield from wrapped(
            f"too noisy to rank: {', '.join(map(_name, found.too_noisy))}", "yellow", indent=" "
        )
    if found.replayed:
        times = ", ".join(f"{labels.path(each.row.path)}\xa0{each.time:,.0f}" for each in found.replayed)
        yield from wrapped(f"not ranked, as they replay a graph: {times} {found.unit}", indent=" ")


def _other_cases(run: Run, rankings: Sequence[Ranking]) -> Lines:
    """A run of one path, such as a subject's, has room for more of it."""
    own = [
        row
        for row in run.results
        if row.status == "ok" and row.path not in BASELINES and not row.is_impossible
    ]
    rows = [row for row in own if row.case not in {each.case for each in rankings}]
    if len({row.path for row in own if row.path}) > 1 or not rows:
        return
    resolutions = {control.case: control.resolution for control in run.controls}
    yield Styled("")
    yield from wrapped(
        f"Other cases, in {rows[0].unit}. A figure with a sign is what the path adds.", "bold", most=1
    )
    for row in rows[:_MOST_OTHER_CASES]:
        is_small = row.overhead and is_noise(row.overhead, resolutions.get(row.case, 0))
        name = strings.shorten(strings.label(labels.group_and_name(row.case)[1]), 34)
        figure = _added(row) or units.number(row.median or 0)
        yield Styled(
            f" {name:34}{figure:>24}{'  within the noise' if is_small else ''}", "dim" if is_small else ""
        )
    if rows[_MOST_OTHER_CASES:]:
        yield Styled(f" and {len(rows) - _MOST_OTHER_CASES:,} more", "dim")


def _extra_for(path: str, run: Run) -> str | None:
    """Return the extra that installs a path, if that is what it lacked."""
    kind = built_in().bindings.get(path)
    if kind is None or (kind.needs_runtime and run.environment.driver_kind == DriverKind.NULL):
        return None
    if kind.compiled_part:
        # It is compiled with launchbench, so pip cannot add it afterwards.
        return "thin-bindings" if _IN_CHECKOUT else None
    major = "12" if (run.environment.driver_cuda or "").startswith("12") else "13"
    return (
        f"all-peers-cu{major}"
        if kind.distribution and kind.distribution not in run.environment.packages
        else None
    )


def _not_measured(run: Run) -> Lines:
    rows = [row for row in run.results if row.reason_code != ReasonCode.NOT_ON_PATH]
    ran = {row.path for row in rows if row.status != "skipped"}
    skipped = {row.path: _extra_for(row.path, run) for row in rows if row.path not in ran}
    if extras := sorted(set(filter(None, skipped.values()))):
        command = (
            f"scripts/setup {' '.join(extras)}"
            if _IN_CHECKOUT
            else f"pip install 'launchbench[{','.join(extras)}]'"
        )
        yield from wrapped(
            f"To add {', '.join(path for path in skipped if skipped[path])}: {unbroken(command)}",
            "yellow",
            most=3,
        )
    if others := [path for path in skipped if not skipped[path]]:
        where = "here, mostly for lack of a GPU" if run.environment.driver_kind == DriverKind.NULL else "here"
        yield from wrapped(f"Not run {where}: {', '.join(others)}.", "dim")
    if errors := [row for row in rows if row.status == "error"]:
        paths = ", ".join(dict.fromkeys(row.path for row in errors))
        yield from wrapped(
            f"Failed in {strings.count(len(errors), 'row')}: {paths}: {errors[0].reason}", "red"
        )


def _lines(run: Run, rankings: Sequence[Ranking], last: Changes | None, most: int) -> Lines:
    if run.environment.driver_kind == DriverKind.NULL:
        yield Styled(run_text.NULL_DRIVER, "bold yellow")
    yield from wrapped(run_text.testbed(run.environment), "bold")
    chosen = [each.foremost(most) for each in rankings]
    times = [entry.time for shown in chosen for entry in shown] or [1]
    limit = _OFF_SCALE * median(times)
    longest = max(each for each in times if each <= limit)
    for each, shown in zip(rankings, chosen, strict=True):
        yield from _ranking(each, shown, longest)
    for meaning in labels.legend(row for each in rankings for row in each.rows if not row.is_replayed):
        yield Styled(meaning, "dim")
    if any(map(_tied, chosen)):
        yield Styled(
            f"{_TIED} may be in either order with the line above, as their intervals overlap.", "dim"
        )
    yield from _other_cases(run, rankings)
    yield Styled("")
    yield from what_changed.verdicts(last) if last else ()
    yield from _not_measured(run)
    if noise := run.environment.noise:
        more = f" --all lists {len(noise)} sources." if noise[1:] else ""
        first = strings.shorten(strings.label(noise[0].partition(":")[0]), COLUMNS - 8 - len(more))
        yield Styled(f"Noise: {first}.{more}", "dim")


def print_run(run: Run, last: Changes | None, store: Path | None, out: Printer) -> None:
    """Each ranking gets as many lines as fit. Its other paths then share a line."""
    rankings = ranking.of(snapshot.of([run]))
    ending = list(what_changed.next_step(run, last or Changes(), store))
    longest = max((len(each.ranked) for each in rankings), default=1)
    for most in range(max(longest, 1), 0, -1):
        if len(lines := [*_lines(run, rankings, last, most), *ending]) <= LINES:
            break
    print_lines(lines, out)

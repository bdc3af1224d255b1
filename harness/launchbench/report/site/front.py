"""The front page: check's verdicts on every testbed, worst first."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from launchbench.core.verdicts import BudgetResult, Comparison, Missing, Onset, Step, worst_first
from launchbench.report import ranking
from launchbench.report.charts import headline
from launchbench.report.site.facts import Facts, SeriesFacts, TrackFacts
from launchbench.report.site.render import Site
from launchbench.support import privacy, strings

_MOST_ROWS = 360
"""Over all testbeds, which keeps the page small on the night that everything regresses."""
_RECENT_ONSETS = 4

Change = TypeVar("Change", Comparison, Step)


@dataclass(frozen=True)
class Together(Generic[Change]):
    """Series that moved between the same two runs, and so may share a cause."""

    onset: Onset | None
    rows: list[tuple[Change, SeriesFacts]]


@dataclass(frozen=True)
class TrackSection:
    track: TrackFacts
    regressions: list[Together[Comparison]]
    over_budget: list[tuple[BudgetResult, SeriesFacts]]
    near_budget: list[SeriesFacts]
    missing: list[Missing]
    others: dict[str, list[tuple[Comparison, SeriesFacts]]]
    """By status, what does not fail check."""
    recent: list[Together[Step]]
    warnings: list[str]
    counts: Counter[str]


def _together(rows: Iterable[tuple[Change, SeriesFacts]]) -> list[Together[Change]]:
    groups: dict[tuple[str, str] | None, Together[Change]] = {}
    for change, series in rows:
        onset = change.onset
        between = (onset.previous_run, onset.run) if onset else None
        groups.setdefault(between, Together(onset, [])).rows.append((change, series))
    return list(groups.values())


def _section(track: TrackFacts) -> TrackSection:
    failing = [row for row in track.compared if row[0].fails]
    others = {
        status: [(c, each) for c, each in track.compared if each.status == status and c.verdict != "same"]
        for status in ("inconclusive", "slower (not gated)", "inconclusive (not gated)", "faster")
    }
    over = [(each.budget, each) for each in track.series if each.budget and each.budget.verdict == "over"]
    near = [each for each in track.series if each.budget and each.budget.verdict == "inconclusive"]
    missing = list({(m.case, m.path, m.metric): m for r in track.reports[::-1] for m in r.missing}.values())
    # A step that still fails is told above, as a regression.
    open_steps = {(each.page, part.onset.run) for c, each in failing for part in c.parts if part.onset}
    steps = [
        (step, each)
        for each in track.series
        for step in each.history.fit.steps
        if step.matters and (each.page, step.onset.run) not in open_steps
    ]
    steps.sort(key=lambda row: (-row[0].position, not row[0].worse, -abs(row[0].relative or 0)))
    counts = Counter(each.status for each in track.series) + Counter(
        over=len(over),
        missing=len(missing),
        compared=sum(c.is_watched and c.is_judged for c, _ in track.compared),
        left_out=len(track.reports[0].left_out) if track.reports else 0,
        undecidable=sum(c.needs_a_decision for c, _ in track.compared),
        unreadable=sum(bool(report.unreadable) for report in track.reports),
    )
    # An older run stands for what the newest left out. That it had no history then is no news now.
    reports = [report for report in track.reports if report.compared] or track.reports
    warnings = list(
        dict.fromkeys(privacy.scrub(warning) for report in reports for warning in report.warnings)
    )
    return TrackSection(
        track,
        _together(failing),
        over,
        near,
        missing,
        others,
        _together(steps)[:_RECENT_ONSETS],
        warnings,
        counts,
    )


def sections(facts: Facts) -> list[TrackSection]:
    found = [_section(track) for track in facts.tracks]
    worst = worst_first([each.regressions[0].rows[0][0] for each in found if each.regressions])

    def order(each: TrackSection) -> tuple[int, int, int]:
        rank = worst.index(each.regressions[0].rows[0][0]) if each.regressions else len(worst)
        return rank, -each.counts["over"], -each.counts["missing"]

    return sorted(found, key=order)


def answer(found: list[TrackSection]) -> tuple[str, str]:
    """Return a tone, and the answer to "did anything regress?"."""
    counts = sum((section.counts for section in found), Counter[str]())
    for name, what in (("slower", "regressed"), ("over", "over budget"), ("missing", "no longer measured")):
        if counts[name]:
            return "bad", f"{strings.count(counts[name], 'benchmark')} {what}"
    if counts["undecidable"]:
        return "bad", f"{strings.count(counts['undecidable'], 'benchmark')} cannot be judged"
    if counts["unreadable"]:
        return "bad", "The newest run cannot be read"
    if not found:
        return "quiet", "No runs yet"
    if not counts["compared"]:
        return "quiet", "No earlier run to check against"
    if counts["inconclusive"]:
        return "unsure", f"No regression confirmed, {counts['inconclusive']:,} inconclusive"
    return "good", "Nothing regressed"


def write(site: Site, facts: Facts, found: list[TrackSection]) -> None:
    tone, title = answer(found)
    title += " on the main branch" if facts.on_branch and tone != "bad" else ""
    site.page(
        "index.html",
        "front.html",
        found[0].track.testbed if found else None,
        sections=found,
        counts=sum((section.counts for section in found), Counter[str]()),
        tone=tone,
        title=title,
        most=max(3, min(40, _MOST_ROWS // 6 // max(len(found), 1))),
        problems=facts.problems,
        left_out=facts.left_out,
        on_branch=facts.on_branch,
        in_brief=headline.chart,
        in_words=ranking.in_words,
    )

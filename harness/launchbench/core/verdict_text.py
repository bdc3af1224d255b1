"""Verdicts in words: of one series, and of a whole report."""

from collections import Counter
from dataclasses import asdict

from launchbench.core.units import number, share
from launchbench.core.verdicts import BudgetResult, Comparison, Mean, Missing, Onset, Reason, Report, Step
from launchbench.support import git


def name(series: Comparison | Missing | BudgetResult | Step) -> str:
    metric = "" if series.metric == "time" else f"({series.metric})"
    return " ".join(filter(None, (series.case, series.path, metric))).replace("\n", " ")


def levels(each: Comparison | Step) -> str:
    each = each.as_measured()
    values = (value for value in (each.before, each.after) if value is not None)
    return f"{' -> '.join(map(number, values))} {each.unit}"


def _size(delta: float, each: Comparison | Step, margin: float | None = None) -> str:
    """An overhead may be zero, so its change is an amount and then a share. Any other is a share."""
    if each.paired or each.relative is None:
        amount = number(delta, "+") + ("" if margin is None else f" ±{number(margin)}")
        return amount if each.relative is None else f"{amount}, {share(each.relative, '+')}"
    return share(each.relative, "+") + ("" if margin is None else f" ±{share(margin / (each.before or 1))}")


def change(each: Comparison | Step) -> str:
    each = each.as_measured()
    delta = each.delta if isinstance(each, Step) else each.delta_ns
    return "" if delta is None else _size(delta, each)


def effect(each: Comparison) -> str:
    """The change, with its margin if it has one."""
    each = each.as_measured()
    if each.delta_ns is None:
        return ""
    return _size(each.delta_ns, each, None if each.delta_high is None else each.delta_high - each.delta_ns)


def _short(commit: str) -> str:
    return commit[:10] if len(commit) >= 40 else commit


def where(onset: Onset) -> str:
    if git.is_same(onset.commit, onset.previous_commit):
        commits = f"no new commit ({_short(onset.commit or '')})"
    else:
        commits = "..".join(_short(commit) for commit in (onset.previous_commit, onset.commit) if commit)
    return "; ".join(
        filter(None, (" ".join(filter(None, (onset.date[:10], commits))), *map(str, onset.causes)))
    )


def remark(each: Comparison) -> str:
    notes = (each.onset and f"since {where(each.onset)}", each.reason, not each.gated and "not gated")
    return "; ".join(note for note in notes if note)


def budget(each: BudgetResult) -> str:
    return f"{number(each.value)} {each.unit} against a budget of {number(each.limit)}"


def ratio_with_interval(each: Comparison | Mean) -> str:
    if each.ratio is None or each.low is None or each.high is None:
        return "" if each.ratio is None else f"{each.ratio:.3f}"
    return f"{each.ratio:.3f} ({each.low:.3f} to {each.high:.3f})"


def heading(report: Report) -> str:
    if report.sides:
        commits = report.commits or [None, None]
        before, after = (
            f"{side} ({_short(commit)})" if commit and not git.is_same(side, commit) else side
            for side, commit in zip(report.sides, commits, strict=True)
        )
        return f"{after} against {before}" + (f", in {report.repository}" if report.repository else "")
    if more := len(report.runs[1:]):
        return f"The {more + 1:,} newest runs, up to {report.run}, against their history"
    against = f"run {report.against}" if report.against else "its history"
    return f"Run {report.run} against {against}"


def also_changed(report: Report) -> str:
    return f"Also changed: {'; '.join(map(str, report.causes))}"


def _suspect(report: Report) -> str:
    """A rise that is past its threshold, but not confirmed, must not be taken for a pass."""
    for each in report.comparisons:
        is_noise = -(each.delta_low or 0) > (each.delta_ns or 0)
        if each.gated and each.lean > 0 and not is_noise:
            return f" The largest unconfirmed rise is {name(each)}, {levels(each)} ({effect(each)})."
    return ""


def coverage(report: Report) -> str:
    counts = asdict(report.coverage)
    total, judged = sum(counts.values()), counts.pop("judged")
    rest = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.items() if count)
    return f"Judged {judged:,} of {total:,} gated series" + (f" ({rest})." if rest else ".")


def conclusion(report: Report, *, strict: bool, code: int | None = None) -> str:
    """`code` is the exit code, where the report is merged from several."""
    counts = Counter(
        each.verdict if each.gated else f"{each.verdict} but not gated"
        for each in report.comparisons
        if each.reason_code != Reason.NO_HISTORY and (each.gated or each.verdict != "same")
    )
    parts = [f"{count:,} {verdict}" for verdict, count in counts.items()]
    if report.missing:
        parts.append(f"{len(report.missing):,} no longer measured")
    if report.budgets:
        over = sum(each.verdict == "over" for each in report.budgets)
        parts.append(f"{over:,} of {len(report.budgets):,} over budget")
    if report.unreadable:
        parts.append(f"the newer run {report.unreadable} is unreadable")
    code = report.exit_code(strict=strict) if code is None else code
    if code == 1:
        outcome = "Regression"
    elif report.is_incomplete or (strict and report.gaps):
        outcome = "Incomplete"
    elif not report.compared or (code and not strict):
        outcome = "Nothing to compare"
    else:
        outcome = "Undecided" if code else "No regression found" if report.undecided else "No regression"
    sentence = f"{outcome}: {', '.join(parts)}." if parts else f"{outcome}."
    sentence += "" if code == 1 else _suspect(report)
    return f"{sentence} {coverage(report)}" if report.runs else sentence

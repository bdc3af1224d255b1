"""The end of a run's screen: what has changed since earlier runs, and the command to try next."""

import shlex
from collections import Counter
from pathlib import Path

from launchbench.core import units, verdict_text
from launchbench.core.runs import Run
from launchbench.core.verdicts import Comparison, Reason
from launchbench.gate.since_earlier import Changes
from launchbench.report import labels
from launchbench.report.terminal.printer import Styled
from launchbench.report.terminal.screen import COLUMNS, Lines, unbroken, wrapped
from launchbench.support import strings

_MOST_CHANGES = 3
_DOUBTS: dict[Reason | None, str] = {
    Reason.MAY_BE_FIXED: ", maybe fixed",
    Reason.SLOWER_STILL: ", and rising",
}
_ID = 19
"""Letters of a run's id, which reach to its milliseconds."""


def _change(each: Comparison) -> str:
    name = f"{strings.shorten(labels.group_and_name(each.case)[1], 50)} on {each.path}"
    share = "" if each.relative is None else f" ({units.share(each.relative, '+', 0)})"
    verdict = "maybe slower" if each.may_be_slower else each.verdict
    doubt = _DOUBTS.get(each.reason_code, "")
    return f"{verdict}{doubt}: {name}, {unbroken(verdict_text.levels(each) + share)}"


def _summary(found: Changes) -> str:
    counts = Counter[str](each.verdict for each in found.rows)
    counts["over budget"], counts["no longer measured"] = len(found.over_budget), len(found.missing)
    told = [f"{count:,} {word}" for word, count in counts.items() if count]
    if not told:
        return "There is no earlier run of this machine and build to compare with."
    if not found.rows:
        return f"Of this run's benchmarks: {', '.join(told)}."
    if not counts["slower"]:
        told.insert(0, "none confirmed slower" if counts["inconclusive"] else "none slower")
    if len(earlier := found.earlier) == 1:
        return f"Since the run of {earlier[0].moment:%Y-%m-%d %H:%M %Z}: {', '.join(told)}."
    return f"Against earlier runs: {', '.join(told)}."


def verdicts(found: Changes) -> Lines:
    fails = found.over_budget or found.missing or any(each.fails for each in found.rows)
    yield from wrapped(_summary(found), "red" if fails else "")
    changed = [each for each in found.rows if each.verdict in ("slower", "faster") or each.may_be_slower]
    for each in changed[:_MOST_CHANGES]:
        yield from wrapped(_change(each), indent=" ")
    if more := len(changed[_MOST_CHANGES:]):
        yield Styled(f" and {more:,} more")


def _advice(run: Run, found: Changes) -> tuple[str, list[str]] | None:
    own = run.id[:_ID]
    doubtful = [each for each in found.checked if each.may_be_slower]
    if any(each.fails for each in found.checked):
        return "see since which commit", ["check", own]
    if found.before and any(each.fails for each in found.compared):
        return "list them", ["compare", found.before.id[:_ID], own]
    if any(each.reason_code == Reason.UNCONFIRMED for each in doubtful):
        return "confirm or clear that", ["check", own]
    if found.over_budget or (found.missing and not found.before):
        return "list them", ["check", own]
    if doubtful:
        return "let one more run decide", ["run"]
    is_rough = run.settings and run.settings.quick and any(e.verdict == "inconclusive" for e in found.rows)
    return ("decide more of them with a full run", ["run"]) if is_rough else None


def next_step(run: Run, found: Changes, store: Path | None, *, has_every_row: bool = False) -> Lines:
    """`store` is None for the default one."""
    overview = None if has_every_row else ("see every case in charts", ["report", "--out", "site"])
    if not (advice := _advice(run, found) or overview):
        return
    purpose, words = advice
    command = strings.label(shlex.join(["launchbench", *words]))
    if store:
        whole = f"{command} --store {strings.label(shlex.quote(str(store)))}"
        command = whole if len(whole) <= COLUMNS - 2 else f"{command} --store ..."
    if len(line := f"Next, to {purpose}: {command}") <= COLUMNS:
        yield Styled(line, "bold")
    else:
        yield from (Styled(f"Next, to {purpose}:", "bold"), Styled(f"  {command}", "bold"))

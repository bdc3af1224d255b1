"""The commits behind a night's confirmed regressions."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from launchbench.core import records, verdict_text
from launchbench.core.causes import CULPRITS, Culprit
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Report
from launchbench.experiments.bisect import search
from launchbench.experiments.bisect.narrowing import Finding
from launchbench.experiments.builds.subject import Subject
from launchbench.gate import ab_evidence
from launchbench.gate.history import History
from launchbench.nightly.executor import CellTask, Executor, Failure
from launchbench.nightly.matrix import Cell, digest
from launchbench.support import git
from launchbench.support.files import write_atomically
from launchbench.support.progress import Notify


def _file(store: Store, good: str, bad: str, series: Comparison) -> Path:
    """It names no cell, since one search will do for all."""
    return store.folder / CULPRITS / f"{digest(good, bad, series.name)}.json"


def _write(culprit: Culprit, file: Path) -> None:
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, records.encode(culprit))


def _culprit(found: Finding, subject: Subject) -> Culprit:
    title = subject.ask_git("show", "--no-patch", "--format=%s", found.candidates[-1]) or ""
    name = verdict_text.name(found.difference)
    return Culprit(name, found.good, found.bad, found.candidates, found.commit, title)


def keep(found: Finding, subject: Subject, store: Store) -> None:
    """Let the dashboard and later nights know of a search by hand."""
    if found.commit and found.difference.verdict == "slower":
        _write(_culprit(found, subject), _file(store, found.good, found.bad, found.difference))


@dataclass(frozen=True)
class Regression:
    cell: Cell
    good: str
    bad: str
    series: Comparison

    def file(self, store: Store) -> Path:
        return _file(store, self.good, self.bad, self.series)

    def __str__(self) -> str:
        return f"{verdict_text.name(self.series)} from {self.good[:10]} to {self.bad[:10]}"


def _bisect(regression: Regression, store: Store, notify: Notify) -> Culprit:
    cell, series, good, bad = regression.cell, regression.series, regression.good, regression.bad
    request = replace(cell.request([series]), processes=None)
    found = search.run(search.Search(cell.subject, cell.toolchain(), request, good, bad), store, notify)
    return _culprit(found, cell.subject)


def _stored(regressions: Sequence[Regression], store: Store) -> Culprit | None:
    for regression in regressions:
        with suppress(OSError, ValueError):  # A damaged file costs only a search.
            return records.decode(Culprit, regression.file(store).read_bytes())
    return None


def by_range(judged: Sequence[tuple[Cell, Report]], past: History) -> list[list[Regression]]:
    """Return the series that the code made slower, those of one range of commits together and worst first."""
    ranges: dict[tuple[str, str], list[Regression]] = {}
    for cell, report in judged:
        for each in report.comparisons:
            if each.cause == "code" and each.settled and (good := ab_evidence.good_commit(each)):
                # The range ends where the series came to its level, so later nights find this search done.
                ends = (each.settled.commit, past.run(report.run).commit)
                bad = next(commit for commit in ends if commit and not git.is_same(commit, good))
                ranges.setdefault((good, bad), []).append(Regression(cell, good, bad, each))
    return list(ranges.values())


def find(
    ranges: Sequence[list[Regression]], past: History, executor: Executor | None, warnings: list[str]
) -> list[Culprit]:
    """Bisect the worst series of each range of commits. With no executor, only recall earlier searches."""
    known = [(regressions[0], _stored(regressions, past.store)) for regressions in ranges]
    found = [culprit for _, culprit in known if culprit]
    wanted = [regression for regression, culprit in known if not culprit]
    tasks = [
        CellTask(f"Bisecting {each}", each.cell.target, partial(_bisect, each, past.store)) for each in wanted
    ]
    for number, result in executor.run(tasks) if executor else ():
        if isinstance(result, Failure):
            warnings.append(f"could not bisect {wanted[number]}: {result.reason}")
            continue
        found.append(result)
        _write(result, wanted[number].file(past.store))
    return found

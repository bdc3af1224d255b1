"""One search: its commits, their builds, and the steps that it stores."""

import glob
import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from launchbench.core import records, verdict_text
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Report
from launchbench.experiments import ab
from launchbench.experiments.ab import stopping_rule
from launchbench.experiments.ab.experiment import without_driver
from launchbench.experiments.bisect.narrowing import Compare, Finding, confirm, in_words, narrow
from launchbench.experiments.builds import cache
from launchbench.experiments.builds.subject import Subject
from launchbench.experiments.builds.toolchain import Toolchain
from launchbench.measure import session
from launchbench.measure.machine import cpu
from launchbench.support.errors import InputError
from launchbench.support.files import write_atomically
from launchbench.support.progress import Message, Notify
from launchbench_worker.protocol import DRIVER


@dataclass(frozen=True)
class Search:
    subject: Subject
    toolchain: Toolchain
    request: session.Request
    good: str
    bad: str


def _commits(subject: Subject, good: str, bad: str) -> list[str]:
    """Follow first parents where that reaches the good commit, so a merged branch counts as its merge."""
    if good == bad:
        raise InputError("the good and the bad revision are the same commit")
    if not subject.is_ancestor(good, bad):
        raise InputError(f"the good revision, {good[:10]}, is not an ancestor of the bad one, {bad[:10]}")
    listing = subject.ask_git("rev-list", "--ancestry-path", "--parents", f"{good}..{bad}") or ""
    parents = {line.split()[0]: line.split()[1:] for line in listing.splitlines()}
    commits = [bad]
    while (parent := next(each for each in parents[commits[-1]] if each in parents or each == good)) != good:
        commits.append(parent)
    return commits[::-1]


def _state_file(search: Search, store: Store, good: str, bad: str) -> Path:
    """Renaming a class or a field that the name's repr shows would lose every unfinished search."""
    request, selection = search.request, search.request.selection
    names = ([case.name for case in selection.cases], selection.paths, request.metric, request.driver)
    plugins = [Path(each).read_bytes() if Path(each).is_file() else each for each in selection.plugins]
    rounds, settings = (request.quick, request.processes), search.subject.config.subject
    identity = (good, bad, names, plugins, rounds, search.toolchain, settings, cpu.model(), request.machine)
    # What only some subjects have is added only for those, so that the others' searches keep their files.
    more = settings and (
        settings.build,
        settings.programs and (settings.programs, selection.filters),
        search.subject.config.cpp_flags,
    )
    text = repr(identity) + (repr(more) if more and any(more) else "")
    return store.folder / "bisect" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"


def _comparer(search: Search, notify: Notify) -> Compare:
    def compare(before: str, after: str, row: Comparison | None, effort: int) -> Report:
        request, selection = search.request, search.request.selection
        if request.metric == session.Metric.TIME:
            rounds = request.processes or stopping_rule.ROUNDS[request.quick]
            request = replace(request, processes=effort * rounds)
        if row:
            cases = [case for case in selection.cases if case.name == row.case]
            paths = [path for path in selection.paths if path in (DRIVER, row.path)]
            selection = replace(selection, cases=cases, paths=paths)
            if search.subject.programs:
                selection = replace(selection, filters=[glob.escape(row.case)], chosen_paths=[row.path])
            request = replace(request, selection=selection)
        paths = without_driver(request.selection).paths
        sides = [cache.get(search.subject, each, search.toolchain, paths, notify) for each in (before, after)]
        notify(Message(f"Comparing {after[:10]} with {before[:10]}."))
        (report,) = ab.compare(sides, request, search.subject.config, notify).reports
        rows = [each for each in report.comparisons if row is None or each.name == row.name]
        return replace(report, comparisons=rows)

    return compare


def run(search: Search, store: Store, notify: Notify, *, restart: bool = False) -> Finding:
    """Each step is stored, and the same search goes on from there. Raises MeasureError if nothing differs."""
    good, bad = search.subject.resolve(search.good), search.subject.resolve(search.bad)
    commits, compare = _commits(search.subject, good, bad), _comparer(search, notify)
    file = _state_file(search, store, good, bad)
    Store(file.parent).check_writable()

    def save(finding: Finding) -> None:
        write_atomically(file, records.encode(finding))
        for step in finding.steps[-1:] if not finding.candidates else ():
            notify(Message(f"{step.commit[:10]} is {step.verdict}: {step.note}"))

    finding = None
    with suppress(OSError, ValueError):  # A damaged file costs only its steps.
        saved = records.decode(Finding, file.read_bytes())
        known = {*(step.commit for step in saved.steps), *saved.candidates} <= set(commits)
        finding = saved if known and (saved.good, saved.bad) == (good, bad) and not restart else None
    if finding is None:
        save(finding := confirm(good, bad, compare))
    else:
        notify(Message(f"Going on from {len(finding.steps)} stored steps; --restart begins anew."))
    if not finding.candidates:
        notify(Message(f"Following {verdict_text.name(finding.difference)}: {in_words(finding.difference)}"))
        save(finding := narrow(finding, commits, compare, save))
    return finding

"""Measuring a run's suspects again on the spot."""

import glob
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from launchbench.core import run_file
from launchbench.core.runs import DriverKind, Run
from launchbench.core.series_keys import RunInfo, Track, causes
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Reason, Report
from launchbench.experiments.until_sure import until_sure
from launchbench.gate import check
from launchbench.gate.history import History
from launchbench.support import git, scratch
from launchbench.support.errors import CommandError, InputError, MeasureError
from launchbench.support.files import write_atomically
from launchbench.support.progress import Message, Notify

MOST_RECHECKS = 3
PROCESSES = 10
"""Of a recheck. It has few series, so it can afford twice as many as a quick run."""
_UNSETTLED = (Reason.UNCONFIRMED, Reason.RECHECK_UNCLEAR, Reason.MAY_BE_FIXED)
"""The verdicts that measuring again can settle."""

Suspects = Sequence[Comparison]
Measurer = Callable[[RunInfo, Suspects], Run]
"""Measures those series as the run did. It raises a CommandError that says why it cannot."""


def here(config: Config, plugins: Sequence[Path], notify: Notify, run: RunInfo, suspects: Suspects) -> Run:
    """Measure with this machine and this build. Given its first three arguments, it is a Measurer."""
    # Most checks have no suspect, and start sooner without these.
    from launchbench.experiments import one_run
    from launchbench.experiments.builds import cache
    from launchbench.experiments.builds.subject import Subject
    from launchbench.measure import session
    from launchbench.measure.machine import cpu, environment
    from launchbench.measure.probe import DriverChoice

    was, settings = run.environment, run.settings
    assert settings
    if run.cell:
        raise MeasureError("the run is of a build that `nightly` made; run that again")
    if was.cpu != cpu.model():
        raise MeasureError("the run is of another machine")
    subject = Subject(config)
    commit = environment.head() if subject.is_culite else subject.find("HEAD")
    if commit and not git.is_same(commit, was.commit):
        raise MeasureError("the run is of another commit than the one checked out")
    cases = sorted({glob.escape(each.case) for each in suspects})
    paths = ",".join(sorted({each.path for each in suspects}))
    notify(Message(f"Measuring {len(suspects)} suspect series again."))
    request = session.Request(
        selection=subject.select(cases, paths, plugins),
        build=cache.current(subject, notify),
        driver=DriverChoice.NULL if was.driver_kind == DriverKind.NULL else DriverChoice.GPU,
        quick=settings.quick,
        processes=PROCESSES,
        machine=was.machine,
        commit=was.commit,
        branch=was.branch,
        label=was.label,
    )
    return one_run.measure(request, notify)


def _suspects(run_id: str, report: Report) -> list[Comparison]:
    unsettled = (each for each in report.comparisons if each.reason_code in _UNSETTLED and each.run == run_id)
    return [each for each in unsettled if each.gated and each.metric == "time" and (each.delta_ns or 0) > 0]


def keep(store: Store, run: RunInfo, again: Run) -> None:
    """Store what was measured again of a run. Raises MeasureError if that is of another build or testbed."""
    changed = causes(run.environment, again.environment)
    if changed or Track.of(run.environment) != Track.of(again.environment):
        raise MeasureError(f"this is no longer the build that was run: {', '.join(map(str, changed))}")
    place = store.rechecks(run.id)
    place.check_writable()
    write_atomically(place.folder / (again.id + run_file.SUFFIX), run_file.encode(again))


def _settle_run(report: Report, run: RunInfo, history: History, config: Config, measurer: Measurer) -> Report:
    warnings = list(report.warnings)

    def measure(suspects: list[Comparison], _number: int) -> Report | None:
        try:
            keep(history.store, run, measurer(run, suspects))
        except (CommandError, OSError) as error:
            warnings.append(f"the suspects were not measured again: {error}")
            return None
        return check.again(report, history, config)

    left = range(len(history.store.rechecks(run.id).files()), MOST_RECHECKS)
    return replace(until_sure(report, partial(_suspects, run.id), measure, left), warnings=warnings)


def settle(report: Report, history: History, config: Config, measurer: Measurer) -> Report:
    """Measure the report's suspects again, and judge its runs anew.

    What is measured is stored beside the run, so every later check of it gives the same verdicts.
    """
    runs = [run for run in map(history.run, report.runs) if run.settings and run.environment.driver_kind]
    runs = [run for run in runs if _suspects(run.id, report)]
    with ExitStack() as stack:
        try:
            if runs:
                history.store.check_writable()
        except InputError as error:
            spare, kept = stack.enter_context(scratch.folder()), history.store.folder / "rechecks"
            if kept.is_dir():
                shutil.copytree(kept, spare / kept.name, copy_function=shutil.copyfile)
                for folder in spare.glob("**/"):
                    folder.chmod(0o700)
            history = replace(history, store=Store(spare))
            report = replace(
                report, warnings=[*report.warnings, f"what is measured again is not kept, as {error}"]
            )
        for run in runs:
            report = _settle_run(report, run, history, config, measurer)
    return report

"""One nightly job, from the lock to the dashboard."""

import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from launchbench.core import run_file, sync
from launchbench.core.runs import Row
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Report
from launchbench.experiments.builds.subject import Subject
from launchbench.gate import history
from launchbench.measure.probe import DriverChoice
from launchbench.nightly import backfill, causes, commits, confirm, culprits
from launchbench.nightly.backfill import PlannedRun
from launchbench.nightly.executor import Executor, Here
from launchbench.nightly.matrix import Cell, cells_of, digest
from launchbench.nightly.slurm import Slurm
from launchbench.nightly.summary import Summary
from launchbench.support import locks
from launchbench.support.errors import CommandError, MeasureError
from launchbench.support.progress import Message, Notify

WORK = ".nightly"
"""The folder in the store for locks and Slurm's logs. No branch gets it."""
_PAIRS = 30


@dataclass(frozen=True)
class Options:
    on_slurm: bool = False
    revision: str = "HEAD"
    since: str | None = None
    every: int = 1
    again: bool = False
    bisect: bool = False
    site: Path | None = None
    branch: sync.Branch | None = None


def _alone(store: Store, name: str, notify: Notify) -> AbstractContextManager[None]:
    waiting = Message("Another nightly job is at work on this store. Waiting for it.")

    def unlockable(error: OSError) -> None:
        notify(Message(f"The store's file system has no locks ({error.strerror}), so two jobs may overlap."))

    return locks.held(store.folder / WORK / f"{name}.lock", lambda: notify(waiting), unlockable)


@contextmanager
def _noting(step: str, problems: list[str]) -> Iterator[None]:
    """A step around the measuring must not hide its verdict."""
    try:
        yield
    except (MeasureError, OSError) as error:
        problems.append(f"{step}: {error}")


def _draw(store: Store, config: Config, site: Path, notify: Notify) -> str:
    from launchbench.report.site import build, facts  # matplotlib takes most of a second to import.

    notify(Message("Writing the dashboard."))
    try:
        with _alone(store, "dashboard", notify):
            return build.build(facts.gather(store, config), site, [], _PAIRS).index
    except (CommandError, OSError) as error:
        raise MeasureError(str(error)) from error
    except Exception as error:  # A crash would lose the summary, and exit with the code of a regression.
        notify(Message(traceback.format_exc()))
        raise MeasureError(f"{type(error).__name__}: {error}") from error


def _notes(cell: Cell, report: Report, past: history.History) -> Iterator[str]:
    """Yield what a verdict does not tell: a busy machine, and rows that fail and have no history to miss."""
    run = past.run(report.run)
    if cell.metric == "time":
        yield from run.environment.noise
    known = {(each.case, each.path) for each in report.missing}
    errors: dict[str, list[Row]] = defaultdict(list)
    for row in run_file.read(run.file, samples=False).results:
        if row.status == "error" and (row.case, row.path) not in known:
            errors[row.path].append(row)
    for path, (first, *more) in errors.items():
        cases = f"{first.case} and {len(more):,} more" if more else first.case
        yield f"{cell}: {path} fails in {cases}, so it is not judged there: {first.reason}"


def _seen_here(plan: list[PlannedRun], past: history.History) -> list[PlannedRun]:
    stored = {run.id for track in past.tracks for run in track.runs}
    lost = f"its run is not in {past.store.folder}, which every node must share"
    return [each.failed(lost) if each.run and each.run not in stored else each for each in plan]


def run(config: Config, store: Store, options: Options, notify: Notify) -> Summary:
    """Raises InputError, before any work, for what no cell could survive."""
    subject = Subject(config)
    chosen = commits.choose(subject, options.revision, options.since, options.every)
    warnings, problems = commits.doubts(subject, chosen[-1], options.revision), list[str]()
    matrix = cells_of(subject, on_slurm=options.on_slurm, notify=notify)
    store.check_writable()
    executor: Executor = Here(notify)
    if options.on_slurm:
        name = f"launchbench-{digest(str(store.folder.resolve()))}"
        needs_gpu = any(cell.driver == DriverChoice.GPU for cell in matrix)
        executor = Slurm(store.folder / WORK / "slurm", name, config.nightly, needs_gpu, notify)

    def load() -> history.History:
        store.check_writable()  # Writing also makes an NFS client list the folder anew.
        return history.load(store, config, lambda files: notify(Message(f"Indexing {files:,} runs.")))

    # Other testbeds that share the store need not wait.
    place = "slurm" if options.on_slurm else digest(matrix[0].hardware, matrix[0].machine)
    with _alone(store, place, notify):
        if isinstance(executor, Slurm):
            executor.await_strays()
        if options.branch:
            with _noting("the results were not fetched", problems):
                problems += options.branch.pull(store).refused
        try:
            plan = backfill.survey(matrix, chosen, load(), again=options.again)
            plan = backfill.fill(plan, store, executor)
            past = load()
            plan = _seen_here(plan, past)
            heads = [(each.cell, each.run) for each in plan if each.is_head and each.run]
            judged, failures = confirm.settle(heads, past, executor)
            warnings += [each.reason for each in failures if each.lasting]
            problems += [each.reason for each in failures if not each.lasting]
            ranges = culprits.by_range(judged, past)
            found = culprits.find(ranges, past, executor if options.bisect else None, warnings)
            explained = causes.find(ranges, store, executor, warnings)
            warnings += [note for cell, report in judged for note in _notes(cell, report, past)]
        finally:
            if options.branch:
                with _noting("the results were not pushed", problems):
                    problems += options.branch.push(store).refused
    site = None
    if options.site:
        with _noting("the dashboard was not written", problems):
            site = _draw(store, config, options.site, notify)
    reports = [report for _, report in judged]
    return Summary(plan, reports, found, explained, site, problems, list(dict.fromkeys(warnings)))

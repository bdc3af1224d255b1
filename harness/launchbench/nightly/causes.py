"""What a night's confirmed regressions now do differently."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from launchbench.core import records
from launchbench.core.causes import CAUSES, Causes
from launchbench.core.store import Store
from launchbench.experiments import why
from launchbench.nightly.culprits import Regression
from launchbench.nightly.executor import CellTask, Executor, Failure
from launchbench.nightly.matrix import digest
from launchbench.support.files import write_atomically
from launchbench.support.progress import Notify


def _file(worst: Regression, store: Store) -> Path:
    return store.folder / CAUSES / f"{digest(worst.good, worst.bad, worst.series.name)}.json"


def _find(regressions: Sequence[Regression], notify: Notify) -> Causes:
    cell, good, bad = regressions[0].cell, regressions[0].good, regressions[0].bad
    series = [each.series for each in regressions if each.cell == cell]
    builds = [cell.build(commit, notify) for commit in (good, bad)]
    return Causes(good, bad, why.of_worst(builds, cell.request(series), series, notify))


def find(
    ranges: Sequence[list[Regression]], store: Store, executor: Executor, warnings: list[str]
) -> list[Causes]:
    """Each is stored, so a regression that stands is looked into once."""
    found, wanted = [], []
    for regressions in (each for each in ranges if not each[0].cell.subject.programs):
        try:
            found.append(records.decode(Causes, _file(regressions[0], store).read_bytes()))
        except (OSError, ValueError):
            wanted.append(regressions)
    tasks = [CellTask(f"Explaining {each[0]}", each[0].cell.target, partial(_find, each)) for each in wanted]
    for number, result in executor.run(tasks) if tasks else ():
        if isinstance(result, Failure):
            warnings.append(f"could not explain {wanted[number][0]}: {result.reason}")
            continue
        found.append(result)
        with suppress(OSError):
            (file := _file(wanted[number][0], store)).parent.mkdir(exist_ok=True)
            write_atomically(file, records.encode(result))
    return found

"""`run --metric instructions`: callgrind's counts on the null driver, which a busy machine does not move."""

import shutil
from pathlib import Path

from launchbench.measure.selection import Selection
from launchbench.measure.worker_pool import Task, WorkerPool
from launchbench.support.errors import MeasureError
from launchbench.support.progress import Notify, Progress
from launchbench_worker.catalogue import Case
from launchbench_worker.instructions import DUMP, MARK, PIPES
from launchbench_worker.protocol import Failed, Profile, ReasonCode

PROCESSES = 2
SLOWDOWN = 5
"""By how much the time-out is stretched."""


def valgrind() -> str:
    if (found := shutil.which("valgrind")) is None:
        raise MeasureError(
            "counting instructions needs valgrind, which is not on the PATH: install its package"
        )
    return found


def launcher(scratch: Path) -> list[str]:
    out = str(scratch).replace("%", "%%")
    return [
        valgrind(),
        "-q",
        "--tool=callgrind",
        "--instr-atstart=no",
        "--compress-strings=no",
        f"--vgdb-prefix={scratch}/{PIPES}",
        f"--dump-before={MARK}",
        f"--callgrind-out-file={out}/{DUMP}",
    ]


def why_not(selection: Selection, case: Case, path: str) -> str | None:
    if case.like or case.timing in ("process", "signal"):
        return "this case is about time alone"
    if case.method == "nvrtc_compile_program":
        return "NVRTC's own instructions do not repeat closely enough to show a binding's"
    if (kind := selection.suite.bindings.get(path)) and kind.own_kernels:
        return "compiling its kernels under callgrind takes too long"
    return None


def measure(pool: WorkerPool, selection: Selection, processes: int | None, notify: Notify) -> int:
    """Return the number of processes that each path got."""
    for plan in (selection.plan(), selection.plan(startup=True)):
        for path, names in plan.items():
            for name in names:
                if reason := why_not(selection, selection.suite.cases[name], path):
                    pool.found.failures[name, path] = Failed(ReasonCode.UNSUPPORTED, reason)
    rounds = processes or PROCESSES
    tasks = [Task(*each) for _ in range(rounds) for each in selection.plan().items()]
    turns = iter(range(len(tasks)))

    def order(task: Task) -> Profile:
        notify(Progress(f"counting on {task.path}", "", next(turns, len(tasks)) / len(tasks)))
        return Profile(list(task.cases))

    pool.work(tasks, order)
    return rounds

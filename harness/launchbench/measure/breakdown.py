"""What one operation of each row consists of: driver calls, Python functions and native ones."""

from collections import defaultdict
from dataclasses import dataclass, replace

from launchbench.core.runs import DriverKind
from launchbench.measure import instructions, native_functions, session
from launchbench.measure.probe import DriverChoice
from launchbench.measure.worker_pool import Key, Measurements, Task
from launchbench.support.errors import InputError, MeasureError
from launchbench.support.progress import Message, Notify, ignore
from launchbench_worker.protocol import BreakDown, BrokenDown, Failed, ReasonCode

# Deep enough for any call that a binding makes. callgrind would cut the outermost frames off a deeper one.
_WITH_STACKS = ("--separate-callers=200", "--separate-recs=1")


def by_library(native: BrokenDown) -> dict[str, float]:
    """Return the instructions spent in each, the largest first."""
    spent: dict[str, float] = defaultdict(float)
    for function in native.functions:
        spent[function.place] += function.own
    return dict(sorted(spent.items(), key=lambda each: -each[1]))


@dataclass(frozen=True)
class Breakdown:
    driver_kind: DriverKind | None
    on_driver: Measurements
    """On the chosen driver: the calls, and the Python functions."""
    native: dict[Key, BrokenDown | Failed]
    """On the null driver."""


def _native(request: session.Request, tasks: list[Task]) -> dict[Key, BrokenDown | Failed]:
    selection, found = request.selection, dict[Key, BrokenDown | Failed]()
    keys = [(case, task.path) for task in tasks for case in task.cases]
    for case, path in keys:
        if reason := instructions.why_not(selection, selection.suite.cases[case], path):
            found[case, path] = Failed(ReasonCode.UNSUPPORTED, reason)
    if len(found) == len(keys):
        return found
    counting = replace(request, metric=session.Metric.INSTRUCTIONS, driver=DriverChoice.NULL)
    try:
        instructions.valgrind()
        with session.assemble(counting, ignore) as (_, pool):
            pool.launcher = [*pool.launcher, *_WITH_STACKS]
            pool.found.failures |= {key: each for key, each in found.items() if isinstance(each, Failed)}
            pool.found.calls |= {key: {} for key in keys}  # They are known, and slow to count here.
            pool.work(tasks, lambda task: BreakDown(list(task.cases), native=True))
            functions = {key: native_functions.read(each) for key, each in pool.found.dumps.items()}
    except MeasureError as error:
        return dict.fromkeys(keys, Failed(ReasonCode.UNSUPPORTED, str(error)))
    return {**pool.found.failures, **functions}


def of(request: session.Request, notify: Notify, *, functions: bool = True) -> Breakdown:
    """Without `functions`, only the driver calls are counted."""
    if request.build.programs:
        raise InputError("the subject is Google Benchmark programs, whose calls cannot be looked into")
    if all(case.is_startup for case in request.selection.cases):
        raise InputError(
            "a startup case happens once in a process, so it has no single operation to look into"
        )
    tasks = [Task(*each) for each in request.selection.plan().items()]
    with session.assemble(request, notify) as (found, pool):
        pool.work(tasks, (lambda task: BreakDown(list(task.cases), native=False)) if functions else None)
    sound = [Task(task.path, cases) for task in tasks if (cases := pool.pending(task))]
    if not functions or not sound:
        return Breakdown(found.driver_kind, pool.found, {})
    notify(Message(f"Counting instructions, function by function ({request.build.name})."))
    return Breakdown(found.driver_kind, pool.found, _native(request, sound))

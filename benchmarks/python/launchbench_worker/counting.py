"""Counting the driver calls of an operation: by the null driver itself, or through CUPTI on a GPU."""

import ctypes
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count, takewhile

from launchbench_worker import sampler, timers
from launchbench_worker.active_path import ActivePath
from launchbench_worker.baseline import Baseline, BaselineError, Unsupported
from launchbench_worker.binding import Operation
from launchbench_worker.catalogue import OWN_LAUNCH, Case
from launchbench_worker.differences import of_note
from launchbench_worker.protocol import DRIVER, Count, Counted, Failed

Tally = Callable[[], Counter[str]]
"""Gives the calls since it was last called."""

_OPERATIONS = 22
"""Of a case that is cheap enough. numba releases its objects in groups of 11."""
# From cupti_callbacks.h.
_DRIVER_API_DOMAIN = 1
_API_ENTER = 0


class _CallbackData(ctypes.Structure):
    """The start of CUpti_CallbackData."""

    _fields_ = (("site", ctypes.c_int), ("function", ctypes.c_char_p))


_Callback = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint32, ctypes.POINTER(_CallbackData)
)
_subscribed: list[object] = []


def _null_tally() -> Tally:
    driver = ctypes.CDLL("libcuda.so.1")
    driver.nullDriverFunction.restype = ctypes.c_char_p
    names = list(takewhile(bool, (driver.nullDriverFunction(ctypes.c_long(index)) for index in count())))

    def tally() -> Counter[str]:
        calls = Counter({name.decode(): driver.nullDriverCalls(name) for name in names})
        driver.nullDriverResetCalls()
        return calls

    return tally


def _cupti_tally(baseline: Baseline) -> Tally:
    try:
        cupti = ctypes.CDLL(baseline.describe("cupti")["cupti_library"])
    except BaselineError:
        raise Unsupported("CUPTI was not found: it comes with the toolkit, or as nvidia-cuda-cupti") from None
    entered: list[bytes] = []
    thread = threading.get_ident()

    def on_call(_user: int, _domain: int, _id: int, data: "ctypes._Pointer[_CallbackData]") -> None:
        # A library's own threads may still be clearing up after an earlier case.
        if data.contents.site == _API_ENTER and threading.get_ident() == thread:
            entered.append(data.contents.function)

    subscriber = ctypes.c_void_p()
    _subscribed.append(_Callback(on_call))
    if status := cupti.cuptiSubscribe(
        ctypes.byref(subscriber), _subscribed[-1], None
    ) or cupti.cuptiEnableDomain(1, subscriber, _DRIVER_API_DOMAIN):
        raise Unsupported(f"CUPTI refused to report driver calls, with status {status}")

    def tally() -> Counter[str]:
        calls = Counter(re.sub(r"(_v\d+)?(_ptsz|_ptds)?$", "", name.decode()) for name in entered)
        entered.clear()
        return calls

    return tally


def as_operation(active: ActivePath, case: Case, cleanup: ExitStack) -> Operation:
    """Return the path's operation, whatever its language, set up beside `driver`."""
    baseline, name = active.baseline, case.baseline or case.name
    if DRIVER in case.native_paths and name != OWN_LAUNCH:
        baseline.prepare(name, DRIVER, cleanup)
    if active.binding is not None:
        return active.operations(case)[0]
    prepared = baseline.prepare(name, active.path, cleanup)
    return Operation(lambda batch: baseline.run(prepared, len(batch)))


def _count(active: ActivePath, case: Case, tally: Tally) -> Counted:
    """N operations against 2N, so that what a loop does only once drops out."""
    few = _OPERATIONS if case.batch >= _OPERATIONS else min(case.batch, 2)
    # Or the collector could release an earlier case's objects, whose calls would count for this one.
    with ExitStack() as cleanup, sampler.no_collection():
        operation = as_operation(active, case, cleanup)
        tallies = []
        for times in (min(few, 2), few, 2 * few):
            tally()
            operation.loop(timers.make_batch(operation, times))
            tallies.append(tally())
            active.baseline.drain()
        differences = of_note(operation.note)
        del operation
    return Counted(
        case.name,
        {name: round(n / few, 2) for name, n in sorted((tallies[2] - tallies[1]).items())},
        differences,
    )


def count_all(active: ActivePath, command: Count) -> Iterator[Counted | Failed]:
    tally = None
    for name in command.cases:
        try:
            tally = tally or (_null_tally() if active.baseline.is_null else _cupti_tally(active.baseline))
            case = active.suite.cases[name]
            yield active.around(case, partial(_count, active, case, tally))
        except Unsupported as reason:
            yield Failed(reason.code, str(reason))

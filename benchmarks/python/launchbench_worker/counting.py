"""Counting the driver calls of an operation: by the null driver itself, or through CUPTI on a GPU."""

import ctypes
import re
import struct
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import count, takewhile
from typing import NamedTuple

from launchbench_worker import sampler, timers
from launchbench_worker.active_path import ActivePath
from launchbench_worker.baseline import Baseline, BaselineError, Unsupported
from launchbench_worker.binding import Operation
from launchbench_worker.catalogue import OWN_LAUNCH, Case
from launchbench_worker.differences import of_note
from launchbench_worker.protocol import DRIVER, Count, Counted, Failed


class Launch(ctypes.Structure):
    """NullDriverLaunch, of the null driver's control.h."""

    _fields_ = (
        ("function", ctypes.c_size_t),
        ("stream", ctypes.c_size_t),
        ("packed", ctypes.c_int),
        ("has_attributes", ctypes.c_int),
    )


class Seen(NamedTuple):
    calls: Counter[str]
    launches: list[Launch]
    all_threads: Counter[str]
    """On a GPU, `calls` and `launches` are only those of the thread that counts."""


Tally = Callable[[], Seen]
"""Gives what the driver was asked since it was last called."""

_OPERATIONS = 22
"""Of a case that is cheap enough. numba releases its objects in groups of 11."""
# From cupti_callbacks.h.
_DRIVER_API_DOMAIN = 1
_API_ENTER = 0


class _CallbackData(ctypes.Structure):
    """The start of CUpti_CallbackData."""

    _fields_ = (("site", ctypes.c_int), ("function", ctypes.c_char_p), ("parameters", ctypes.c_void_p))


def _launch_of(name: bytes, parameters: int) -> Launch:
    """By the structs of CUPTI's generated_cuda_meta.h, and by CUlaunchConfig."""
    if name.startswith(b"cuLaunchKernelEx"):
        config, function, _, extra = struct.unpack("4N", ctypes.string_at(parameters, 32))
        *_, stream, _, attributes = struct.unpack("7INNI", ctypes.string_at(config, 52))
    else:
        (function, *_, stream, _, extra), attributes = (
            struct.unpack("N7I3N", ctypes.string_at(parameters, 64)),
            0,
        )
    return Launch(function, stream, bool(extra), bool(attributes))


_Callback = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint32, ctypes.POINTER(_CallbackData)
)
_subscribed: list[object] = []


def _null_tally() -> Tally:
    driver = ctypes.CDLL("libcuda.so.1")
    driver.nullDriverFunction.restype = ctypes.c_char_p
    names = list(takewhile(bool, (driver.nullDriverFunction(ctypes.c_long(index)) for index in count())))

    def tally() -> Seen:
        calls = Counter({name.decode(): driver.nullDriverCalls(name) for name in names})
        seen = Seen(calls, [], calls)
        while driver.nullDriverLaunch(ctypes.c_long(len(seen.launches)), ctypes.byref(launch := Launch())):
            seen.launches.append(launch)
        driver.nullDriverResetCalls()
        return seen

    return tally


def _cupti_tally(baseline: Baseline) -> Tally:
    try:
        cupti = ctypes.CDLL(baseline.describe("cupti")["cupti_library"])
    except BaselineError:
        raise Unsupported("CUPTI was not found: it comes with the toolkit, or as nvidia-cuda-cupti") from None
    entered: list[bytes] = []
    elsewhere: list[bytes] = []
    launches: list[Launch] = []
    thread = threading.get_ident()

    def on_call(_user: int, _domain: int, _id: int, data: "ctypes._Pointer[_CallbackData]") -> None:
        if data.contents.site != _API_ENTER:
            return
        # A library's own threads may still be clearing up after an earlier case.
        is_own = threading.get_ident() == thread
        (entered if is_own else elsewhere).append(name := data.contents.function)
        if is_own and name.startswith(b"cuLaunchKernel"):
            launches.append(_launch_of(name, data.contents.parameters))

    subscriber = ctypes.c_void_p()
    _subscribed.append(_Callback(on_call))
    if status := cupti.cuptiSubscribe(
        ctypes.byref(subscriber), _subscribed[-1], None
    ) or cupti.cuptiEnableDomain(1, subscriber, _DRIVER_API_DOMAIN):
        raise Unsupported(f"CUPTI refused to report driver calls, with status {status}")

    def tally() -> Seen:
        own, others = (
            Counter(re.sub(r"(_v\d+)?(_ptsz|_ptds)?$", "", name.decode()) for name in names)
            for names in (entered, elsewhere)
        )
        seen = Seen(own, launches.copy(), own + others)
        for each in (entered, elsewhere, launches):
            each.clear()
        return seen

    return tally


def start_tally(baseline: Baseline, *, null_driver: bool) -> Tally:
    """Raises Unsupported without CUPTI. From then on, the driver is slower."""
    return _null_tally() if null_driver else _cupti_tally(baseline)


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
            tallies.append(tally().calls)
            active.baseline.drain()
        differences = of_note(operation.note)
        del operation
    return Counted(
        case.name,
        {name: round(n / few, 2) for name, n in sorted((tallies[2] - tallies[1]).items())},
        differences,
    )


def _count_on_threads(active: ActivePath, case: Case, tally: Tally) -> Counted:
    """A path that replays may launch in another way beside other threads. Gives its usual launch's calls."""
    baseline = active.baseline
    with ExitStack() as cleanup:
        if active.binding is None:
            baseline.prepare(case.name, DRIVER, cleanup)
            timer = baseline.timer(baseline.prepare(case.name, active.path, cleanup), case.batch)
        else:
            timer = timers.threads_timer(active.operations(case), case.batch, baseline)
        tally()
        timer()
        calls = tally().all_threads
    launches = calls["cuLaunchKernel"] + calls["cuGraphLaunch"]
    usual = {name: round(number / launches) for name, number in sorted(calls.items())}
    return Counted(case.name, {name: number for name, number in usual.items() if number}, [])


def count_all(active: ActivePath, command: Count) -> Iterator[Counted | Failed]:
    tally = cache(partial(start_tally, active.baseline, null_driver=active.baseline.is_null))

    def count_case(case: Case) -> Counted:
        on_threads = case.threads > 1 and active.suite.paths[active.path].replays
        return (_count_on_threads if on_threads else _count)(active, case, tally())

    return active.for_each(command.cases, count_case)

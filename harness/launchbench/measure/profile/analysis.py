"""From a trace to the verdict. Profile's field names are the keys of --json, and times are nanoseconds."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

from launchbench.measure.profile.trace import Slice, Trace

Verdict = Literal["launch-bound", "gpu-bound", "wait-bound", "host-bound", "unknown"]

NEARLY_ALWAYS = 0.85
"""Above this busy share, no change on the host could make the program a fifth faster."""
_MOST_KERNELS = 20


@dataclass(frozen=True)
class TracerCost:
    """What tracing adds to the host's time."""

    launch: float = 0
    other_call: float = 0


@dataclass(frozen=True)
class Kernel:
    name: str
    launches: int
    """With those that a graph made."""
    length: float | None
    launch_cost: float | None
    """Both are means. The cost is that of the driver's call."""


@dataclass(frozen=True)
class Profile:
    verdict: Verdict
    launches: int
    """Calls that launch a kernel or a graph, in all processes."""
    gpu_busy: float | None = None
    gpu_busy_traced: float | None = None
    """As it was under the tracer, whose cost is taken out of every other figure."""
    start_up: float | None = None
    """From the first CUDA call, and with the loading of any later kernel."""
    length: float | None = None
    """From then until the GPU's last work. The shares and times that follow are of this."""
    host: dict[str, float] = field(default_factory=dict)
    """The host's time in `launches`, in `waits` and `elsewhere`."""
    idle: dict[str, float] = field(default_factory=dict)
    """The same, while the GPU had nothing to do."""
    graph_saving: float | None = None
    kernels: list[Kernel] = field(default_factory=list)
    tracer_cost: TracerCost | None = None
    calls: dict[str, int] = field(default_factory=dict)
    """By driver function, on the null driver."""
    notes: list[str] = field(default_factory=list)


def steady(trace: Trace) -> range:
    """Return the slices after start-up, which ends with the last kernel that is loaded or compiled.

    A load is not part of the start if over a quarter of the work comes before it, the host's or the GPU's.
    """
    work = list(accumulate(each.gpu_busy + each.in_launches + each.between_launches for each in trace.slices))
    loads = [at for at, each in enumerate(trace.slices) if each.loads and work[at] <= work[-1] / 4]
    first, end = loads[-1] + 1 if loads else 0, min(trace.length // trace.width + 1, len(trace.slices))
    # What the host does until there is work again still belongs to the start.
    working = (at for at in range(first, end) if trace.slices[at].launches or trace.slices[at].gpu_busy)
    return range(next(working, 0), end)


def host_times(each: Slice, cost: TracerCost, length: float) -> tuple[dict[str, float], dict[str, float]]:
    """Return where the host was in a slice without the tracer, and how much of that the GPU idled through."""
    host: dict[str, float] = {
        "launches": each.in_launches + each.between_launches,
        "waits": each.in_waits + each.around_waits,
    }
    host["elsewhere"] = max(length - each.loading - sum(host.values()), 0)
    # A call waits because the GPU works. The rest of the GPU's work overlaps the host's evenly.
    waited = min(each.in_waits, each.gpu_busy)
    idle_share = max(1 - (each.gpu_busy - waited) / max(length - waited, 1), 0)
    idle = {name: (time - (waited if name == "waits" else 0)) * idle_share for name, time in host.items()}
    # The tracer's cost lies in and around the calls. It lengthens the program only as far as the GPU idles.
    traced, calling = (
        each.launches * cost.launch + each.other_calls * cost.other_call,
        host["launches"] + each.around_waits,
    )
    for name, part in (("launches", host["launches"]), ("waits", each.around_waits)):
        saved = min(traced * part / max(calling, 1), idle[name], part)
        host[name], idle[name] = host[name] - saved, idle[name] - saved
    return host, idle


def _kernels(trace: Trace, cost: TracerCost) -> list[Kernel]:
    kernels = [
        Kernel(
            name,
            max(each.launches, each.runs),
            each.running / each.runs if each.runs else None,
            max(each.launching / (each.launches - 1) - cost.launch, 0) if each.launches > 1 else None,
        )
        for name, each in trace.kernels.items()
    ]
    return sorted(kernels, key=lambda each: -each.launches)[:_MOST_KERNELS]


def _obstacle(trace: Trace) -> str | None:
    if trace.error:
        return f"The program could not be traced: {trace.error}."
    if not trace.launches:
        return (
            "The program launched no kernel."
            if trace.is_whole
            else "The program ended abruptly, before anything was recorded."
        )
    if trace.dropped:
        return f"CUPTI lost {trace.dropped:,} records, so the GPU's busy share is not known."
    if not any(each.gpu_busy for each in trace.slices):
        return (
            "No record of the GPU's work arrived. The program may have ended abruptly, or use CUPTI itself."
        )
    return None


def _up_to_last_record(trace: Trace, chosen: range) -> range:
    """After an abrupt end, the last launches have no records, and must not pass for an idle GPU."""
    last = max(at for at, each in enumerate(trace.slices) if each.gpu_busy)
    return (
        chosen
        if trace.is_whole
        else range(chosen.start if chosen.start < last else 0, min(chosen.stop, last + 1))
    )


def of(trace: Trace, cost: TracerCost, launches: int, notes: list[str]) -> Profile:
    if obstacle := _obstacle(trace):
        return Profile("unknown", launches, notes=[obstacle, *notes])
    chosen = _up_to_last_record(trace, steady(trace))
    if not trace.is_whole:
        notes = [*notes, "The program did not exit in good order, so its last seconds are left out."]
    host, idle = Counter[str](), Counter[str]()
    busy = traced = 0
    for at in chosen:
        length = max(min(trace.width, trace.length - at * trace.width), 0)
        own, idling = host_times(trace.slices[at], cost, length)
        host.update(own)
        idle.update(idling)
        busy, traced = busy + min(trace.slices[at].gpu_busy, length), traced + length
    whole = max(busy + idle.total(), 1)
    where: dict[str, Verdict] = {"launches": "launch-bound", "waits": "wait-bound", "elsewhere": "host-bound"}
    return Profile(
        "gpu-bound" if busy / whole >= NEARLY_ALWAYS else where[idle.most_common(1)[0][0]],
        launches,
        busy / whole,
        busy / max(traced, 1),
        trace.before_first_launch
        + chosen.start * trace.width
        + sum(trace.slices[at].loading for at in chosen),
        whole,
        dict(host),
        dict(idle),
        idle["launches"],
        _kernels(trace, cost),
        cost,
        notes=notes,
    )

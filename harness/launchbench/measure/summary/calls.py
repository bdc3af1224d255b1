"""Saying how a path's driver calls differ from the baseline's."""

from collections.abc import Mapping

from launchbench.measure.selection import worker_of
from launchbench.measure.worker_pool import Measurements
from launchbench_worker.catalogue import OWN_LAUNCH, Case
from launchbench_worker.differences import (
    NO_CALL,
    NOT_REPLAYED,
    OWN_KERNEL,
    REPLAYED,
    Difference,
    Kind,
    kind_of_replacement,
    of_note,
)
from launchbench_worker.plugins import Suite
from launchbench_worker.protocol import DRIVER

Calls = Mapping[str, float]

_LAUNCH = "cuLaunchKernel"
_REPLAY_CALLS = ("cuGraphExecKernelNodeSetParams", "cuGraphLaunch")


def listed(calls: Calls) -> str:
    return ", ".join(name if count == 1 else f"{count:,g} {name}" for name, count in calls.items())


def difference(own: Calls, baseline: Calls) -> Difference | None:
    more = {name: n - baseline.get(name, 0) for name, n in own.items() if n > baseline.get(name, 0)}
    fewer = {name: n - own.get(name, 0) for name, n in baseline.items() if n > own.get(name, 0)}
    if baseline and not own:
        return NO_CALL
    if more and fewer:
        return Difference(
            kind_of_replacement(more, fewer), f"calls {listed(more)} in place of {listed(fewer)}"
        )
    if more:
        return Difference(Kind.ADDED_CALLS, f"adds {listed(more)}")
    return Difference(Kind.FEWER_CALLS, f"leaves out {listed(fewer)}") if fewer else None


def counted(found: Measurements, case: Case, path: str) -> dict[str, float] | None:
    if (path, case.baseline) == (DRIVER, OWN_LAUNCH):
        return {_LAUNCH: 1}
    calls = found.calls.get((case.name, worker_of(path)))
    return calls if isinstance(calls, dict) else None


def _is_replayed(case: Case, calls: Calls | None) -> bool:
    """For a path that replays. Where its calls were not counted, the case tells what to expect."""
    if calls is None:
        return not (case.launch and case.launch.attribute) and not (case.call and case.call.grids > 1)
    return "cuGraphLaunch" in calls


def differences(suite: Suite, found: Measurements, case: Case, path: str) -> list[Difference]:
    """Join what the path declares, which counting cannot show, and what was counted."""
    parts = list(found.declared.get((case.name, path), ()))
    kind = suite.bindings.get(path)
    if case.launch and case.launch.count and not case.nodes:
        parts += of_note(suite.paths[path].launch_note)
    if (
        (case.launch or case.call)
        and kind
        and kind.own_kernels
        and Kind.OWN_KERNEL not in {each.kind for each in parts}
    ):
        parts.append(OWN_KERNEL)
    own, baseline = counted(found, case, path), counted(found, case, DRIVER)
    if suite.paths[path].replays:
        parts.insert(0, REPLAYED if _is_replayed(case, own) else NOT_REPLAYED)
        if parts[0] == REPLAYED:
            # That says how the launch differs, which leaves the other calls.
            own = own and {name: count for name, count in own.items() if name not in _REPLAY_CALLS}
            baseline = baseline and {name: count for name, count in baseline.items() if name != _LAUNCH}
    if own is not None and baseline is not None and (unlike := difference(own, baseline)):
        parts.append(unlike)
    return parts


def uncounted(found: Measurements) -> list[str]:
    """Warn where a row may differ from the baseline unmarked."""
    reasons = [calls.reason for calls in found.calls.values() if not isinstance(calls, dict)]
    if not reasons:
        return []
    return [
        f"the driver calls of {len(reasons)} rows were not counted, so they may differ unmarked: {reasons[0]}"
    ]

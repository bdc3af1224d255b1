"""What a plug-in imports."""

from launchbench_worker import inputs
from launchbench_worker.arguments import KernelParams, LaunchArguments
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Batch, Binding, Loop, Operation, Start
from launchbench_worker.catalogue import OWN_LAUNCH, Case
from launchbench_worker.differences import Difference, Kind
from launchbench_worker.everyday import CallArguments, CallArrays
from launchbench_worker.loops import Cleanup, timed
from launchbench_worker.timers import fastest

__all__ = [
    "OWN_LAUNCH",
    "Baseline",
    "Batch",
    "Binding",
    "CallArguments",
    "CallArrays",
    "Case",
    "Cleanup",
    "Difference",
    "KernelParams",
    "Kind",
    "LaunchArguments",
    "Loop",
    "Operation",
    "Start",
    "Unsupported",
    "fastest",
    "inputs",
    "timed",
]

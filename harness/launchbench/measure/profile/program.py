"""Running the user's program under the tracer, or on the null driver under its count of calls."""

import secrets
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from launchbench import _stats
from launchbench.core.cases import NATIVE_DIR
from launchbench.core.runs import Environment
from launchbench.measure import worker
from launchbench.measure.machine import environment
from launchbench.measure.profile import analysis, trace
from launchbench.measure.profile.analysis import Profile, TracerCost
from launchbench.measure.statements import Bench
from launchbench.support import processes, strings
from launchbench.support.errors import InputError, MeasureError
from launchbench.support.progress import Message, Notify
from launchbench_worker.protocol import Timed, TimeStatements

_TRACER = NATIVE_DIR / "liblaunchbench_tracer.so"
_LAUNCHES = ("cuLaunchKernel", "cuLaunchCooperativeKernel", "cuGraphLaunch")
_SAMPLE_CALLS: list[list[str] | None] = [["cuLaunchKernel listed own 0:8 8:8 16:4"], ["cuCtxGetCurrent"]]
_SAMPLE_SECONDS = 0.2
_SAMPLE_PROCESSES = 3


@dataclass(frozen=True)
class Outcome:
    profile: Profile
    trace: trace.Trace | None
    environment: Environment
    exit_code: int


def check(command: Sequence[str]) -> None:
    if not shutil.which(command[0]):
        hint = " For a script, name its interpreter first" if Path(command[0]).is_file() else ""
        raise InputError(f"{command[0]} is not a program that can be run.{hint}".removesuffix("."))


def tracer_variables(cupti: str, folder: Path) -> dict[str, str]:
    return {
        "CUDA_INJECTION64_PATH": str(_TRACER),
        "LAUNCHBENCH_CUPTI": cupti,
        "LAUNCHBENCH_TRACE_DIR": str(folder),
    }


def _cost_of_tracer(on: Bench, cupti: str, core: int) -> TracerCost:
    """Time the driver's own calls in processes with the tracer and without, in turns."""
    job, added = on.job("", ["pass"] * len(_SAMPLE_CALLS)), []
    tracing = tracer_variables(cupti, Path(tempfile.mkdtemp(dir=on.work)))
    for _ in range(_SAMPLE_PROCESSES):
        command = TimeStatements(_SAMPLE_CALLS, _SAMPLE_SECONDS, core, secrets.randbits(32))
        plain, traced = (on.ask(job, command, Timed, variables) for variables in (None, tracing))
        added.append(
            [(one.baseline or 0) - (other.baseline or 0) for one, other in zip(traced, plain, strict=True)]
        )
    return TracerCost(*(max(_stats.median(each), 0) for each in zip(*added, strict=True)))


def _counted(folder: Path) -> Profile:
    calls = Counter[str]()
    for file in folder.glob("*.calls"):
        calls.update({name: int(count) for name, count in map(str.split, file.read_text().splitlines())})
    launches = sum(count for name, count in calls.items() if name.startswith(_LAUNCHES))
    note = "The null driver runs no kernels, so it can only count the calls."
    return Profile("unknown", launches, calls=dict(calls.most_common()), notes=[note])


def of_traces(folder: Path, cost: TracerCost) -> tuple[Profile, trace.Trace]:
    traces = list(map(trace.read, folder.glob("*.trace")))
    busiest = max(
        traces, key=lambda each: (each.launches, bool(each.error)), default=trace.Trace(is_whole=True)
    )
    notes = []
    if (launching := sum(bool(each.launches) for each in traces)) > 1:
        notes.append(
            f"Of {strings.count(launching, 'process', 'processes')}, this is the one that launched most."
        )
    return analysis.of(busiest, cost, sum(each.launches for each in traces), notes), busiest


def run(on: Bench, command: Sequence[str], notify: Notify, *, output_to_errors: bool) -> Outcome:
    survey = environment.survey(on.found, None, None, build=on.build)
    folder = Path(tempfile.mkdtemp(dir=on.work))
    if on.found.null_driver:
        # The program's own hashing stays as it was.
        variables = {k: v for k, v in worker.variables_for(null_driver=True).items() if k != "PYTHONHASHSEED"}
        variables["NULL_DRIVER_CALLS_DIR"] = str(folder)
        code = processes.run_attached(command, variables, output_to_errors=output_to_errors)
        return Outcome(_counted(folder), None, survey.environment, code)
    if not (cupti := on.found.facts.get("cupti_library")):
        raise MeasureError("profile needs CUPTI, which comes with the toolkit or with the extra cu12 or cu13")
    notify(Message("Measuring what the tracer costs on this machine."))
    cost = _cost_of_tracer(on, cupti, survey.core)
    code = processes.run_attached(command, tracer_variables(cupti, folder), output_to_errors=output_to_errors)
    return Outcome(*of_traces(folder, cost), survey.environment, code)

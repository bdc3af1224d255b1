"""What `profile` found, on one screen."""

import re

from launchbench.core import run_text, units
from launchbench.core.runs import Environment
from launchbench.measure.profile.analysis import Profile
from launchbench.report.terminal.heading import print_heading
from launchbench.report.terminal.printer import Column, Printer
from launchbench.support import strings

MEANINGS = {
    "launch-bound": "The GPU mostly idles while the host issues launches.",
    "gpu-bound": "The GPU is nearly always busy, so faster launches would gain little.",
    "wait-bound": "The GPU mostly idles in and between synchronizing calls.",
    "host-bound": "The GPU mostly idles while the host does other work than CUDA calls.",
}
PLACES = {"launches": "issuing launches", "waits": "in and between waits", "elsewhere": "elsewhere"}
_ADVICE = {
    "launch-bound": "Capture the launches in a CUDA graph, or fuse small kernels.",
    "gpu-bound": "Look into the kernels themselves, for example with Nsight Compute.",
    "wait-bound": "Synchronize less often: keep results on the GPU, and queue more work before each wait.",
    "host-bound": "Profile the host's code, or overlap it with the GPU's work.",
}
_MOST_ROWS = 8
_LONGEST_NAME = 46


def _name(kernel: str) -> str:
    """A template's first arguments tell it from its siblings. Namespaces and parameters do not."""
    name = re.sub(r"^void |(\w+|\(anonymous namespace\))::", "", kernel)
    name = strings.label(name.partition("(")[0] or name)
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}\N{HORIZONTAL ELLIPSIS}"


def _time(value: float | None) -> str:
    return "" if value is None else units.quantity(value)


def _print_times(profile: Profile, length: float, out: Printer) -> None:
    out.line(
        f"The GPU was busy for {profile.gpu_busy:.0%} of {_time(length)}. "
        f"A start-up of {_time(profile.start_up)} is set apart.\n"
    )
    rows = [
        [
            place,
            _time(profile.host[name]),
            f"{profile.host[name] / length:.0%}",
            f"{profile.idle[name] / length:.0%}",
        ]
        for name, place in PLACES.items()
    ]
    numbers = [Column(heading, "number") for heading in ("time", "share", "with the GPU idle")]
    out.table([Column("the host was", "label"), *numbers], rows)
    out.line()
    rows = [
        [_name(each.name), f"{each.launches:,}", _time(each.length), _time(each.launch_cost)]
        for each in profile.kernels[:_MOST_ROWS]
    ]
    numbers = [Column(heading, "number") for heading in ("launches", "runs for", "launch call")]
    out.table([Column("kernel", "label"), *numbers], rows)
    saving = profile.graph_saving or 0
    out.line(f"\nA CUDA graph would save at most {_time(saving)}, or {saving / length:.0%}.")
    out.line(_ADVICE[profile.verdict])
    if cost := profile.tracer_cost:
        out.line(
            f"The tracer's own cost, {_time(cost.launch)} a launch, is taken out of these figures.", "dim"
        )


def print_profile(profile: Profile, where: Environment, out: Printer) -> None:
    out.line()
    print_heading(where.driver_kind, run_text.testbed(where), out)
    meaning = MEANINGS.get(profile.verdict, "")
    out.line(f"\nVerdict: {profile.verdict}. {meaning}".rstrip(), "bold")
    out.line(f"The program made {strings.count(profile.launches, 'launch', 'launches')}.")
    if profile.length:
        _print_times(profile, profile.length, out)
    if rows := [[name, f"{count:,}"] for name, count in profile.calls.items()][:_MOST_ROWS]:
        out.line()
        out.table([Column("driver function", "label"), Column("calls", "number")], rows)
        out.line()
    for note in profile.notes:
        out.line(note, "yellow")

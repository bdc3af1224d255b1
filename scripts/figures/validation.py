"""The tables of how well the gate and the other commands work."""

from collections.abc import Callable
from typing import Any

from figures.stored import Table, output, runs
from launchbench.core import units
from launchbench_worker.catalogue import HEADLINE

_JUDGES = {
    "check": "`check`, on the first night",
    "compare": "`compare` with the night before",
    "compare_alone": "`compare` with no history in the store",
}
_FINDERS = {"launchbench": "launchbench", "asv": "asv", "otava": "Otava"}


def _gate(part: str) -> Any:
    return output(f"gate/{part}.json")["result"]


def _failures() -> Table:
    found = _gate("live")
    unchanged = found["unchanged"]
    return [
        ["the command fails", *_JUDGES.values()],
        [
            "on an unchanged night",
            *(f"{unchanged[each]['failed']} of {unchanged['nights']}" for each in _JUDGES),
        ],
        *(
            [f"at {rise}", *(f"{found[rise][each]} of {found[rise]['trials']}" for each in _JUDGES)]
            for rise in ("+10%", "+20%", "+50%")
        ),
    ]


def _intervals(part: str) -> Table:
    found = _gate(part)
    kinds = {
        "an overhead as measured, as tables give it": found["overheads"]["as_measured"],
        "an overhead corrected for the machine's speed": found["overheads"]["at_reference_speed"],
    }
    if "unchanged" in found:
        kinds |= {f"a change in {text}": found["unchanged"][name] for name, text in _JUDGES.items()}
    return [
        ["the interval of", "holds the truth", "width, median series", "width, widest series"],
        *(
            [
                text,
                f"{each['coverage']:.0%}",
                f"{each['width_over_implied']:.2f}",
                f"{each['widest_over_implied']:.2f}",
            ]
            for text, each in kinds.items()
        ),
    ]


def _scatter() -> Table:
    found = _gate("repeats")["scatter_divided_by"]
    return [
        ["divided by", "nothing", "the driver's time", "the native yardstick", "the Python yardstick"],
        ["the median Python series scatters by", *map(units.share, found.values())],
    ]


def _steps() -> Table:
    def cell(each: Any) -> str:
        return f"{each['f1']:.3f}, {each['flat_with_alarm'] * 100:.3g}%"

    found = [_gate("steps")[name] for name in _FINDERS]
    kinds = [[kind, *(cell(each["kinds"][kind]) for each in found)] for kind in found[0]["kinds"]]
    return [
        ["noise", *_FINDERS.values()],
        *kinds[:4],
        ["**mean of those four**", *(f"**{cell(each)}**" for each in found)],
        *kinds[4:],
        [
            "CPU time for 3,650 nights",
            *(f"{units.number(each['cpu_ms_for_3650_nights'])} ms" for each in found),
        ],
    ]


def _firefox() -> Table:
    return [
        ["series", "values", *_FINDERS.values()],
        *(
            [
                name,
                f"{each['values']:,}",
                *(
                    f"{each[tool]['found']} of {len(each['listed'])}, +{each[tool]['extra']}"
                    for tool in _FINDERS
                ),
            ]
            for name, each in _gate("firefox").items()
        ),
    ]


def _simulated() -> Table:
    found = [_gate(part) for part in ("quiet", "shared")]
    table = [["", "quiet", "shared"]]
    for command in ("check", "compare"):
        counts = (each["unchanged"][command] for each in found)
        table.append(
            [f"unchanged: `{command}` fails", *(f"{each['failed']} of {each['runs']}" for each in counts)]
        )
    judged = {
        "night  1, measured again": "night 1",
        "night  5": "night 5",
        "night 20": "night 20",
        "compare": "`compare`",
    }
    for rise in ("+10%", "+20%", "+50%"):
        for key, text in judged.items():
            shares = (each["changed"][f"{rise} {key}"] for each in found)
            table.append(
                [
                    f"{rise}: {text}",
                    *(f"{each['slower']:.0%} ({each['inconclusive']:.0%})" for each in shares),
                ]
            )
    return table


def _stalls() -> Table:
    return [
        [
            "recorded in",
            "rows",
            "width, against keeping all rounds",
            "the stall widens it by",
            "by at most a fifth",
            "holds zero",
        ],
        *(
            [
                f"`{folder.removeprefix('results/reference/')}`",
                str(each["rows"]),
                f"{each['width_over_the_plain_mean']:.2f}",
                f"{each['median_widening'] - 1:.0%}",
                f"{each['widened_by_at_most_a_fifth']:.0%}",
                f"{each['intervals_that_hold_zero']:.1%}",
            ]
            for folder, each in output("ab/stalls.json").items()
        ),
    ]


def _time() -> Table:
    return [
        ["path", "`time`: whole call", "suite: whole call", "`time`: overhead", "suite: overhead"],
        *(
            [
                f"`{path}`",
                *(units.number(each[tool]["median"]) for tool in ("time", "suite")),
                *(units.with_interval(**each[tool]["overhead"], sign="+") for tool in ("time", "suite")),
            ]
            for path, each in output("time/agreement.json")["paths"].items()
        ),
    ]


def _profile() -> Table:
    found = output("profile/profile.json")["decoding"]
    texts = {
        "gpu_busy": "the GPU's busy share, by `profile`",
        "gpu_busy_by_torch_profiler": "the same by torch.profiler, under its own tracing",
        "gpu_time_by_torch_profiler_over_untraced_time": "its GPU time over the untraced loop's time",
        "most_saving_predicted": "the most that a graph would save, by `profile`",
        "saving_measured": "what a real graph saved",
    }
    return [["the decoding loop", "share"], *([text, units.share(found[key])] for key, text in texts.items())]


def _sizes() -> Table:
    table = [["command and input", "seconds", "CPU seconds", "peak MB"]]
    for nights, commands in _gate("scale").items():
        for name, each in commands.items() if nights != "series" else ():
            table.append(
                [f"{name}, {nights}", *(str(each[key]) for key in ("seconds", "cpu_seconds", "megabytes"))]
            )
    for name, each in output("report.json")["builds"].items():
        figures = (each[key] for key in ("seconds", "cpu_seconds", "largest_process_mb"))
        table.append([f"report, 365 nights, {name}", *map(str, figures)])
    for name, each in output("import.json")["imports"].items():
        text = f"import, {name}" + (", refused" if each["exit_code"] else "")
        table.append([text, "", str(each["cpu_seconds"]), str(each["peak_memory_mb"])])
    return table


def _quick() -> Table:
    (run,) = runs("quick")
    resolutions = {each.case: each.resolution for each in run.controls}
    paths = {row.path for row in run.results if row.status == "ok"}
    return [
        ["paths", "seconds", "resolution of the empty launch", "of the everyday launch"],
        [str(len(paths)), f"{run.seconds:.0f}", *(f"{resolutions[case]:.0f} ns" for case in HEADLINE)],
    ]


TABLES: dict[str, Callable[[], Table]] = {
    "failures": _failures,
    "intervals-live": lambda: _intervals("live"),
    "intervals-gpu": lambda: _intervals("repeats"),
    "scatter": _scatter,
    "steps": _steps,
    "firefox": _firefox,
    "simulated": _simulated,
    "stalls": _stalls,
    "quick": _quick,
    "time": _time,
    "profile": _profile,
    "sizes": _sizes,
}

"""What a C++ plug-in's source says of its path.

The harness must know a path's cases before anything is compiled, since each commit of a subject is compiled
apart. The worker then holds this against what the compiled path says.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from launchbench_worker.catalogue import SYNCHRONIZE, Case
from launchbench_worker.native_path import NativePath

SUFFIXES = (".cpp", ".cc", ".cxx", ".cu")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def is_cpp(plugin: str) -> bool:
    return plugin.startswith("/") and plugin.endswith(SUFFIXES)


def path_name(file: Path) -> str:
    return file.stem.replace("_", "-")


def _cases_named(code: str, cases: Iterable[Case]) -> set[str]:
    loops: dict[str, Callable[[Case], object]] = {
        "for_each_launch_case": lambda case: case.launch and not case.like and not case.nodes,
        "for_each_call_case": lambda case: case.call,
        "add_graphs": lambda case: case.nodes,
        "synchronize_case": lambda case: case.name == SYNCHRONIZE,
        ".startup_steps": lambda case: case.is_startup,
    }
    used = [takes for word, takes in loops.items() if word in code]
    return {case.name for case in cases if f'"{case.name}"' in code or any(takes(case) for takes in used)}


def describe(file: Path, cases: Mapping[str, Case]) -> NativePath:
    code = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", file.read_text("utf-8", "replace"))
    named = _cases_named(code, cases.values())
    has = (
        name
        for name, case in cases.items()
        if (case.like or name) in named and (SYNCHRONIZE in named or not case.synchronize)
    )
    colour = re.search(r"\.colour\s*=\s*\{\s*0x([0-9a-fA-F]{6})\s*,\s*0x([0-9a-fA-F]{6})", code)
    marker = re.search(r"\.marker\s*=\s*'(.)'", code)
    return NativePath(
        name=path_name(file),
        path_summary="",
        cases=frozenset(has),
        is_baseline=False,
        unavailable=None,
        needs_gpu="Need::gpu" in code,
        needs_runtime="Need::cudart" in code or file.suffix == ".cu",
        needs_culite=False,
        packs_arguments=bool(re.search(r"\.packs_arguments\s*=\s*true", code)),
        replays=bool(re.search(r"\.replays\s*=\s*true", code)),
        cache_variable=None,
        chart_colour=(f"#{colour[1]}", f"#{colour[2]}") if colour else None,
        chart_marker=marker[1] if marker else None,
        source=file,
    )

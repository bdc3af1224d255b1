"""Making sides alike, and warning where they differ in less, or in more, than they seem to."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from launchbench.experiments.builds import package
from launchbench.measure.build import Build
from launchbench.measure.selection import Selection


def with_one_baseline(sides: Sequence[Build]) -> tuple[list[Build], list[str]]:
    """Give all sides the first one's driver loops, where their source is the same. Also return warnings."""
    first, shared, warnings = sides[0], [], []
    for side in sides:
        if side.baseline_id and side.baseline_id == first.baseline_id:
            side = replace(side, baseline_dir=first.baseline_dir)
        elif side.baseline_id and first.baseline_id:
            names = f"{side.name} and {first.name}"
            warnings.append(f"the driver loops of {names} are of different source, so each has its own")
        shared.append(side)
    return shared, warnings


def of_layouts(sides: Sequence[Build]) -> Iterator[str]:
    """One such side is enough: its luck is in every round."""
    single = dict.fromkeys(side.name for side in sides if side.layout_count < 2)
    if single and any(side.layout_count for side in sides):
        which = "each side" if all(side.name in single for side in sides) else " and ".join(single)
        yield f"{which} is linked in one order only, so a small difference may be down to code layout"


def of_copies(sides: Sequence[Build], selection: Selection) -> Iterator[str]:
    """Name the paths whose code does not come from the side that it is reported for."""
    interpreters = list(dict.fromkeys(side.python for side in sides if not side.layouts))
    native = [
        path
        for path in selection.paths
        if (own := selection.suite.native_paths.get(path)) and not own.is_baseline and not own.source
    ]
    for name in dict.fromkeys(side.name for side in sides if native and not side.layouts):
        yield f"{name} has no native paths, so this launchbench's own were measured: {', '.join(native)}"
    for plugin in selection.cpp_plugins:
        if not any(side.plugin_layouts and plugin.name in side.plugin_layouts[0] for side in sides):
            yield f"{plugin.name} is not among the subject's paths, so it is compared with itself"
    folders = [Path(each).resolve() for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    for path in selection.paths if folders and len(interpreters) > 1 else ():
        if kind := selection.suite.bindings.get(path):
            file = package.where(Path(interpreters[0]), kind.module)
            if file and any(Path(file).resolve().is_relative_to(folder) for folder in folders):
                yield f"PYTHONPATH gives every side the same {kind.module}, so {path} is compared with itself"

"""The C++ paths, as they described themselves to the build. cpp/support/path.hpp explains the fields."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from launchbench_worker.differences import PACKED_LAUNCH, Note


@dataclass(frozen=True)
class NativePath:
    """What it shares with a Binding has the same name there."""

    name: str
    path_summary: str
    cases: frozenset[str]
    is_baseline: bool
    """Whether it is part of the baseline's library, which every worker has loaded."""
    unavailable: str | None
    """Why the build left it out."""
    needs_gpu: bool
    needs_runtime: bool
    needs_culite: bool
    packs_arguments: bool
    replays: bool
    cache_variable: str | None
    chart_colour: tuple[str, str] | None
    chart_marker: str | None
    source: Path | None = None
    """The file of a plug-in's path."""

    @property
    def identifier(self) -> str:
        """Its name within those of its CMake target, its library and its entry point."""
        return self.name.replace("-", "_")

    @property
    def launch_note(self) -> Note:
        return PACKED_LAUNCH if self.packs_arguments else None


def _path(fields: dict[str, Any]) -> NativePath:
    colour = fields.pop("colour")
    looks = {"chart_colour": colour and tuple(colour), "chart_marker": fields.pop("marker")}
    summary, cases = fields.pop("summary"), frozenset(fields.pop("cases"))
    return NativePath(**fields, **looks, path_summary=summary, cases=cases)


def load(folder: Path) -> dict[str, NativePath]:
    """In column order."""
    described = json.loads((folder / "paths.json").read_text(encoding="utf-8"))
    return {fields["name"]: _path(fields) for fields in described}

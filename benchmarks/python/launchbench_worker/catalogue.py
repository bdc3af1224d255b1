"""The cases, as catalogue.json declares them."""

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Launch:
    """A launch of `kernel` with `count` arguments of one type."""

    kernel: str
    type: str
    count: int
    pre_packed: bool

    @property
    def are_pointers(self) -> bool:
        return self.type in ("pointer", "tensor")


@dataclass(frozen=True)
class Case:
    name: str
    summary: str
    revision: int
    """Goes up when the case comes to measure something else."""
    batch: int
    """Operations in one timing."""
    native_paths: tuple[str, ...]
    launch: Launch | None

    @property
    def method(self) -> str:
        """The method that a Python path has if it supports this case."""
        if self.launch is None:
            return self.name.partition(".")[2]
        return "launch_tensors" if self.launch.type == "tensor" else "launch"


def load(native_dir: Path) -> list[Case]:
    groups = json.loads((native_dir / "catalogue.json").read_text(encoding="utf-8"))["groups"]
    return [
        Case(
            name=f"{group['name']}.{case['name']}",
            summary=case["summary"],
            revision=case["revision"],
            batch=group["batch"],
            native_paths=tuple(group["native_paths"]),
            launch=Launch(**case["launch"]) if "launch" in case else None,
        )
        for group in groups
        for case in group["cases"]
    ]

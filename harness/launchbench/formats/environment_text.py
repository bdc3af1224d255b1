"""A run's environment as plain text by key, which every format has room for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from launchbench.core.runs import DriverKind, Environment
from launchbench.formats import scalars
from launchbench.formats.json_nodes import Node

KEYS = (
    *("driver_kind", "gpu", "architecture", "driver_version", "driver_cuda", "toolkit", "nvrtc", "cpu", "os"),
    *("machine", "python", "compiler", "compiler_version", "compiler_flags", "commit", "branch", "label"),
)


def of(environment: Environment) -> dict[str, str]:
    return {key: text for key in KEYS if (text := getattr(environment, key))}


def added(environment: Environment, texts: Mapping[str, str | None]) -> Environment:
    given: dict[str, Any] = {key: text for key, text in texts.items() if text}
    if (kind := given.pop("driver_kind", None)) in list(DriverKind):
        given["driver_kind"] = DriverKind(kind)
    environment = replace(environment, **given)
    return replace(environment, gpu=None) if environment.driver_kind == DriverKind.NULL else environment


def added_from(environment: Environment, node: Node, prefix: str = "") -> Environment:
    return added(environment, {key: node[prefix + key].remark() for key in KEYS})


_ORIGIN = {
    "commit": ("commit", "git_commit", "commit_id", "git_sha"),
    "branch": ("branch", "git_branch", "commit_branch"),
}


def with_origin(environment: Environment, node: Node) -> Environment:
    """Add the commit and the branch, which users put in a file's own keys."""
    found = {
        key: next(filter(None, (node[name].remark() for name in names)), None)
        for key, names in _ORIGIN.items()
    }
    return replace(
        environment,
        commit=environment.commit or found["commit"],
        branch=environment.branch or found["branch"],
    )


def conditions(node: Node, *keys: str) -> dict[str, str]:
    """Return those of the keys that hold a text, a number or a flag."""
    values = {key: node.value.get(key) for key in keys} if isinstance(node.value, dict) else {}
    texts = {
        key: f"{value:g}" if type(value) is float else str(value)
        for key, value in values.items()
        if type(value) in (str, float, bool)
    }
    return {key: text for key, each in texts.items() if (text := scalars.remark(each))}

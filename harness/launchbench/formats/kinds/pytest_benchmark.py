"""pytest-benchmark's JSON."""

from dataclasses import replace

from launchbench.core.runs import Environment
from launchbench.formats import environment_text, scalars
from launchbench.formats.interface import ParsedRows, ParsedRun, Reader
from launchbench.formats.json_nodes import Node

_UNKNOWN = ("unknown", "unversioned", "(unknown)", "(detached head)")
_QUARTILE_RANGE = 1.349
"""Of normal values, in standard deviations."""
_LEAST_ROUNDS = 5


def _recognises(root: Node) -> bool:
    return root.has("benchmarks") and (root.has("machine_info") or root["benchmarks"].any_item_has("stats"))


def _known(node: Node) -> str | None:
    return None if node.remark() in _UNKNOWN else node.remark()


def _environment(machine: Node, commit: Node) -> Environment:
    cpu = machine["cpu"] if isinstance(machine["cpu"].value, dict) else Node(None)
    implementation = machine["python_implementation"].remark() or "cpython"
    dirty = commit["dirty"].value
    return Environment(
        None,
        None,
        cpu=_known(cpu["brand_raw"]) or _known(cpu["brand"]),
        os=machine["system"].remark(),
        python=machine["python_version"].remark(),
        commit=_known(commit["id"]),
        branch=_known(commit["branch"]),
        dirty=dirty if isinstance(dirty, bool) else None,
        label=None if implementation.lower() == "cpython" else implementation.lower(),
    )


def _noise(stats: Node) -> float | None:
    """From the quartiles where they differ, since a few slow rounds move neither them nor the median."""
    median, rounds = stats["median"].figure(), stats["rounds"].count()
    deviation = (stats["iqr"].figure() or 0) / _QUARTILE_RANGE or stats["stddev"].figure()
    return (
        deviation / median if deviation and median and (rounds is None or rounds >= _LEAST_ROUNDS) else None
    )


def _read(root: Node) -> list[ParsedRun]:
    results = ParsedRows()
    benchmarks = root["benchmarks"].items()
    for place, benchmark in enumerate(benchmarks):
        # Its rounds are one stretch of one process, so they are no repetitions.
        result = results.of(
            benchmark["fullname" if benchmark.has("fullname") else "name"].name(), which=place
        )
        result.add(benchmark["stats"]["median"].amount(scalars.SECOND))
        result.noise = _noise(benchmark["stats"])
    machine, date = root["machine_info"], root["datetime"].remark()
    environment, host = _environment(machine, root["commit_info"]), machine["node"].remark()
    conditions = environment_text.conditions(machine, "python_compiler", "release")
    conditions |= {
        f"pytest-benchmark {key}": text for key, text in environment_text.conditions(root, "version").items()
    }
    for benchmark in benchmarks[:1]:
        conditions |= environment_text.conditions(benchmark["options"], "timer", "disable_gc", "warmup")
    environment = replace(environment, conditions=conditions)
    return [
        ParsedRun(
            results,
            scalars.date_or_none(date),
            environment,
            host,
            written_date=date,
            program=_known(root["commit_info"]["project"]),
        )
    ]


READER = Reader("pytest-benchmark", "pytest-benchmark JSON", Node, _recognises, _read)

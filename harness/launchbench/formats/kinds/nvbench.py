"""nvbench's JSON. Each state of a benchmark is a row."""

from launchbench.core.runs import DriverKind, Environment
from launchbench.formats import environment_text, scalars
from launchbench.formats.interface import ParsedRow, ParsedRows, ParsedRun, Reader
from launchbench.formats.json_nodes import Node

_COLD_GPU = "nv/cold/time/gpu"
_CPU_ONLY = "nv/cpu_only/time/cpu"
_CONDITIONS = ("ptx_version", "sm_default_clock_rate", "global_memory_bus_peak_clock_rate", "ecc_state")


def _recognises(root: Node) -> bool:
    return root.has("benchmarks") and (root.has("devices") or root["benchmarks"].any_item_has("states"))


def _values(summary: Node) -> list[Node]:
    return [field["value"] for field in summary["data"].items() if field["name"].value == "value"]


def _add_time(summaries: dict[str | None, Node], kind: str, result: ParsedRow) -> None:
    if not (values := _values(mean := summaries[f"{kind}/mean"])):
        raise mean["data"].error("the summary has no value")
    result.add(values[0].amount(scalars.SECOND))
    if (noise := summaries.get(f"{kind}/stdev/relative")) and (values := _values(noise)):
        result.noise = values[0].figure()


def _add(state: Node, result: ParsedRow) -> None:
    summaries = {summary["tag"].remark(): summary for summary in state["summaries"].items()}
    if state["is_skipped"].flag():
        reason = state["skip_reason"].remark()
        # This is how nvbench records an exception.
        result.fail("error" if (reason or "").startswith("Unexpected error") else "skipped", reason)
    elif f"{_COLD_GPU}/mean" in summaries:
        _add_time(summaries, _COLD_GPU, result)
    elif f"{_CPU_ONLY}/mean" in summaries:
        _add_time(summaries, _CPU_ONLY, result)
        result.note = "the mean CPU time, as the benchmark uses no GPU"
    else:
        result.fail("skipped", "the file has no cold GPU time for it")


def _read(root: Node) -> list[ParsedRun]:
    version = root["meta"]["version"]["json"]["major"]
    if version.count() not in (None, 1):
        raise version.error("only version 1 of nvbench's format is known")
    results = ParsedRows()
    used = set()
    for place, benchmark in enumerate(root["benchmarks"].items()):
        name = benchmark["name"].name()
        for number, state in enumerate(benchmark["states"].items()):
            axes = state["name"].remark()
            _add(state, results.of(f"{name}/{axes}" if axes else name, which=(place, number)))
            used.add(state["device"].count())
    devices = root["devices"].items()
    # The file lists every GPU of the machine, used or not.
    devices = [device for device in devices if device["id"].count() in used] or devices
    gpu = " + ".join(dict.fromkeys(filter(None, (device["name"].remark() for device in devices)))) or None
    paths = [argument.remark() for argument in root["meta"]["argv"].items()]
    release = environment_text.conditions(root["meta"]["version"]["nvbench"], "string").get("string")
    conditions = {"nvbench version": release} if release else {}
    for device in devices[:1]:
        conditions |= environment_text.conditions(device, *_CONDITIONS)
    environment = Environment(DriverKind.GPU if gpu else None, gpu, conditions=conditions)
    return [ParsedRun(results, None, environment, paths=paths, program=next(iter(paths), None))]


READER = Reader("nvbench", "nvbench JSON", Node, _recognises, _read)

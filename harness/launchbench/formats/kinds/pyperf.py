"""pyperf's JSON, in and out. A "run" there is one process."""

from dataclasses import replace

from launchbench.core import run_text
from launchbench.core.runs import DriverKind, Environment, Row, Run
from launchbench.formats import environment_text, exporting, scalars
from launchbench.formats.input_file import shown
from launchbench.formats.interface import ParsedRows, ParsedRun, Reader, Writer
from launchbench.formats.json_nodes import Node

_OURS = "launchbench_"
_CONDITIONS = (
    "aslr",
    "perf_version",
    "performance_version",
    "platform",
    "python_cflags",
    "python_compiler",
    "timer",
)
_UNITS = {"second": scalars.SECOND, "byte": scalars.unit("bytes"), "integer": scalars.unit("count")}


def _recognises(root: Node) -> bool:
    return root.has("benchmarks") and root["benchmarks"].any_item_has("runs")


def _unit(metadata: Node) -> scalars.Unit:
    name = metadata["unit"].name() if metadata.has("unit") else "second"
    if (unit := _UNITS.get(name.lower())) is None:
        raise metadata["unit"].error(f"{shown(name)} is not second, byte or integer")
    metric, own_name = (metadata[_OURS + key].remark() for key in ("metric", "unit"))
    return replace(unit, metric=metric or unit.metric, name=own_name or unit.name)


def _environment(metadata: Node) -> Environment:
    version = metadata["python_version"].remark()
    implementation = metadata["python_implementation"].remark() or "cpython"
    found = Environment(
        None,
        None,
        cpu=metadata["cpu_model_name"].remark(),
        os=(metadata["platform"].remark() or "").partition("-")[0] or None,
        python=version and version.split()[0],
        label=None if implementation.lower() == "cpython" else implementation,
        conditions=environment_text.conditions(metadata, *_CONDITIONS),
    )
    return environment_text.with_origin(environment_text.added_from(found, metadata, _OURS), metadata)


def _read(root: Node) -> list[ParsedRun]:
    if root["version"].value not in (None, "1.0", 1, 5, 6):
        raise root["version"].error("only versions 5, 6 and 1.0 of pyperf's format are known")
    results = ParsedRows()
    dates: set[str] = set()
    first = None
    for place, benchmark in enumerate(root["benchmarks"].items()):
        shared = root["metadata"].members() | benchmark["common_metadata"].members()
        shared |= benchmark["metadata"].members()
        if not (processes := benchmark["runs"].items()):
            raise benchmark["runs"].error("the benchmark has no runs")
        for process in processes:
            metadata = Node(shared | process["metadata"].members(), benchmark["metadata"].place)
            first = first or metadata
            for key in ("hostname", "cpu_model_name"):
                if len({first[key].remark(), metadata[key].remark()} - {None}) > 1:
                    raise process.error(f"its {key} differs from the first run's; give each machine a file")
            dates.add(metadata["date"].remark() or "")
            unit = _unit(metadata)
            case = metadata[_OURS + "case" if metadata.has(_OURS + "case") else "name"].name()
            result = results.of(case, unit, metadata[_OURS + "path"].remark() or "", place)
            before = len(result.values)
            for value in process["samples" if process.has("samples") else "values"].items():
                result.add(value.amount(unit))
            if values := result.values[before:]:
                result.processes = result.processes or []
                result.processes.append(values)
    for result in results:
        if not result.values and not result.failures:
            result.fail("skipped", "the file has only calibration runs")
    first = first or Node(None)
    date = min(filter(None, map(scalars.date_or_none, dates)), default=None)
    host, program = first["hostname"].remark(), first["python_executable"].remark()
    return [ParsedRun(results, date, _environment(first), host, [program], max(dates, default=None))]


def _cannot_hold(row: Row) -> str | None:
    if row.status != "ok":
        return "skipped" if row.status == "skipped" else "an error"
    if not all(value / 1e9 > 0 for value in exporting.values_of(row) or [0]):
        return "pyperf takes only values above zero"
    return None


def _benchmark(row: Row, name: str) -> dict[str, object]:
    unit, divisor = {"ns": ("second", 1e9), "bytes": ("byte", 1)}.get(row.unit, ("integer", 1))
    ours = {"case": row.case, "path": row.path, "metric": row.metric, "unit": row.unit}
    metadata: dict[str, object] = {"name": name, "unit": unit, "loops": 1}
    metadata |= {_OURS + key: exporting.one_line(text) for key, text in ours.items() if text}
    if row.overhead:
        metadata[_OURS + "overhead_ns"] = row.overhead.value
    runs = [{"values": [value / divisor for value in each]} for each in exporting.processes_of(row)]
    return {"metadata": metadata, "runs": runs}


def _write(run: Run) -> str:
    ours = {"run": run.id, **environment_text.of(run.environment)}
    metadata = {_OURS + key: exporting.one_line(text) for key, text in ours.items()}
    if date := scalars.date_or_none(run.date):
        metadata["date"] = f"{date:%Y-%m-%d %H:%M:%S}"
    if run.environment.driver_kind == DriverKind.NULL:
        metadata["description"] = run_text.NULL_DRIVER
    benchmarks = list(map(_benchmark, run.results, exporting.names_of(run.results)))
    return exporting.as_json({"version": "1.0", "metadata": metadata, "benchmarks": benchmarks})


READER = Reader("pyperf", "pyperf JSON", Node, _recognises, _read)
WRITER = Writer("pyperf", _cannot_hold, _write, is_json=True)

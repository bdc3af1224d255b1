"""Google Benchmark's JSON, in and out."""

from collections.abc import Iterator
from dataclasses import replace

from launchbench.core import run_text
from launchbench.core.runs import DriverKind, Environment, Row, Run
from launchbench.formats import environment_text, exporting, scalars
from launchbench.formats.input_file import at
from launchbench.formats.interface import MOST_ROWS, ParsedRun, Reader, Writer
from launchbench.formats.json_nodes import Node
from launchbench.formats.kinds import gbench_rows

_CONDITIONS = ("library_build_type", "library_version", "cpu_scaling_enabled", "aslr_enabled")


def _recognises(root: Node) -> bool:
    return root.has("benchmarks") and (root.has("context") or root["benchmarks"].any_item_has("real_time"))


def _entry(row: Node, *, is_export: bool) -> gbench_rows.Entry:
    def time() -> float:
        with at(row["time_unit"].place):
            # Before it had a choice of units, the library wrote nanoseconds.
            unit = scalars.time_unit(row["time_unit"].name() if row.has("time_unit") else "ns")
        return row["real_time"].amount(unit, signed=is_export)

    run_type, statistic = row["run_type"].remark(), row["aggregate_name"].remark()
    entry = gbench_rows.Entry(
        row["case" if is_export else "name"].name(),
        row["iterations"].count(),
        time,
        is_aggregate=run_type.lower() != "iteration" if run_type else (True if statistic else None),
        statistic=statistic,
        path=(is_export and row["path"].remark()) or "",
        repetitions=row["repetitions"].count(),
        place=(row["family_index"].count(), row["per_family_instance_index"].count())
        if row.has("family_index")
        else None,
    )
    if run_type and run_type.lower() not in ("iteration", "aggregate"):
        raise row["run_type"].error("it should be iteration or aggregate")
    if row["error_occurred"].flag():
        return replace(entry, failure=("error", row["error_message"].remark()))
    # A counter may be called "skipped" too, and is a number.
    if row["skipped"].value is True:
        return replace(entry, failure=("skipped", row["skip_message"].remark()))
    return entry


def _read(root: Node) -> list[ParsedRun]:
    if isinstance(rows := root["benchmarks"].value, list) and len(rows) > MOST_ROWS:
        raise root["benchmarks"].error(f"there are more than the limit of {MOST_ROWS:,} rows")
    context = root["context"]
    is_export = context.has("launchbench_run")
    environment = Environment(
        None,
        None,
        cpu=gbench_rows.processor(context["num_cpus"].count()),
        conditions=environment_text.conditions(context, *_CONDITIONS),
    )
    # bench_launch and its like describe their testbed here. Others' keys of the same names are not trusted.
    if is_export or context.has("driver_kind"):
        environment = environment_text.added_from(environment, context)
    environment = environment_text.with_origin(environment, context)
    results = gbench_rows.gather([_entry(row, is_export=is_export) for row in root["benchmarks"].items()])
    date, host, program = (context[key].remark() for key in ("date", "host_name", "executable"))
    return [ParsedRun(results, scalars.date_or_none(date), environment, host, [program], date, program)]


def _cannot_hold(row: Row) -> str | None:
    if row.status == "skipped":
        return "skipped"
    return None if (row.metric, row.unit) == ("time", "ns") else "not a time"


def _repetitions(row: Row, name: str, family: int, run: Run) -> Iterator[dict[str, object]]:
    values = exporting.values_of(row) if row.status == "ok" else [0.0]
    extra: dict[str, object] = {"case": row.case, "path": row.path}
    if row.status != "ok":
        extra |= {"error_occurred": True, "error_message": row.reason or ""}
    if row.overhead:
        extra["overhead_ns"] = row.overhead.value
    if run.environment.driver_kind == DriverKind.NULL:
        extra["label"] = run_text.NULL_DRIVER
    for index, value in enumerate(values):
        yield {
            "name": name,
            "family_index": family,
            "per_family_instance_index": 0,
            "run_name": name,
            "run_type": "iteration",
            "repetitions": len(values),
            "repetition_index": index,
            "threads": 1,
            "iterations": 1,
            "real_time": value,
            # No CPU time was taken, but the tools that read this format need the key.
            "cpu_time": value,
            "time_unit": "ns",
            **extra,
        }


def _write(run: Run) -> str:
    named = enumerate(zip(run.results, exporting.names_of(run.results), strict=True))
    return exporting.as_json(
        {
            "context": {"date": run.date, "launchbench_run": run.id, **environment_text.of(run.environment)},
            "benchmarks": [each for i, (row, name) in named for each in _repetitions(row, name, i, run)],
        }
    )


READER = Reader("gbench", "Google Benchmark JSON", Node, _recognises, _read)
WRITER = Writer("gbench", _cannot_hold, _write, is_json=True)

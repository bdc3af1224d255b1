import csv
import io
import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from launchbench.core import run_file
from launchbench.core.runs import Environment, Row
from launchbench.formats.kinds import export_csv
from launchbench.support.errors import InputError, MeasureError

pyperf = pytest.importorskip("pyperf")

FORMATS = ["pyperf", "gbench", "csv"]


@pytest.fixture
def run(small_run):
    driver, culite, failed = small_run.results
    culite = replace(culite, processes=3, values=[3850.0, 3860.0, 3900.0])
    return replace(small_run, results=[driver, culite, failed], environment=Environment("null", None))


def export(desk, run, kind, *more):
    return desk("export", desk.file(run_file.encode(run)), "--format", kind, *more).stdout_bytes.decode()


def timings(run):
    return [
        (row.case, row.path, row.metric, row.unit, row.median) for row in run.results if row.status == "ok"
    ]


@pytest.mark.parametrize("kind", FORMATS)
def test_an_export_imports_again_and_keeps_the_null_driver_label(desk, run, kind):
    again = desk.run(export(desk, run, kind))
    assert timings(again) == timings(run)
    assert (again.date, again.environment.driver_kind) == (run.date, "null")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("source", ["gbench", "pyperf", "pytest-benchmark", "nvbench"])
def test_an_imported_run_survives_each_export(desk, examples, source, kind):
    # So that the median of all values is not the median of the processes' medians.
    examples["pyperf"]["benchmarks"][0]["runs"].append({"values": [9e-6]})
    first = desk.run(examples[source])
    again = desk.run(export(desk, first, kind))
    assert timings(again) == timings(first)
    assert again.environment.machine == first.environment.machine


def test_pyperf_stats_reads_the_export(desk, run):
    file = desk.folder / "out.json.gz"
    export(desk, run, "pyperf", "--out", file)
    done = subprocess.run(
        [sys.executable, "-m", "pyperf", "stats", file], capture_output=True, text=True, check=True
    )
    assert "launch.launch_empty_kernel/py-culite" in done.stdout
    assert "Median +- MAD:   3.86 us +- 0.01 us" in done.stdout


def test_one_path_is_named_by_case_alone_with_a_run_for_each_process(desk, run):
    (benchmark,) = pyperf.BenchmarkSuite.loads(export(desk, run, "pyperf", "--path", "py-culite"))
    assert (benchmark.get_name(), benchmark.get_nrun()) == ("launch.launch_empty_kernel", 3)


def test_pyperf_takes_any_name_and_unit_but_no_zero(desk, run):
    rows = [Row(name, "", "ok", median=1.5) for name in ("a\nb", "a b")]
    rows += [Row("a b", "", "ok", unit=unit, median=7.0, metric=unit) for unit in ("bytes", "instructions")]
    file = desk.file(run_file.encode(replace(run, results=[*rows, Row("zero", "", "ok", median=0.0)])))
    result = desk("export", file, "--format", "pyperf")
    units = [each.get_unit() for each in pyperf.BenchmarkSuite.loads(result.stdout)]
    assert units == ["second", "second", "byte", "integer"]
    assert "only values above zero): 1" in result.stderr


def test_gbench_has_a_row_for_each_value_and_flags_errors(desk, run):
    rows = json.loads(export(desk, run, "gbench"))["benchmarks"]
    assert [row["real_time"] for row in rows if row["name"].endswith("/py-culite")] == [3850, 3860, 3900]
    assert (rows[-1]["error_occurred"], rows[-1]["error_message"]) == (True, "it broke")


def test_no_cell_of_the_csv_is_a_formula(desk, run):
    names = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "x;=1+1", "x\t=1", 'x;"=1', "x\n=1", "'quoted"]
    rows = [Row(name, name, "ok", median=-0.5) for name in names] + [Row("e", "", "error", " \t=cmd")]
    run = replace(run, results=rows, environment=Environment(None, None, commit="=2", machine="@m"))
    text = export(desk, run, "csv")
    for delimiter in ",;\t":
        cells = [cell.strip() for line in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in line]
        assert {cell for cell in cells if cell.startswith(("=", "+", "-", "@"))} <= {"-0.5"}
    assert timings(desk.run(text)) == timings(run)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("=+-@';\t\n\" a"))
def test_the_guard_comes_off_again(text):
    assert export_csv.unguard(export_csv.guard(text)) == text


@pytest.mark.parametrize("kind", FORMATS)
def test_json_is_all_that_stdout_holds(desk, run, kind):
    assert isinstance(json.loads(export(desk, run, kind, "--json")), dict)
    assert json.loads(export(desk, run, kind, "--json", "--out", desk.folder / "out"))["rows"] >= 2


def test_what_cannot_be_exported_says_why(desk, run):
    with pytest.raises(InputError, match="one of csv, gbench, pyperf"):
        export(desk, run, "xml")
    with pytest.raises(InputError, match="it has driver, py-culite, py-ctypes"):
        export(desk, run, "csv", "--path", "culite")
    with pytest.raises(InputError, match="cannot write"):
        export(desk, run, "csv", "--out", desk.folder / "absent" / "out")
    with pytest.raises(MeasureError, match="an error"):
        export(desk, run, "pyperf", "--path", "py-ctypes")
    file = desk.file(run_file.encode(run))
    with pytest.raises(InputError, match=r"would overwrite|never written over"):
        desk("export", file, "--format", "csv", "--out", file)

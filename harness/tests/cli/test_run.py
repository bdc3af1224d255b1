"""A whole run, through the command line."""

import getpass
import gzip
import math
import re
import socket
import statistics

import pytest

from launchbench.core import run_file
from launchbench_worker.differences import Kind
from launchbench_worker.protocol import ReasonCode

ALWAYS_THERE = ["driver", "culite", "py-culite", "py-pybind11", "py-ctypes"]
EXCUSES = r"is not installed|null driver|^this torch|^it needs \d cores|^the driver refuses"
"""The causes for which a listed row may be unsupported."""
STUDENTS_T = 2.7764451
"""For 95% and five values."""


def kinds(row):
    return [each["kind"] for each in row["differences"]]


def test_every_listed_case_and_path_is_measured(quick_run, on_gpu):
    cli, run = quick_run
    listed = {(case["case"], path) for case in cli.json("list")["cases"] for path in case["paths"]}
    assert len({case for case, _ in listed}) == 101
    assert {(row["case"], row["path"]) for row in run["results"]} >= listed
    assert run["environment"]["driver_kind"] == ("gpu" if on_gpu else "null")
    assert (run["environment"]["gpu"] is not None) == on_gpu
    measured = {row["case"] for row in run["results"] if (row["path"], row["status"]) == ("driver", "ok")}
    assert {control["case"] for control in run["controls"]} == measured
    for row in run["results"]:
        if (row["case"], row["path"]) not in listed:
            assert (row["status"], row["reason_code"]) == ("skipped", ReasonCode.NOT_ON_PATH)
            continue
        if row["reason_code"] == ReasonCode.LEFT_OUT_BY_QUICK:
            assert row["case"].startswith("startup.")
            continue
        if row["reason_code"] == ReasonCode.UNSUPPORTED and re.search(EXCUSES, row["reason"]):
            continue
        assert (row["status"], row["unit"], row["processes"]) == ("ok", "ns", 5), row
        if row["path"] == "driver":
            assert row["overhead"] is None
        else:
            mean = statistics.mean(row["overheads"])
            margin = STUDENTS_T * statistics.stdev(row["overheads"]) / math.sqrt(5)
            expected = {"value": mean, "low": mean - margin, "high": mean + margin}
            assert row["overhead"] == pytest.approx(expected, abs=0.001 + margin / 10_000), row


def test_the_run_is_stored_with_its_samples_and_a_chart(quick_run):
    cli, run = quick_run
    assert sorted(file.name for file in cli.store.iterdir()) == [f"{run['id']}.json.gz", f"{run['id']}.png"]
    assert (cli.store / f"{run['id']}.png").read_bytes().startswith(b"\x89PNG")
    assert cli.json("show", "latest") == run
    stored = run_file.read(cli.store / f"{run['id']}.json.gz")
    assert all(("driver" in one.times) != one.case.startswith("enum.") for one in stored.samples)


def test_each_process_times_both_yardsticks_and_neither_is_a_row(quick_run):
    cli, summary = quick_run
    run = run_file.read(cli.store / f"{summary['id']}.json.gz")
    assert run.yardstick_version == 1
    for row in (row for row in run.results if row.status == "ok" and row.path != "driver"):
        assert len(row.yardsticks) == len(row.other_yardsticks) == row.processes, (row.case, row.path)
    rounds = [
        [len(one.times[name]) for name in ("python-yardstick", "native-yardstick")] for one in run.samples
    ]
    assert all(python == native > 0 for python, native in rounds)
    assert not [row for row in run.results if "yardstick" in row.path]


def test_the_run_file_names_no_user_host_or_folder(quick_run):
    cli, run = quick_run
    text = gzip.decompress((cli.store / f"{run['id']}.json.gz").read_bytes()).decode()
    assert not re.search(r'[" ]/\w', text)
    assert not {getpass.getuser(), socket.gethostname()} & set(re.findall(r'"([^"]*)"', text))


def test_the_table_fits_eighty_columns_and_labels_the_null_driver(quick_run, on_gpu):
    table = quick_run[0]("show", "--all").stdout
    assert table.startswith("NULL DRIVER") != on_gpu
    assert max(map(len, table.splitlines())) <= 80
    assert "…" not in table
    assert all(path in table for path in [*ALWAYS_THERE, "resolution"])


def test_rows_that_differ_are_marked_and_latency_has_its_tail(quick_run):
    rows = {(row["case"], row["path"]): row for row in quick_run[1]["results"]}
    culite = rows["launch.launch_16_args", "culite"]
    assert kinds(culite) == [Kind.PACKED_LAUNCH, Kind.ADDED_CALLS]
    assert culite["calls"] == {"cuLaunchKernel": 1, "cuStreamIsCapturing": 1}
    assert kinds(rows["launch.launch_16_args", "py-ctypes"]) == [Kind.PACKED_LAUNCH, Kind.OTHER_LAUNCH]
    assert kinds(rows["launch.launch_empty_kernel", "py-ctypes"]) == [Kind.OTHER_LAUNCH]
    tail = rows["latency.submit", "py-ctypes"]["distribution"]
    assert 0 < tail["timer"] < tail["p50"] < tail["p99"] <= tail["p999"]
    assert rows["threads.threads_1", "driver"]["per_second"] > 0
    assert len(re.findall(r"^py-culite\* +[\d,]+ ", quick_run[0]("show", "--all").stdout, re.MULTILINE)) >= 1


def test_explain_lists_each_paths_calls(cli, on_gpu):
    chosen = ("explain", "launch_16_args", "--paths", "py-culite", "--driver", "gpu" if on_gpu else "null")
    assert [(row["path"], row["calls"]) for row in cli.json(*chosen)["results"]] == [
        ("driver", {"cuLaunchKernel": 1}),
        ("py-culite", {"cuLaunchKernel": 1, "cuStreamIsCapturing": 1}),
    ]
    assert "happens once in a process" in cli("explain", "startup", code=2).stderr


def test_startup_is_timed_step_by_step_in_fresh_processes(cli):
    run = cli.json("run", "--driver", "null", "--filter", "startup", "--paths", "py-culite")
    rows = {row["case"].partition(".")[2]: row for row in run["results"] if row["path"] == "py-culite"}
    assert rows.pop("library_discovery")["reason_code"] == ReasonCode.NOT_ON_PATH
    assert kinds(rows["compile_cold"]) == [Kind.INCLUDED_STEPS]
    assert "library_discovery" in rows["compile_cold"]["note"]
    assert rows["import"]["driver_time"] == 0
    total, _ = rows.pop("total"), rows.pop("compile_cached")
    assert total["values"] == [
        sum(each) for each in zip(*(row["values"] for row in rows.values()), strict=True)
    ]


def test_with_no_gpu_it_says_so_first(cli):
    cli.variables["CUDA_VISIBLE_DEVICES"] = ""
    done = cli("run", "--quick", "--filter", "device_get", "--paths", "culite")
    assert done.stderr.startswith("No usable GPU, so this run uses the null driver.")
    assert "cannot measure" in cli("run", "--driver", "gpu", code=3).stderr
    assert len(list(cli.store.glob("*.json.gz"))) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--filter", "[bold]x"], "'[bold]x' matches no case"),
        (["--paths", "culite,rust"], "'rust', which is not one of driver, driver-packed"),
        (["--cpu", "9999"], "--cpu 9999 is not one"),
        (["--timeout", "nan"], "--timeout must be"),
        (["--processes", "4"], "--processes"),
        (["--precision", "5"], "--precision must be between 0 and 100%"),
        (["--precision", "tight"], "--precision must be"),
        (["--max-time", "0"], "--max-time must be"),
        (["--plugin", "absent.py"], "the plug-in absent.py is not a file"),
        (["--metric", "instructions", "--driver", "gpu"], "counted on the null driver"),
    ],
)
def test_bad_usage_is_refused_before_any_work(cli, arguments, message):
    assert message in cli("run", *arguments, code=2).stderr
    assert not cli.store.exists()


def test_a_store_that_is_a_file_is_refused(cli):
    cli.store.write_text("mine")
    assert "is not a folder" in cli("run", code=2).stderr
    assert cli.store.read_text() == "mine"


def test_doctor_reports_libraries_and_noise(cli, on_gpu):
    cli.variables["CUDA_LAUNCH_BLOCKING"] = "1"
    found = cli.json("doctor", "--driver", "gpu" if on_gpu else "null")
    assert "libnvrtc" in found["libraries"]["nvrtc"]
    assert [found["paths"][path] for path in ALWAYS_THERE] == ["ready"] * 5
    assert "CUDA_LAUNCH_BLOCKING is set: every launch waits for its kernel" in found["environment"]["noise"]


def test_doctor_still_reports_when_nvrtc_is_missing(cli, tmp_path):
    cli.variables["CULITE_LIBRARY_PATH"] = str(tmp_path)
    done = cli("doctor", code=3)
    assert re.search(r"NVRTC +not found", done.stdout)
    assert "libnvrtc was not found" in done.stderr

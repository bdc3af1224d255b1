import copy

import pytest


def test_pyperf_gives_the_median_of_all_values_and_counts_each_process_once(desk, examples):
    run = desk.run(examples["pyperf"])
    (row,) = run.results
    assert (row.case, row.median) == ("launch.launch_empty_kernel", 4500)
    assert (row.values, row.processes) == ([2000, 7000], 2)
    assert row.process_values == [[1000, 2000, 6000], [3000, 7000, 8000]]
    assert run.date == "2026-03-04T04:06:07+00:00"


def test_pyperf_bytes_stay_bytes(desk):
    document = {"metadata": {"name": "peak", "unit": "byte"}, "benchmarks": [{"runs": [{"values": [4096]}]}]}
    (row,) = desk.run(document).results
    assert (row.case, row.metric, row.unit, row.median) == ("peak", "memory", "bytes", 4096)


def test_pyperf_version_5(desk):
    benchmark = {"common_metadata": {"name": "old"}, "runs": [{"samples": [1e-9, 3e-9]}]}
    assert desk.medians({"version": 5, "benchmarks": [benchmark]}) == {"old": 2}


def test_pyperf_from_two_hosts_is_not_one_run(desk, examples):
    examples["pyperf"]["benchmarks"][0]["runs"][2]["metadata"] = {"hostname": "other"}
    assert "benchmarks[0].runs[2]: its hostname differs" in desk.refusal(examples["pyperf"])


def test_pytest_benchmark_gives_its_own_median(desk, examples):
    run = desk.run(examples["pytest-benchmark"])
    found = run.environment
    assert [row.median for row in run.results] == [2e6]
    assert (found.commit, found.branch, found.cpu, found.python) == ("abc123", "main", "Test CPU", "3.12.1")


def test_tests_of_one_name_in_two_modules_stay_apart(desk):
    tests = [
        {"name": "test_x", "fullname": f"{module}.py::test_x", "stats": {"median": seconds}}
        for module, seconds in (("a", 1), ("b", 2))
    ]
    assert desk.medians({"benchmarks": tests}) == {"a.py::test_x": 1e9, "b.py::test_x": 2e9}


def test_nvbench_gives_the_cold_gpu_mean(desk, examples):
    run = desk.run(examples["nvbench"])
    assert [(row.case, row.status, row.median) for row in run.results] == [
        ("scan/Device=0 N=2^4", "ok", 1_250_000),
        ("scan/Device=0 N=0", "skipped", None),
    ]
    assert (run.environment.driver_kind, run.environment.gpu) == ("gpu", "Test GPU")


def test_nvbench_keeps_each_device_in_rows_of_its_own(desk, examples):
    states = examples["nvbench"]["benchmarks"][0]["states"]
    states[1] = copy.deepcopy(states[0]) | {"name": "Device=1 N=2^4", "device": 1}
    states[1]["summaries"][1]["data"][0]["value"] = "0.002"
    run = desk.run(examples["nvbench"])
    assert [row.median for row in run.results] == [1_250_000, 2_000_000]
    assert run.environment.gpu == "Test GPU + Idle GPU"


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("pyperf", {"version": "2.0"}, "version: only versions"),
        ("nvbench", {"meta": {"version": {"json": {"major": 2}}}}, "major: only version 1"),
        ("pytest-benchmark", {"benchmarks": [{"name": "a"}]}, "stats.median: a number is missing"),
    ],
)
def test_what_is_not_understood_is_refused(desk, examples, kind, change, message):
    assert message in desk.refusal(examples[kind] | change)

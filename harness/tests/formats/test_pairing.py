"""Google Benchmark's rows named CASE/PATH, against the CASE/driver beside them."""

import gzip
import json
import random
from pathlib import Path

import pytest
from commands import Commands

launchbench = Commands()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def store(day, times):
    rows = [
        {"name": name, "run_type": "iteration", "iterations": 9, "real_time": time, "time_unit": "ns"}
        for name, each in times.items()
        for time in each
    ]
    context = {"date": f"2026-01-{day:02d}T02:00:00+00:00"}
    Path("night.json").write_text(json.dumps({"context": context, "benchmarks": rows}))
    launchbench("import", "night.json", "--machine", "lab", "--commit", f"{day:040x}")


def test_rows_keep_their_names_and_medians_and_gain_an_overhead():
    store(1, {"go/driver": [100, 110, 120], "go/mine": [130, 141, 152], "sum/8": [5], "go/mine/8": [7]})
    rows = {row["case"]: row for row in launchbench.json("show")["results"]}
    mine = rows.pop("go/mine")
    assert (mine["median"], mine["overheads"], mine["driver_time"]) == (141, [30, 31, 32], 110)
    assert mine["overhead"]["low"] < mine["overhead"]["value"] == 31 < mine["overhead"]["high"]
    assert {name: row["overhead"] for name, row in rows.items()} == dict.fromkeys(
        ["go/driver", "sum/8", "go/mine/8"]
    )


def test_arguments_and_options_after_the_path_tell_cases_apart():
    ends = {"/8": 10, "/min_time:0.020": 20}
    store(
        1,
        {
            f"go/{path}{end}": [100 + more * (path == "mine")]
            for end, more in ends.items()
            for path in ("driver", "mine")
        },
    )
    added = {
        row["case"]: row["overhead"]["value"]
        for row in launchbench.json("show")["results"]
        if row["overhead"]
    }
    assert added == {f"go/mine{end}": more for end, more in ends.items()}


def forget_the_pairing():
    """Leave the store as a release that did not pair would have written it."""
    for file in Path("store").glob("*.json.gz"):
        run = json.loads(gzip.decompress(file.read_bytes()))
        for row in run["results"]:
            row.update(overhead=None, overheads=[], driver_time=None)
        file.write_bytes(gzip.compress(json.dumps(run).encode()))


@pytest.mark.parametrize("repetitions", [1, 5])
def test_a_rise_that_the_drivers_drift_would_hide_fails_against_an_unpaired_history(repetitions):
    noise = random.Random(1)

    def night(day, overhead):
        driver = [noise.gauss(3000, 300)] * repetitions
        store(day, {"go/driver": driver, "go/mine": [each + noise.gauss(overhead, 3) for each in driver]})

    for day in range(1, 13):
        night(day, 200)
    forget_the_pairing()
    launchbench("check")
    for day in (13, 14, 15):
        night(day, 320)
    (slower,) = (
        each for each in launchbench.json("check", code=1)["comparisons"] if each["verdict"] == "slower"
    )
    assert (slower["case"], slower["paired"]) == ("go/mine", True)
    assert slower["delta_ns"] == pytest.approx(120, abs=8)

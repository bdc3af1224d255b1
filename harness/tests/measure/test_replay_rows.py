"""How the rows of the paths that replay are paired, marked and judged."""

from dataclasses import replace

import pytest

from launchbench.core import readings
from launchbench.core.runs import Estimate, Row


def test_the_gate_reads_a_replayed_row_over_its_own_baseline():
    plain = Row(
        "c.c", "p", "ok", overhead=Estimate(-1700, -1750, -1650), overheads=[-1690, -1710], driver_time=3400
    )
    replayed = replace(plain, overhead_over_replay=Estimate(150, 140, 160), overheads_over_replay=[149, 151])
    assert (readings.measurement(plain)[0], readings.driver_time(plain)) == (-1700, 3400)
    assert readings.measurement(replayed)[:2] == (150, 10)
    assert (readings.per_process(replayed), readings.driver_time(replayed)) == ([149, 151], 1550)


@pytest.mark.parametrize("path", ["culite-replay", "py-culite-replay"])
def test_a_row_says_whether_it_was_replayed(quick_run, path):
    _, run = quick_run
    rows = {row["case"]: row for row in run["results"] if row["path"] == path}
    for case, kind, is_paired in (
        ("launch.launch_small_kernel", "replayed", True),
        ("pattern.kernels_100", "replayed", True),
        ("pattern.new_grid", "not_replayed", True),
        ("launch.launch_cooperative", "not_replayed", False),
    ):
        row = rows[case]
        assert row["differences"][0]["kind"] == kind, case
        assert (row["overhead_over_replay"] is not None) == is_paired, case
        assert row["overhead"] is not None
        assert row["overhead_over_packed"] is None


def test_the_table_marks_replayed_rows_and_names_those_that_fell_back(quick_run):
    command, run = quick_run
    table = " ".join(command("show", run["id"], "--all").stdout.split())
    assert "\N{DOUBLE DAGGER} launches through a graph" in table
    assert "add to driver-replay" in table
    assert "fell back to the plain launch in launch_ex_attributes" in table

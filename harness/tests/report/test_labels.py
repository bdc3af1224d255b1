"""What a reader must be told beside a figure: its metric, its run, and how its path differs."""

import re
from dataclasses import replace

import pytest

from launchbench.core import units
from launchbench.core.runs import Distribution, Estimate, Row
from launchbench.report.charts import launch, run_chart, snapshot
from launchbench.report.charts.canvas import WIDE, Canvas
from launchbench.report.charts.snapshot import Footnote
from launchbench_worker.differences import NO_CALL

COUNTED = {"unit": "instructions", "metric": "instructions"}


def page(site, pattern):
    (file,) = site.glob(pattern)
    return file.read_text()


@pytest.fixture(scope="module")
def noted(make):
    """Twelve common notes, and one rare one on other work."""
    rows = []
    for number in range(24):
        driver, row = make.rows(f"a.case_{number}", 100, {"py-cupy": 50})
        rows += [driver, replace(row, note=f"adds {number // 2} cuCtxGetDevice")]
    driver, row = make.rows("a.cached", 100, {"py-cupy": -50})
    return make.run(1, [*rows, driver, replace(row, note=NO_CALL.text, differences=[NO_CALL])])


@pytest.fixture(scope="module")
def site(make, noted, tmp_path_factory):
    calls = Distribution(5000, 25, 9000, 12000, None, driver_p50=8770)
    rows = make.rows("latency.round_trip", 9000, {}, distribution=calls)
    rows += make.rows(make.EMPTY, 3800, {"culite": 10})
    timed = replace(noted, results=noted.results[-8:] + rows, settings=replace(noted.settings, quick=True))
    rows = make.rows(make.EMPTY, 300, {"culite": 70}, **COUNTED)
    counted = [make.run(2, rows, branch="topic"), make.run(3, rows, dirty=True)]
    return make.site(tmp_path_factory.mktemp("labels"), [timed, *counted], "--pairs", 1)


def test_a_file_always_has_the_notes_on_other_work(noted, tmp_path):
    run_chart.save(noted, tmp_path / "run.svg", everything=True)
    drawn = (tmp_path / "run.svg").read_text()
    assert "† py-cupy (cached): makes no driver call." in drawn
    assert "have 2 more of these notes" in drawn


def test_a_page_never_folds_the_notes_on_other_work(site):
    overhead = page(site, "pages/overhead-*")
    unfolded = re.sub("<details.*?</details>", "", overhead, flags=re.DOTALL)
    assert "† py-cupy (cached): makes no driver call." in unfolded
    assert "</a>†<small>" in overhead
    assert "py-cupy†" in page(site, "pages/history-*")


def test_a_note_is_not_claimed_for_another_paths_cases():
    note = "makes no driver call"
    rows = [Row("a.get", "py-cupy", "ok", note=note, differences=[NO_CALL]), Row("a.set", "py-cupy", "ok")]
    rows += [Row("a.get", "py-numba", "ok"), Row("a.set", "py-numba", "ok", note=note, differences=[NO_CALL])]
    texts = [f"† py-cupy (get): {note}.", f"† py-numba (set): {note}."]
    assert snapshot.footnotes(rows) == [Footnote(text, other_work=True) for text in texts]


def test_a_note_is_kept_for_its_kind_and_not_for_its_first_letter():
    notes = [Footnote("† is a compiler's name"), Footnote("makes no call", other_work=True)]
    assert snapshot.split_notes(notes, 0) == ([notes[1]], [notes[0]])


def test_a_chart_of_one_path_names_it(site):
    assert 'data-pick="py-cupy"' in page(site, "pages/overhead-*")


def test_percentiles_stand_beside_the_drivers_from_the_same_processes(site):
    assert re.search(r"9.00 µs</td>\s*<td[^>]*>8.77 µs</td>", page(site, "pages/launch-*"))


def test_a_rate_is_the_runs_own_with_its_overheads_interval(make):
    added = Estimate(1000, 0, 3000)
    row = Row("threads.threads_2", "culite", "ok", median=9999, overhead=added, per_second=500_000)
    canvas = Canvas(WIDE)
    launch.threads(snapshot.of([make.run(1, [row])])).draw(canvas)
    assert canvas.tooltips[0].lines == ["culite: 500k/s", row.case, "250k/s to 1.00M/s"]


def test_counts_are_never_called_times(site, make):
    assert "The count of driver" in page(site, "pages/overhead-*")
    compared = page(site, "pages/compare-*")
    assert f"{make.EMPTY} (instructions)" in compared
    assert '<span class="small">instructions</span>' in compared
    assert units.round_quantity(100, "instructions") == "100 instructions"
    rows = [row for case in (make.EMPTY, make.MANY) for row in make.rows(case, 300, {}, **COUNTED)]
    assert launch.all_charts(snapshot.of([make.run(1, rows)])) == []


def test_the_front_pages_chart_says_what_runs_it_is_of(site):
    front = page(site, "index.html")
    assert "Quick runs are among them." in front
    assert "Some of the code was not committed." in front

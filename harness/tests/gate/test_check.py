from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest

from launchbench.core import run_file
from launchbench.core.runs import Estimate, Row, Source
from launchbench.core.settings import config
from launchbench.experiments import remeasure
from launchbench.gate import check, history
from launchbench.support.errors import MeasureError


def test_a_regression_is_suspected_confirmed_and_fails_until_accepted(nights):
    good = nights.repeat(20, 160)[-1]
    assert nights.verdict() == "same"
    (first,) = nights.repeat(1, 260, driver_version="999")
    assert nights.verdict() == nights.verdict("check", "--strict", code=3) == "inconclusive"
    for more in (1, 30):
        nights.repeat(more, 260, driver_version="999")
        (found,) = nights.json("check", code=1)["comparisons"]
        assert found["delta_ns"] == pytest.approx(100, abs=3)
        assert [found[name] for name in ("low", "ratio", "high")] == pytest.approx(
            [3260 / 3160] * 3, abs=3e-3
        )
        assert found["low"] < found["ratio"] == pytest.approx(3260 / 3160, abs=1e-3)
        assert found["onset"]["commit"] == first.environment.commit
        assert found["onset"]["previous_commit"] == good.environment.commit
        assert found["onset"]["causes"] == [{"what": "driver_version", "before": "500.0", "after": "999"}]
    nights("accept")
    assert nights.verdict() == "same"
    assert [step["accepted"] for step in nights.json("changes")["changes"]] == [True]
    nights.repeat(2, 330)
    assert nights.verdict(code=1) == "slower"


def test_a_history_too_noisy_to_show_a_large_rise_is_not_called_the_same(nights):
    for overhead in (100, 190, 30, 150, 60, 200, 20, 120, 90, 170, 40, 100):
        nights.repeat(1, overhead)
    (found,) = nights.json("check")["comparisons"]
    assert (found["verdict"], found["reason_code"], found["onset"]) == ("inconclusive", "too_noisy", None)
    assert found["delta_high"] > found["before"] / 2
    assert "No regression found" in nights("check")
    nights("check", "--strict", code=3)


def test_a_fix_passes_at_once_and_a_lost_gain_fails(nights):
    nights.repeat(10, 160)
    nights.repeat(10, 260)
    nights.repeat(1, 160)
    assert nights.verdict() != "slower"
    nights.repeat(10, 100)
    nights.repeat(2, 160)
    assert nights.verdict(code=1) == "slower"


@pytest.mark.parametrize("overhead", [0, -1700])
def test_an_overhead_may_be_zero_or_negative(nights, overhead):
    nights.repeat(12, overhead)
    assert nights.verdict() == "same"
    nights.repeat(2, overhead + 200)
    assert nights.json("check", code=1)["comparisons"][0]["delta_ns"] == pytest.approx(200, abs=4)


def test_the_drivers_own_time_is_gated_only_on_request(nights):
    for time in [3000] * 10 + [4000] * 3:
        nights.add(Row("launch.empty", "driver", "ok", median=time), nights.row(160))
    assert nights.verdict() == "slower"
    Path("launchbench.toml").write_text('[[threshold]]\npath = "driver"\ngate = true')
    nights("check", code=1)


@pytest.mark.parametrize("repeats", [1, 2, 3])
def test_two_percent_more_instructions_fail_at_once_on_a_branch(nights, repeats):
    def counted(total):
        values = [total + each / 2 for each in range(repeats)]
        overhead = Estimate(total - 300, total - 301, total - 299)
        row = Row("launch.empty", "py-culite", "ok", None, "instructions", total, overhead, driver_time=300)
        return replace(row, metric="instructions", values=values, overheads=[each - 300 for each in values])

    nights.add(counted(1000))
    nights.add(counted(900), branch="topic")
    nights.add(counted(1001), branch="topic")
    assert nights.verdict() == nights.verdict("compare", "latest~2", "latest") == "same"
    nights.add(counted(1020), branch="topic")
    assert nights.verdict(code=1) == nights.verdict("compare", "latest~3", "latest", code=1) == "slower"


@pytest.mark.parametrize(("again", "verdict"), [(260, "slower"), (160, "same")])
def test_a_suspect_is_measured_again_once_and_for_all(nights, again, verdict):
    nights.repeat(10, 160)
    (run,) = nights.repeat(1, 260)
    asked = []

    def measurer(_run, suspects):
        asked.append([(each.case, each.path) for each in suspects])
        return replace(run, id=f"2030{len(asked)}", results=[nights.row(again)])

    past = history.load(nights.store, config.Config())
    report = remeasure.settle(check.newest(past, config.Config())[0], past, config.Config(), measurer)
    assert asked == [[("launch.empty", "py-culite")]]
    assert report.comparisons[0].verdict == nights.verdict(code=int(verdict == "slower")) == verdict
    assert run_file.read(nights.store.find("latest")).id == run.id


def test_a_suspect_is_known_by_its_code_and_keeps_its_verdict_if_measuring_fails(nights):
    nights.repeat(10, 160)
    nights.repeat(1, 260)
    past = history.load(nights.store, config.Config())
    report = check.newest(past, config.Config())[0]
    report = replace(report, comparisons=[replace(each, reason="reworded") for each in report.comparisons])
    measurer = Mock(side_effect=MeasureError("planted"))
    settled = remeasure.settle(report, past, config.Config(), measurer)
    assert (measurer.call_count, settled.comparisons) == (1, report.comparisons)
    assert [warning.endswith("planted") for warning in settled.warnings].count(True) == 1


def test_a_real_recheck_refutes_a_made_up_suspect(nights):
    chosen = ("--driver", "null", "--quick", "--filter", "ctx_get_current", "--paths", "py-ctypes")
    nights("run", *chosen, "--branch", "main")
    real = run_file.read(nights.store.find("latest"))
    nights.store.find("latest").unlink()
    (row,) = (each for each in real.results if each.path == "py-ctypes")
    for day in range(1, 10):
        overhead = 1e9 if day == 9 else 10 * row.overhead.value
        overheads = [overhead] * row.processes
        made_up = replace(row, overhead=Estimate(overhead, overhead - 1, overhead + 1), overheads=overheads)
        nights.store.add(replace(real, id=f"2999010{day}", date=f"2999-01-0{day}", results=[made_up]))
    assert nights.verdict("check", "--no-remeasure") == "inconclusive"
    assert nights.json("check")["comparisons"][0]["reason_code"] == "spike"


@pytest.mark.parametrize(
    ("rows", "status"),
    [([], "vanished"), ([("error", "it broke")], "error"), ([("skipped", "no cupy")], "vanished")],
)
def test_a_lost_row_fails_until_accepted(nights, rows, status):
    nights.add(nights.row(160), nights.row(50, case="event.query"))
    for _ in range(2):
        nights.add(nights.row(160), *(Row("event.query", "py-culite", *row) for row in rows))
        assert [(each["case"], each["status"]) for each in nights.json("check", code=3)["missing"]] == [
            ("event.query", status)
        ]
    nights("compare", "latest~2", "latest", code=3)
    nights("accept", "event")
    nights("check")
    assert len(nights.json("check", "--all")["reports"]) == 1


def test_narrowing_revising_and_importing_another_program_lose_nothing(nights):
    for _ in range(2):
        nights.add(nights.row(160), nights.row(50, case="event.query"))
    nights.add(nights.row(160), replace(nights.row(500, case="event.query"), revision=2))
    assert nights.json("check")["comparisons"][0]["reason_code"] == "no_history"
    as_stored = "--quick leaves the startup cases out, unless --filter chooses them"
    nights.add(nights.row(160), Row("event.query", "py-culite", "skipped", as_stored))
    nights("check")
    narrowed = nights.add(nights.row(160), settings={"filters": ["launch"]})
    assert len(nights.json("check", "--all")["comparisons"]) == 2
    for number, name in enumerate("abab"):
        rows = [Row(name, "", "ok", median=1)]
        nights.store.add(
            replace(narrowed, id=f"2999{number}", results=rows, settings=None, source=Source("", "", ""))
        )
    assert nights.verdict() == "same"


def test_a_budget_fails_once_the_whole_interval_is_over(nights):
    for _ in range(2):
        nights.add(replace(nights.row(1010), overhead=Estimate(1010, 990, 1030)))
    for limit, verdict, code in [("1.1 us", "within", 0), ("1 us", "inconclusive", 0), ("900 ns", "over", 1)]:
        Path("launchbench.toml").write_text(
            f'[[budget]]\ncase = "launch"\npath = "py-*"\noverhead = "{limit}"'
        )
        assert nights.json("check", code=code)["budgets"][0]["verdict"] == verdict


def test_nothing_to_compare_is_not_a_pass(nights):
    assert "no run to check" in nights("check", code=3)
    nights.repeat(1, 160)
    assert [each["reason_code"] for each in nights.json("check", code=3)["comparisons"]] == ["no_history"]
    assert "Nothing to compare" in nights("check", code=3)


def test_names_stay_text_in_every_output(nights):
    name = "BM<a|b>[/red] *x* @you \x1b]]>"
    for overhead in [160] * 8 + [260] * 3:
        nights.add(nights.row(overhead, case=name), nights.row(160))
    Path("launchbench.toml").write_text('repository_url = "https://example.org/r.git"')
    assert "[/red]" in nights("check", "--junit", "out/j.xml", code=1)
    suite = ElementTree.parse("out/j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert suite.find("testcase[failure]").get("name") == name.replace("\x1b", "\ufffd") + " py-culite"
    page = nights("check", "--markdown", "-", code=1)
    assert r"| slower | BM\<a\|b\>\[/red\] \*x\* \@&#8203;you" in page
    assert f"(<https://example.org/r/commit/{nights.runs[8].environment.commit}>)" in page
    nights("accept")
    nights("check")


@pytest.mark.parametrize("case", ["event.event_query", "mine.from_a_plug_in"])
@pytest.mark.parametrize(("table", "code"), [("basic", 3), ("extended", 0)])
def test_a_run_narrowed_to_a_table_misses_that_tables_rows(nights, table, code, case):
    for _ in range(2):
        nights.add(nights.row(160), nights.row(50, case=case))
    nights.add(nights.row(160), settings={"filters": [table]})
    assert len(nights.json("check", code=code)["missing"]) == (table == "basic")


@pytest.mark.parametrize(("again", "verdict"), [(160, "same"), (260, "slower")])
def test_a_fix_that_one_run_cannot_show_is_measured_again(nights, again, verdict):
    for overhead in (156, 164, 160, 158, 162, 264, 256, 260):
        nights.repeat(1, overhead)
    (run,) = nights.repeat(1, 181)
    (found,) = nights.json("check", "--no-remeasure", code=1)["comparisons"]
    assert found["reason_code"] == "may_be_fixed"
    measurer = Mock(
        side_effect=[replace(run, id=f"2030{at}", results=[nights.row(again)]) for at in range(3)]
    )
    past = history.load(nights.store, config.Config())
    report = remeasure.settle(check.newest(past, config.Config())[0], past, config.Config(), measurer)
    assert (report.comparisons[0].fails, measurer.called) == (verdict == "slower", True)


def test_a_fall_to_an_earlier_level_is_called_a_recovery(nights):
    for overhead in (160, 160, 160, 260, 260, 160):
        nights.repeat(1, overhead)
    (found,) = nights.json("check")["comparisons"]
    assert (found["verdict"], found["reason_code"]) == ("same", "recovered")


def test_the_runs_from_before_a_subject_are_no_history_of_it(nights):
    for _ in range(3):
        nights.add(nights.row(160), settings={"as_installed": True})
    nights.repeat(3, 900)
    nights("check", code=1)
    Path("launchbench.toml").write_text('[subject]\npaths = ["py-culite"]')
    assert nights.verdict() == "same"


def test_a_rise_far_within_its_noise_is_not_named(nights):
    for overhead in (100, 400):
        overheads = [overhead + each for each in (-9000, -4000, 0, 4000, 9000)]
        nights.add(replace(nights.row(overhead), overheads=overheads, overhead=Estimate(overhead, -9e3, 9e3)))
    assert "largest unconfirmed" not in " ".join(nights("compare", "latest~1", "latest").split())

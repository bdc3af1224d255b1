"""Exit code 0 means that everything expected was judged."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from files_of_tools import Imports
from repository import commit, git

from launchbench.core.runs import Row


@pytest.fixture
def imports(nights):
    return Imports()


def failing(found):
    return [each["case"] for each in found["comparisons"] if each["verdict"] == "slower"]


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize("programs", [2, 32])
def test_every_program_of_a_night_is_judged(imports, programs, commits):
    for night in range(8):
        files = [
            imports.gbench(night + number / 500, {f"BM_{number}": 300 if night > 5 and not number else 100})
            for number in range(programs)
        ]
        imports("import", *files, *(["--commit", f"{night:07x}"] if commits else []))
    for found in (imports.json("check", code=1), imports.json("check", "--all", code=1)):
        assert (failing(found), found["coverage"]["judged"]) == (["BM_0"], programs)
    assert (
        imports("check", code=1).splitlines()[-1].endswith(f"Judged {programs} of {programs} gated series.")
    )
    imports("accept")
    imports("check")


def test_the_files_of_two_tools_make_one_night(imports):
    for night in range(8):
        imports("import", imports.pytest(night, {"t.py::a": 300 if night > 5 else 100}))
        imports("import", imports.gbench(night + 0.01, {"b": 100}))
    found = imports.json("check", code=1)
    assert (failing(found), len(found["reports"])) == (["t.py::a"], 2)
    assert "Judged 2 of 2" in imports("check", code=1).splitlines()[-1]


@pytest.mark.parametrize("tool", ["gbench", "pytest"])
@pytest.mark.parametrize("later", [-0.01, 0.01])
def test_a_program_that_stops_arriving_is_missing_until_it_is_accepted(imports, tool, later):
    for night in range(8):
        imports("import", imports.gbench(night, {"a": 100}))
        if night < 4:
            imports("import", getattr(imports, tool)(night + later, {"b": 100}))
        elif night < 6:
            assert [each["case"] for each in imports.json("check", code=3)["missing"]] == ["b"]
            imports("check", "--all", code=3)
            if night == 5:
                imports("accept")
        else:
            assert "Judged 1 of 2 gated series (1 retired)." in imports("check")


def test_a_program_that_is_run_once_more_leaves_the_others_expected(imports):
    for night in range(3):
        imports("import", imports.gbench(night, {"b": 100}), imports.gbench(night + 0.01, {"a": 100}))
    imports("import", imports.gbench(2.1, {"a": 100}))
    assert imports.json("check")["coverage"]["judged"] == 2


def test_narrower_runs_hide_nothing_from_all(nights):
    for overhead in [160] * 8 + [480] * 2:
        nights.add(nights.row(overhead), nights.row(50, case="event.query"))
    for _ in range(40):
        nights.add(nights.row(50, case="event.query"), settings={"filters": ["event"]})
    assert "Judged 1 of 2 gated series (1 left out)." in nights("check")
    assert failing(nights.json("check", "--all", code=1)) == ["launch.empty"]


def test_two_tables_of_one_commit_make_one_night(nights):
    for night, overhead in enumerate([160] * 8 + [480] * 2):
        first = nights.add(nights.row(overhead), settings={"filters": ["launch"]}, commit=f"{night:07x}")
        second = replace(first, id=first.id + "1", results=[nights.row(50, case="event.query")])
        nights.store.add(replace(second, settings=replace(first.settings, filters=["event"])))
    assert failing(nights.json("check", code=1)) == ["launch.empty"]


def test_neither_a_budget_nor_the_drivers_rows_make_up_for_a_history(nights):
    Path("launchbench.toml").write_text('[[budget]]\noverhead = "1 ms"')
    nights.repeat(1, 160)
    nights("check", code=3)
    absent = Row("launch.empty", "py-cupy", "skipped", "CuPy is not installed")
    for _ in range(3):
        nights.add(Row("launch.empty", "driver", "ok", median=3000), absent, settings={"paths": ["py-cupy"]})
    nights("check", code=3)
    nights("compare", "latest~1", "latest", code=3)


def test_a_run_of_nothing_but_the_driver_says_why(nights):
    chosen = ("--driver", "null", "--quick", "--filter", "ctx_get_current", "--paths", "py-cupy")
    assert "py-cupy" in nights("run", *chosen, code=3)


def test_strict_fails_on_a_budget_that_holds_nothing(nights):
    nights.repeat(8, 160)
    nights("check", "--strict")
    Path("launchbench.toml").write_text('[[budget]]\ncase = "lanuch"\noverhead = "1 ns"')
    nights("check")
    assert "lanuch" in nights.json("check", "--strict", code=3)["gaps"][0]


def test_strict_fails_on_repetitions_that_fail(imports):
    for night in range(8):
        file = imports.gbench(night, {"a": 100})
        document = json.loads(file.read_text())
        for row in document["benchmarks"][1:] if night == 7 else ():
            row |= {"error_occurred": True, "error_message": "out of memory"}
        file.write_text(json.dumps(document))
        imports("import", file)
    imports("check")
    for command in (["check"], ["compare", "latest~1", "latest"]):
        assert "4 of 5 repetitions" in imports.json(*command, "--strict", code=3)["gaps"][0]


@pytest.mark.parametrize("with_git", [True, False])
@pytest.mark.parametrize("host", ["rig", "other"])
def test_an_old_commit_that_arrives_last_is_not_the_newest(imports, with_git, host):
    git("init", "-q", "-b", "main")
    commits = [commit() if with_git else f"{number:07x}" for number in range(9)]
    for night, each in enumerate(commits):
        date = 8 - night if with_git else night
        imports("import", imports.gbench(date, {"a": 300 if night > 6 else 100}), "--commit", each)
    imports("import", imports.gbench(9, {"a": 100}, host_name=host), "--commit", commits[2])
    assert failing(imports.json("check", code=1)) == ["a"]


def test_a_date_in_the_future_is_named_and_hides_nothing(imports):
    assert "in the future" in imports.warnings("import", imports.gbench(9000, {"a": 100}))
    for night in range(8):
        imports("import", imports.gbench(night, {"a": 300 if night > 5 else 100}))
    assert "in the future" in " ".join(imports.json("check", code=1)["warnings"])
    imports("check", "--all", code=1)


def test_the_age_of_a_stale_file_is_named(imports):
    file = imports.gbench(0, {"a": 100}, date=str(datetime.now(UTC) - timedelta(days=731)))
    for _ in range(2):
        assert "2 years old" in imports.warnings("import", file)
    assert "2 years old" in " ".join(imports.json("check", code=3)["warnings"])
    assert "old" not in imports.warnings("import", imports.gbench(0, {"a": 100}, date=str(datetime.now(UTC))))


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ({"python": "3.12.1"}, {"python": "3.13.0"}, 1),
        ({"compiler_flags": "-O3"}, {"compiler_flags": "-O2"}, 1),
        ({}, {"label": "g++-14"}, 1),
        ({"dirty": True}, {"dirty": False}, 1),
        ({}, {"gpu": "Another GPU"}, 3),
    ],
)
@pytest.mark.parametrize("regressed", [True, False])
def test_a_new_history_is_held_to_the_one_that_it_replaces(nights, old, new, code, regressed):
    nights.repeat(10, 160, **old)
    for more in (2, 40):
        nights.repeat(more, 480 if regressed else 160, **new)
        for options in ([], ["--all"]):
            found = nights.json("check", *options, code=code * regressed)["comparisons"][0]
            assert found["after"] / found["before"] == pytest.approx(3 if regressed else 1, rel=0.05)
    nights("accept")
    nights("check")
    nights.repeat(2, 1500, **new)
    nights("check", code=1)


def test_the_first_night_of_a_new_history_names_the_rise(nights):
    nights.repeat(10, 160, python="3.12")
    nights.repeat(1, 480, python="3.13")
    assert "largest unconfirmed rise" in nights("check", code=3)


def test_faster_machines_do_not_pass_for_a_fix(nights):
    nights.repeat(10, 160)
    nights.repeat(3, 320)
    for gpu in ("Faster GPU", "Fastest GPU"):
        nights.repeat(6, 160, gpu=gpu)
        assert nights.json("check", code=3)["comparisons"][0]["reason_code"] == "other_testbed"
    nights("accept")
    nights("check")


def test_a_new_history_expects_the_series_of_the_old_one(nights):
    for _ in range(3):
        nights.add(nights.row(160), nights.row(50, case="event.query"), python="3.12")
    nights.repeat(3, 160, python="3.13")
    assert [each["case"] for each in nights.json("check", code=3)["missing"]] == ["event.query"]
    nights("accept")
    nights("check")


def test_a_cell_that_is_added_replaces_nothing(nights):
    nights.repeat(10, 160, compiler="gcc")
    for _ in range(4):
        (run,) = nights.repeat(1, 160, compiler="gcc")
        clang = replace(run.environment, compiler="clang")
        nights.store.add(replace(run, id=run.id + "1", environment=clang, results=[nights.row(320)]))
        assert not any(each["inherited"] for each in nights.json("check", "--all")["comparisons"])


def history_in(unit, values):
    lines = [f"2026-01-{day:02},c{day},work,{value},{unit}\n" for day, value in enumerate(values, 1)]
    Path(file := f"{len(values)}-{values[-1]}.csv").write_text(
        "date,commit,benchmark,value,unit\n" + "".join(lines)
    )
    return file


@pytest.mark.parametrize(
    "unit",
    ["GFLOPS", "TFLOP/s", "fps", "QPS", "IOPS", "Gbps", "Hz", "ops/ms", "items_per_second", "tokens/min"],
)
def test_a_rate_that_halves_is_slower(nights, unit):
    nights("import", history_in(unit, [100] * 8 + [50] * 3))
    assert nights.verdict(code=1) == nights.json("changes")["changes"][0]["worse"] * "slower"
    assert unit == "TFLOP/s" or f"100 -> 50.0 {unit}" in nights("check", code=1)
    assert nights.verdict("compare", history_in(unit, [100]), history_in(unit, [10]), code=1) == "slower"


def test_the_dashboard_shows_a_rate_in_its_own_unit(nights):
    nights("import", history_in("GFLOPS", [100] * 8 + [50] * 3))
    nights("report", "--out", "site", "--pairs", "9")
    assert (
        "from <b>100 GFLOPS</b> to <b>50.0 GFLOPS</b> (\N{MINUS SIGN}50.0%)"
        in Path("site/index.html").read_text()
    )
    assert [page.name for page in Path("site").rglob("*.html") if "inverse GFLOPS" in page.read_text()] == []


@pytest.mark.parametrize(
    ("unit", "better"),
    [
        *dict.fromkeys(["bytes/cycle", "GB/J", "ns/day", "%"]).items(),
        ("errors/s", "lower"),
        ("cycles/byte", "lower"),
    ],
)
def test_no_direction_is_guessed(nights, unit, better):
    nights("import", history_in(unit, [100] * 8 + [300] * 3))
    nights("check", code=1 if better else 3)


@pytest.mark.parametrize(("better", "code"), [("higher", 1), ("lower", 0)])
def test_an_unknown_unit_is_not_judged_until_a_setting_gives_its_direction(nights, better, code):
    nights("import", history_in("score", [100] * 8 + [50] * 3))
    assert nights.json("check", code=3)["comparisons"][0]["reason_code"] == "no_direction"
    nights("compare", "latest~5", "latest", code=3)
    assert nights.json("changes")["changes"] == []
    Path("launchbench.toml").write_text(f'[[threshold]]\nmetric = "score"\nbetter = "{better}"')
    nights("check", code=code)


@pytest.mark.parametrize("others", [{}, {"a": 100}])
def test_an_earlier_run_of_the_night_does_not_cover_a_row_that_fails(imports, others):
    for hour in range(6):
        file = imports.gbench(hour / 24, {**others, "b": 100})
        failure = '"name": "b", "error_occurred": true' if hour > 3 else '"name": "b"'
        file.write_text(file.read_text().replace('"name": "b"', failure))
        imports("import", file, "--commit", "abcdef1")
    assert [each["status"] for each in imports.json("check", code=3)["missing"]] == ["error"]


def test_a_program_may_run_more_often_than_another(imports):
    for night in range(4):
        imports("import", *(imports.gbench(night + turn / 1000, {"a": 100}) for turn in range(3)))
        imports("import", *(imports.gbench(night + turn / 100, {"b": 100}) for turn in (1, 2, 3, 4)))
    assert imports.json("check")["coverage"]["judged"] == 2


def test_a_program_is_overdue_however_close_the_nights_are(imports):
    for number, name in enumerate("ababab" + "aaaa"):
        imports("import", imports.gbench(number / 1000, {name: 100}))
    imports("check", code=3)


def test_a_cell_whose_files_stop_is_missing(imports):
    for night in range(7):
        for python in ("3.12.1", "3.13.0")[night > 4 :]:
            file = imports.pytest(night, {"t.py::a": 100})
            file.write_text(file.read_text().replace("3.12.1", python))
            imports("import", file)
    assert "Python 3.12" in imports.json("check", code=3)["missing"][0]["reason"]
    imports("accept")
    imports("check")


def test_all_judges_runs_with_uncommitted_changes_too(nights):
    nights.repeat(8, 160)
    nights.repeat(3, 480, dirty=True)
    nights("check", "--all", code=1)


def test_a_run_from_the_future_lacks_no_newer_series(imports):
    for night in (0, 9000, 1, 2):
        imports("import", imports.gbench(night, {"a": 100} | ({"b": 100} if night in (1, 2) else {})))
    imports("check")


def test_a_commit_that_lands_between_two_machines_hides_neither(imports):
    for night in range(8):
        first = imports.gbench(night, {"a": 300 if night > 5 else 100})
        imports("import", first, "--machine", "first", "--commit", f"{night:07x}")
        imports(
            "import",
            imports.gbench(night + 0.05, {"a": 100}),
            "--machine",
            "second",
            "--commit",
            f"{night + 50:07x}",
        )
    imports("check", code=1)


def test_the_cells_of_a_matrix_may_end_in_any_order(imports):
    for night in range(6):
        for late, python in enumerate(("3.12.1", "3.13.0")[:: (-1) ** night]):
            file = imports.pytest(night + late / 100, {"t.py::a": 100})
            file.write_text(file.read_text().replace("3.12.1", python))
            imports("import", file)
            assert not night or imports.json("check")["missing"] == []

"""A series' name depends on the benchmark alone, and no two benchmarks share one."""

import json
import shutil
from pathlib import Path

import pytest
from files_of_tools import Imports

FIRST_NAMING = Path(__file__).with_name("first_naming")
"""Eight nights that the release imported from `released_files`."""
LOAD = "tests/test_json.py::test_load"
SMALL, LARGE = (f"BM_read[/home/ada/data/{size}/a.bin]" for size in ("small", "large"))


@pytest.fixture
def imports(nights):
    return Imports()


def released_files(imports):
    for night in range(8):
        yield imports.pytest(night, {LOAD: 100})
        yield imports.gbench(night + 0.01, {SMALL: 100, LARGE: 900, "BM_open[/home/ada/b.bin]": 100})


def verdicts(found):
    return {each["case"]: each["verdict"] for each in found["comparisons"]}


def test_a_new_neighbour_renames_nothing(imports):
    for night in range(10):
        times = {LOAD: 100} if night < 8 else {LOAD: 300, "tests/test_xml.py::test_load": 900}
        imports("import", imports.pytest(night, times))
    assert verdicts(imports.json("check", code=1))[LOAD] == "slower"
    Path("launchbench.toml").write_text('[[threshold]]\ncase = "test_load"\nrelative = "500%"')
    imports("check")


@pytest.mark.parametrize(
    "folder", ["/home/user{}", "/tmp/pytest-{}", "/builds/{}/data", r"C:\Users\u{}\data"]
)
def test_where_a_benchmark_ran_is_no_part_of_its_name(imports, folder):
    for night in range(10):
        imports(
            "import",
            imports.gbench(night, {f"load[{folder.format(night)}/a.bin]": 300 if night > 7 else 100}),
        )
    assert list(verdicts(imports.json("check", code=1)).values()) == ["slower"]


def test_two_benchmarks_of_one_name_stay_apart_with_a_warning(imports):
    assert "order alone" in imports.warnings("import", imports.gbench(0, [("BM_x", 100), ("BM_x", 900)]))
    medians = {row["case"]: row["median"] for row in imports.json("show")["results"]}
    assert medians == pytest.approx({"BM_x": 100, "BM_x'": 900}, rel=0.05)


@pytest.mark.parametrize(
    ("lines", "medians"),
    [
        (["x,70,1", "y,70,5", "x,8,9"], {"x": 1, "y": 5, "x'": 9}),
        (["x,70,1", "y,70,5", "x,70,3"], {"x": 2, "y": 5}),
        (["x,70,1", "y,70,5", "x,71,3", "y,69,5"], {"x": 2, "y": 5}),
    ],
)
def test_namesakes_in_a_csv_are_told_from_repetitions(imports, lines, medians):
    Path("a.csv").write_text(
        "name,iterations,real_time,time_unit\n" + "".join(f"{each},ns\n" for each in lines)
    )
    assert {row["case"]: row["median"] for row in imports.json("show", "a.csv")["results"]} == medians


def test_a_column_that_may_tell_benchmarks_apart_is_named(imports):
    lines = "".join(f"2026-01-01,a,sort,{size},ns,{size}\n" for size in (8, 64))
    Path("a.csv").write_text(f"date,commit,benchmark,value,unit,size\n{lines}")
    assert 'differ in ["size"]' in imports.warnings("import", "a.csv")


@pytest.mark.parametrize("programs", [("./cpu", "b/gpu"), ("build/cpu/bin/gpu", "build/gpu/bin/gpu")])
@pytest.mark.parametrize("unnamed", [0, 8])
def test_two_programs_with_one_name_keep_a_series_each(imports, programs, unnamed):
    for night in range(11):
        first, second = ({"executable": each} if night >= unnamed else {} for each in programs)
        cpu = imports.gbench(night, {"BM_copy": 900}, **first)
        imports("import", cpu, imports.gbench(night + 0.01, {"BM_copy": 200 if night > 7 else 100}, **second))
    (slower, verdict), same = verdicts(imports.json("check", code=1)).items()
    assert (slower[:11], slower[-3:], verdict, same) == ("BM_copy in ", "gpu", "slower", ("BM_copy", "same"))
    assert "1 benchmark regressed" in imports("report", "--out", "site")


def test_a_program_that_is_renamed_keeps_its_series(imports):
    for night in range(10):
        imports(
            "import",
            imports.gbench(night, {"BM_copy": 300 if night > 7 else 100}, executable=f"bench-{night}"),
        )
    assert verdicts(imports.json("check", code=1)) == {"BM_copy": "slower"}


@pytest.mark.parametrize(
    ("options", "context"), [(["--branch", "topic"], {}), ([], {"git_branch": "origin/topic"})]
)
def test_an_unmerged_branch_stays_out_of_main(imports, options, context):
    for night in range(16):
        if 6 <= night < 13:
            imports("import", imports.gbench(night, {"a": 50}, **context), *options)
        else:
            imports("import", imports.gbench(night, {"a": 100}, branch="refs/heads/main"))
    assert verdicts(imports.json("check")) == {"a": "same"}


def test_a_files_own_conditions_are_possible_causes(imports):
    for night in range(10):
        build, time = ("debug", 300) if night > 7 else ("release", 100)
        imports("import", imports.gbench(night, {"a": time}, library_build_type=build, load_avg=[night]))
    (found,) = imports.json("check", code=1)["comparisons"]
    assert found["onset"]["causes"] == [{"what": "library_build_type", "before": "release", "after": "debug"}]


def test_a_history_of_the_first_naming_goes_on_under_the_new_names(imports):
    shutil.copytree(FIRST_NAMING, "store", dirs_exist_ok=True)
    assert all(not each["added"] for each in imports.json("import", *released_files(imports))["imports"])
    for night in (8, 9, 10):
        neighbour = {"tests/test_xml.py::test_load": 900} if night > 8 else {}
        others = imports.gbench(night + 0.01, {LARGE: 900, SMALL: 300, "BM_open[/home/bob/b.bin]": 300})
        imports("import", imports.pytest(night, {LOAD: 300, **neighbour}), others)
    found = imports.json("check", code=1)
    levels = sorted((round(c["before"], -2), round(c["after"], -2)) for c in found["comparisons"])
    assert (levels, found["missing"]) == ([(100, 300)] * 3 + [(900, 900)] * 2, [])
    assert "3 benchmarks regressed" in imports("report", "--out", "site")


def test_a_first_name_that_two_new_ones_match_is_missing(imports):
    shutil.copytree(FIRST_NAMING, "store", dirs_exist_ok=True)
    for night in (8, 9):
        imports("import", imports.pytest(night, {LOAD: 300, "tests/test_xml.py::test_load": 900}))
    assert "test_load" in json.dumps(imports.json("check", code=3)["missing"])


def test_hosts_that_change_their_name_get_a_hint_and_few_pages(imports):
    said = [
        imports.warnings("import", imports.gbench(night, {"a": 100}, host_name=f"job{night}"))
        for night in range(15)
    ]
    assert ["--machine NAME" in each for each in said] == [False] * 2 + [True] * 13
    assert "3 older testbeds" in imports.warnings("report", "--out", "site")

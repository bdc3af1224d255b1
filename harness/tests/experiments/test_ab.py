"""`ab` and `compilers` with real workers, on sides that are copies of the installed build."""

import json
import shutil
import sys
from dataclasses import asdict, replace
from pathlib import Path

import pytest

import culite
from launchbench import _stats
from launchbench.core import run_file
from launchbench.core.cases import NATIVE_DIR
from launchbench.core.runs import Row
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.experiments import ab
from launchbench.experiments.ab import gbench, programs, sides
from launchbench.experiments.ab.experiment import AbResult
from launchbench.experiments.builds import folder
from launchbench.experiments.compilers import result
from launchbench.gate import paired
from launchbench.report.site import facts
from launchbench.support.errors import InputError


def prebuilt(place, addition=""):
    layout = place / "layout-0"
    shutil.copytree(Path(culite.__file__).parent, layout / "culite")
    shutil.copy(culite._core.__file__, layout / "culite")
    shutil.copy(NATIVE_DIR / "liblaunchbench_culite.so", layout)
    for name in (folder.BASELINE, "catalogue.json"):
        shutil.copy(NATIVE_DIR / name, place)
    with (layout / "culite/__init__.py").open("a") as package:
        package.write(addition)
    folder.write(place, folder.Manifest(folder.VERSION, 1))
    return place


@pytest.fixture
def quickly(on_gpu):
    return "--quick", "--max-time", "1", "--driver", "gpu" if on_gpu else "null"


def test_each_side_runs_its_own_culite_and_a_failure_spoils_no_other_row(cli, tmp_path, quickly):
    good, broken = prebuilt(tmp_path / "good"), prebuilt(tmp_path / "broken", "raise RuntimeError('planted')")
    report = cli.json(
        "ab", good, broken, "--filter", "event_query", "--paths", "culite,py-culite", *quickly, code=3
    )
    assert [(each["path"], each["reason"]) for each in report["missing"]] == [
        ("py-culite", "RuntimeError: planted")
    ]
    (row,) = report["comparisons"]
    assert (row["case"], row["path"]) == ("event.event_query", "culite")

    assert not list(cli.store.glob("*.json.gz"))
    (kept,) = cli.store.glob("ab/*")
    assert str(tmp_path) not in (kept / "comparison.json").read_text()
    first = run_file.read(kept / f"{report['against']}{run_file.SUFFIX}")
    assert {each.path: each.processes for each in first.results} == {
        "driver": 6,
        "culite": 6,
        "py-culite": 6,
    }
    second = run_file.read(kept / f"{report['run']}{run_file.SUFFIX}")
    old, new = (next(each for each in run.results if each.path == "culite") for run in (first, second))
    differences = [b - a for a, b in zip(old.overheads, new.overheads, strict=True)]
    stored = _stats.mean_interval(_stats.without_stalls(differences))
    assert (row["delta_ns"], row["delta_low"], row["delta_high"]) == pytest.approx(stored, abs=0.05)
    assert "event_query" in cli("show", first.id).stdout


def test_compare_check_and_the_dashboard_give_the_verdicts_of_ab(cli, tmp_path, quickly):
    both = prebuilt(tmp_path / "old"), prebuilt(tmp_path / "new")
    chosen = ("--filter", "event_create_destroy", "--filter", "stream_query", "--paths", "culite,py-culite")

    def whatever_the_verdict(command, *arguments):
        with cli.start(command, "--json", *arguments) as process:
            return json.loads(process.communicate()[0])

    found = whatever_the_verdict("ab", *both, *chosen, *quickly)
    (cli.store,) = cli.store.glob("ab/*")
    for command in (("compare", "latest~1", "latest"), ("check",), ("check", found["run"])):
        again = cli.json(*command, code=found["exit_code"])
        assert (again["comparisons"], again["means"]) == (found["comparisons"], found["means"])
    (track,) = facts.gather(Store(cli.store), Config()).tracks
    assert len(track.compared) == len(found["comparisons"]) == 4
    assert all(asdict(each) in found["comparisons"] for each, _ in track.compared)
    assert [run.id for run in track.past.runs] == [found["against"], found["run"]]
    cli("report", "--out", tmp_path / "site")
    assert "no step to accept" in cli("accept", "--config", tmp_path / "settings.toml", code=2).stderr

    backwards = whatever_the_verdict("compare", found["run"], found["against"])
    changes = [{(c["case"], c["path"]): c["delta_ns"] for c in r["comparisons"]} for r in (found, backwards)]
    assert changes[1] == pytest.approx({name: -change for name, change in changes[0].items()})
    assert all(str(tmp_path).encode() not in run_file.unpack(file) for file in cli.store.glob("*.gz"))


def test_a_side_s_run_stores_the_time_limit_of_ab(cli):
    options = ("--quick", "--driver", "null", "--filter", "event_query", "--paths", "culite")
    with cli.start("ab", sys.executable, sys.executable, *options) as process:
        process.communicate()
    assert [run_file.read(file).settings.max_time for file in cli.store.glob("ab/*/*.json.gz")] == [30, 30]


def test_every_kind_of_timing_can_take_turns(cli, quickly):
    cases = ("submit", "threads_1", "curesult_construction")
    options = [part for case in cases for part in ("--filter", case)] + ["--paths", "culite,py-pybind11"]
    with cli.start("ab", sys.executable, sys.executable, "--json", *options, *quickly) as process:
        report = json.loads(process.communicate()[0])
    assert not report["missing"]
    assert {each["case"].partition(".")[2] for each in report["comparisons"]} == set(cases)


def test_a_side_without_its_module_never_falls_back_on_the_installed_one(cli, tmp_path, quickly):
    whole, lacking = prebuilt(tmp_path / "whole"), prebuilt(tmp_path / "lacking")
    (lacking / "layout-0/culite/driver.py").unlink()
    options = ("--filter", "event_query", "--paths", "py-pybind11", *quickly)
    report = cli.json("ab", whole, lacking, *options, code=3)
    assert not report["comparisons"]


def test_compilers_takes_prebuilt_folders_and_draws_a_chart(cli, tmp_path, quickly, monkeypatch):
    monkeypatch.setenv("CUDA_LAUNCH_BLOCKING", "1")
    folders = [prebuilt(tmp_path / name) for name in "ab"]
    options = (
        "--filter",
        "event_query",
        "--filter",
        "stream_query",
        "--paths",
        "culite",
    )
    printed = cli("compilers", *folders, *options, *quickly)
    assert "geometric mean, culite:" in printed.stdout
    assert (" -> " in printed.stdout) == bool(shutil.which("valgrind"))
    assert max(map(len, printed.stdout.splitlines())) <= 80
    assert "linked in one order only" in printed.stderr
    assert "noise: CUDA_LAUNCH_BLOCKING is set" in printed.stderr
    (kept,) = cli.store.glob("compilers/*")
    assert (kept / "chart.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("status", ["error", "skipped"])
def test_a_row_that_fails_with_the_first_compiler_counts_too(small_run, notify, monkeypatch, status):
    first = replace(small_run, results=[Row("a.b", "culite", status, "planted")])
    outcome = AbResult([], [first, replace(small_run, results=[])])
    monkeypatch.setattr(ab, "compare", lambda *_: outcome)
    found, _ = result.find([], None, None, notify, count=False)
    assert found.is_whole == (status == "skipped")


def test_a_side_that_fails_after_its_first_process_is_not_judged(cli, tmp_path, quickly):
    mark = tmp_path / "mark"
    once = f"import os\nos.mkdir({str(mark)!r})\n"
    options = ("--filter", "event_query", "--paths", "py-culite", "--workers", "1", *quickly)
    report = cli.json("ab", sys.executable, prebuilt(tmp_path / "once", once), *options, code=3)
    assert not report["comparisons"]
    assert [each["status"] for each in report["missing"]] == ["error"]
    assert "FileExistsError" in report["missing"][0]["reason"]


def test_programs_are_paired_with_their_own_driver_benchmark(cli, quickly):
    program = NATIVE_DIR / "bench_event"
    report = cli.json("ab", program, program, "--filter", "event_query", "--paths", "culite", *quickly)
    rows = {each["path"]: (each["case"], each["paired"]) for each in report["comparisons"]}
    assert rows == {"driver": ("event.event_query", False), "culite": ("event.event_query", True)}


FOREIGN = """#!{python}
import json, sys
options = dict(each[2:].split("=", 1) for each in sys.argv[1:])
if "benchmark_list_tests" in options:
    print("BM_sort<int>/8")
else:
    row = dict(name="BM_sort<int>/8", iterations=1, real_time={time} * int(options["scale"]), time_unit="us")
    json.dump(dict(context={{}}, benchmarks=[row]), open(options["benchmark_out"], "w"))
"""


def test_any_google_benchmark_program_is_a_side(cli, tmp_path):
    has_gpu = Path("/dev/nvidiactl").exists()
    for name, time in (("old", 2), ("new", 3)):
        (tmp_path / name).write_text(FOREIGN.format(python=sys.executable, time=time))
        (tmp_path / name).chmod(0o755)
    report = cli.json("ab", tmp_path / "old", tmp_path / "new", "--quick", "--", "--scale=10", code=1)
    (row,) = report["comparisons"]
    assert (row["case"], row["delta_ns"], row["ratio"], row["verdict"]) == (
        "BM_sort<int>/8",
        10_000,
        1.5,
        "slower",
    )
    assert report["track"]["testbed"]["driver_kind"] == (None if has_gpu else "null")


@pytest.mark.parametrize("greeting", ['print("Using device 0")', 'print("Using device 0: ", end="")'])
def test_what_a_program_prints_as_it_starts_is_no_benchmark(cli, tmp_path, greeting):
    for name, time in (("old", 2), ("new", 3)):
        first, _, rest = FOREIGN.format(python=sys.executable, time=time).partition("\n")
        (tmp_path / name).write_text(f"{first}\n{greeting}\n{rest}")
        (tmp_path / name).chmod(0o755)
    for after, code in (("old", 0), ("new", 1)):
        report = cli.json("ab", tmp_path / "old", tmp_path / after, "--quick", "--", "--scale=1", code=code)
        assert ([each["case"] for each in report["comparisons"]], report["missing"]) == (
            ["BM_sort<int>/8"],
            [],
        )


def test_a_row_that_fails_on_both_sides_is_not_held_against_the_change(small_run):
    assert paired.errors_in(small_run, small_run) == (
        [],
        ["launch.launch_empty_kernel py-ctypes fails on both sides: it broke"],
    )
    assert len(paired.errors_in(small_run, replace(small_run, results=small_run.results[:2]))[0]) == 1


def test_no_listed_benchmark_is_left_out_in_silence(tmp_path):
    file, name = tmp_path / "program", "BM_read<int[2]>//home/ann/input.txt"
    text = FOREIGN.replace('print("BM_sort<int>/8")', 'print("BM_sort<int>/8\\nBM_lost\\nBM_unwanted")')
    text = text.replace(
        "else:", f"else:\n    open({str(tmp_path / 'filter')!r}, 'w').write(options['benchmark_filter'])"
    )
    file.write_text(text.replace("BM_sort<int>/8", name).format(python=sys.executable, time=2))
    file.chmod(0o755)
    choice = gbench.Choice(["BM_read*", "BM_lost"], None, ["--scale=1"], 60)
    experiment = programs.ProgramExperiment([gbench.Programs("it", [file], choice, False, tmp_path)])
    experiment.measure(range(1), None, 1, lambda *_: None)
    (read,) = experiment.runs()[0].results
    assert (read.median, "BM_lost" in experiment.warnings[-1]) == (2000, True)
    assert "ann" not in read.case
    assert (tmp_path / "filter").read_text() == r"^(BM_read<int\[2]>//home/ann/input\.txt|BM_lost)$"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["/bin/true", "/bin/true"], "does not answer as a Google Benchmark program"),
        (["/bin/true", sys.executable], "only with another"),
        ([__file__, __file__], "is not a build folder"),
        ([sys.executable], "two or more sides"),
        ([sys.executable, sys.executable, "no-such-third"], "no-such-third"),
        (["no-such-side", "x" * 999], "no-such-side"),
    ],
)
def test_a_bad_side_is_named(cli, arguments, message):
    assert message in cli("ab", *arguments, "--driver", "null", code=2).stderr


def test_a_name_that_is_both_a_revision_and_a_file_needs_a_prefix(repository, monkeypatch):
    commit = repository.commit({"main/CMakeCache.txt": ""})
    monkeypatch.chdir(repository.folder)
    subject = repository.subject("[subject]")
    with pytest.raises(InputError, match=r"write rev:main or \./main"):
        sides.identify("main", subject)
    assert sides.identify("rev:main", subject) == sides.Side("main", "rev", commit)
    assert [sides.identify(name, subject).kind for name in ("./main", ".", "HEAD")] == [
        "build",
        "tree",
        "rev",
    ]

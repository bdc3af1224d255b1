import gzip
import json
import os
from dataclasses import replace

import pytest

from launchbench.core import run_file
from launchbench.formats import anonymous, json_nodes
from launchbench.formats.kinds import gbench_csv, history_csv
from launchbench.support.errors import InputError

KINDS = ["gbench", "gbench-csv", "pyperf", "pytest-benchmark", "nvbench", "history-csv"]
HISTORY = "date,commit,benchmark,value,unit\n2026-01-01,a,x,0,ns\n2026-01-02,b,x,0,ns\n"


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_of_any_name_age_or_encoding_adds_nothing(desk, examples, kind):
    file = desk.file(examples[kind], "results.txt")
    (first,) = desk.json("import", file)["imports"]
    assert (first["format"], len(first["added"])) == (kind, 1)
    text = file.read_text()
    copies = [desk.file(gzip.compress(text.encode()), "a.csv"), desk.file(text.encode("utf-16"), "b.json")]
    os.utime(copies[0], (1e9, 1e9))
    for again in desk.json("import", file, *copies)["imports"]:
        assert (again["added"], again["already_stored"]) == ([], first["added"])
    assert len(desk.stored()) == 1
    assert desk.json("show", "latest")["results"] == desk.json("show", file)["results"]


@pytest.mark.parametrize("kind", KINDS)
def test_no_user_host_or_folder_is_stored(desk, examples, kind):
    desk("import", desk.file(examples[kind], "rig-7.json"))
    run = run_file.read(desk.stored()[0])
    stored = repr((run.environment, run.results, run.source.name))
    assert [word for word in ("ada", "rig-7", "lab.example", "/home") if word in stored] == []


@pytest.mark.parametrize(
    "name", ["BM_sort<int>/8/64/threads:2", "GET /api/users/7", "test/data/x", "[1,2]*1000", "a / b"]
)
def test_ordinary_names_are_not_scrubbed(name):
    assert anonymous.Scrubber("test", ["/home/x/bench"]).name(name) == name


@pytest.mark.parametrize(
    "name",
    [
        "load[/home/{}/f]",
        "BM_load//Users/{}/f",
        r"load C:\Users\{} Smith\f",
        "ls /home/{}",
        "x[/pool/{}/f.bin]",
    ],
)
def test_a_name_loses_its_folders_and_is_the_same_in_every_home(name):
    first, second = (anonymous.Scrubber(None, []).name(name.format(user)) for user in ("alice", "bob"))
    assert "alice" not in first
    assert (first == second) == ("pool" not in name)


def test_two_hosts_are_two_testbeds_unless_the_user_names_the_machine(desk, examples):
    other = json.loads(json.dumps(examples["gbench"]).replace("rig-7", "rig-8"))
    assert desk.run(examples["gbench"]).environment.machine != desk.run(other).environment.machine
    desk("import", desk.file(other), "--machine", "pool")
    assert desk.json("show")["environment"]["machine"] == "pool"


def test_a_label_that_names_its_host_is_hashed_and_a_gpu_of_that_name_is_kept(desk):
    lines = [f"2026-01-01,a,x,1,ns,{host},{host},NVIDIA H100\n" for host in ("h100", "h200")]
    runs = desk.runs("date,commit,benchmark,value,unit,host,machine,gpu\n" + "".join(lines))
    assert [run.environment.machine for run in runs] == list(map(anonymous.machine_label, ["h100", "h200"]))
    assert runs[0].environment.gpu == "NVIDIA H100"


def test_a_file_with_no_machine_or_date_says_so(desk, examples):
    warnings = desk("import", desk.file(examples["nvbench"])).stderr
    assert "--machine keeps it apart" in warnings
    assert "--date sets another" in warnings


def test_an_unclear_date_can_be_shown_but_is_not_guessed(desk, examples):
    examples["gbench"]["context"]["date"] = "03/04/26 05:06:07"
    assert desk.medians(examples["gbench"])["BM_copy/8"] == 1500
    assert "give it with --date" in desk.refusal(examples["gbench"])
    desk("import", desk.file(examples["gbench"]), "--date", "2026-03-04")
    assert desk.stored()[0].name.startswith("20260304")


def test_options_label_the_run(desk, examples):
    file = desk.file(examples["pyperf"])
    desk("import", file, "--commit", "c1", "--date", "2026-05-01", "--path", "py-cuda-bindings")
    run = desk.json("show", "20260501")
    assert (run["environment"]["commit"], run["date"]) == ("c1", "2026-05-01T00:00:00+00:00")
    assert run["results"][0]["path"] == "py-cuda-bindings"
    desk("import", file, "--commit", "c2", "--date", "2026-05-01")
    assert desk.json("show")["environment"]["commit"] == "c2"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "--date", "soon"], '--date: "soon" is not a date'),
        (["import", "--machine", " "], "--machine: it is empty"),
        (["import", "--commit", "c"], "2 commits of its own"),
        (["import", "absent.json"], "absent.json: No such file"),
        (["show"], "holds 2 runs"),
    ],
)
def test_bad_usage_stores_nothing(desk, arguments, message):
    with pytest.raises(InputError, match=message):
        desk(arguments[0], desk.file(HISTORY), *arguments[1:])
    assert desk.stored() == []


def test_a_grown_history_adds_only_its_new_nights(desk):
    desk("import", desk.file(HISTORY))
    (outcome,) = desk.json("import", desk.file(HISTORY + "2026-01-03,c,x,1,ns\n"))["imports"]
    assert (len(outcome["added"]), len(outcome["already_stored"])) == (1, 2)


def test_a_run_file_is_stored_unchanged_and_once(desk, small_run):
    # A key from a later launchbench must survive.
    document = json.loads(gzip.decompress(run_file.encode(small_run))) | {"later": 1}
    file = desk.file(document)
    desk("import", file, file)
    (stored,) = desk.stored()
    assert json.loads(gzip.decompress(stored.read_bytes())) == document
    with pytest.raises(InputError, match="a different run with its id"):
        desk("import", desk.file(run_file.encode(replace(small_run, seconds=2.0))))
    with pytest.raises(InputError, match="never changes"):
        desk("import", file, "--machine", "m")


def test_a_run_file_cannot_name_a_place_outside_the_store(desk, small_run):
    assert "cannot name a file" in desk.refusal(run_file.encode(replace(small_run, id="../1")))


def test_every_cut_of_a_json_file_is_refused_as_cut_short(desk, examples):
    text = json.dumps(examples["gbench"])
    for end in range(1, len(text), 3):
        assert "line 1, column" in (message := desk.refusal(text[:end]))
        assert "cut short" in message


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (b"hello\n", "it is none of: Google Benchmark CSV"),
        (b'{"a": 1}{"a": 1}', "line 1, column 9: more follows"),
        (b'{"a":' + b"[" * 100 + b"]" * 100 + b"}", "limit of 100 levels"),
        (b"[" * 100_000, "limit of 100 levels"),
        (gzip.compress(HISTORY.encode())[:-9], "the gzip file is cut short"),
        (gzip.compress(HISTORY.encode())[:-8] + bytes(8), "the gzip file is damaged"),
        (gzip.compress(b" " * (3 << 20)), "limit of 2 MiB"),
        (b"{" + b" " * (1 << 20), "limit of 1 MiB of JSON"),
        (HISTORY + "," * 70_000, "line 4: it is longer than the limit"),
        (HISTORY + "2026-01-03,c,x,0,ns\n", "line 4, date: there are more than the limit of 2 runs"),
        (HISTORY + "2026-01-02,b,y,0,ns\n", "line 4, benchmark: there are more than the limit of 1 series"),
        ("name,real_time,time_unit\n" + "a,1,ns\n" * 3, "line 4: there are more than the limit of 2 rows"),
    ],
    ids=range(13),
)
def test_limits_and_damage(desk, monkeypatch, data, message):
    monkeypatch.setattr(run_file, "LARGEST", 2 << 20)
    monkeypatch.setattr(json_nodes, "LARGEST", 1 << 20)
    monkeypatch.setattr(history_csv, "MOST_RUNS", 2)
    monkeypatch.setattr(history_csv, "MOST_SERIES", 1)
    monkeypatch.setattr(gbench_csv, "MOST_ROWS", 2)
    assert message in desk.refusal(data)


def test_the_table_shows_any_name_and_unit_and_zero(desk):
    cells = ["[red]x\x1b[2J,0,ns", "[red]x\x1b[2J,0,ns", "y,900,us", "y,1.1,ms", "z,2,KiB", "w,,ns"]
    file = desk.file("date,commit,benchmark,value,unit\n" + "".join(f"2026-01-01,a,{c}\n" for c in cells))
    table = " ".join(desk("show", file).stdout.split())
    assert "[red]x\ufffd[2J time 0 ns 2 0 ns to 0 ns" in table
    assert "y time 1.000 ms 2 -10.0% to +10.0%" in table
    assert "z memory 2,048 bytes 1" in table
    assert "skipped: w: the file gives no value" in table


def test_the_command_refuses_with_exit_code_2(cli, desk):
    assert "line 2, column 1: the JSON is cut short" in cli("import", desk.file("{\n"), code=2).stderr

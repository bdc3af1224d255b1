import gzip
import json
from dataclasses import replace

import pytest

from launchbench.core import run_file
from launchbench.core.runs import Estimate
from launchbench.core.store import Store
from launchbench.support.errors import InputError
from launchbench_worker.differences import PACKED_LAUNCH


@pytest.fixture
def store(cli, small_run):
    made = Store(cli.store)
    made.check_writable()
    for day in "132":
        made.add(replace(small_run, id=f"2026010{day}-000000-000aaaaaa"))
    return made


@pytest.mark.parametrize(("reference", "day"), [("latest", 3), ("latest~2", 1), ("20260102", 2)])
def test_a_reference_finds_its_run(store, reference, day):
    assert run_file.read(store.find(reference)).id.startswith(f"2026010{day}")


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("latest~3", "has only 3"),
        ("2026", "start of 3 ids"),
        ("*", "is not a file"),
        ("x" * 999, "is not a file"),
    ],
)
def test_a_bad_reference_says_why(store, reference, message):
    with pytest.raises(InputError, match=message):
        store.find(reference)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_write_leaves_nothing(tmp_path, small_run, monkeypatch, failure):
    def fail(_descriptor):
        raise failure

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(failure):
        Store(tmp_path).add(small_run)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("later", [1, float("nan")])
@pytest.mark.parametrize("name", ["caf\u00e9", "caf\udce9"], ids=["accent", "lone surrogate"])
def test_a_run_reads_back_unpacked_and_with_unknown_keys(tmp_path, small_run, encoding, later, name):
    run = replace(small_run, environment=replace(small_run.environment, branch=name, packages={name: name}))
    document = json.loads(gzip.decompress(run_file.encode(run)))
    (tmp_path / "run").write_text(json.dumps(document | {"later": later}), encoding=encoding)
    assert run_file.read(tmp_path / "run") == run
    assert run_file.read(tmp_path / "run", samples=False) == replace(run, samples=[])


def test_a_number_that_is_not_finite_is_never_stored(small_run):
    with pytest.raises(ValueError, match="Out of range"):
        run_file.encode(replace(small_run, seconds=float("nan")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "version 2 needs a newer launchbench"),
        ('"launchbench-run"', '"other"', 'no "format"'),
        ("3700.0", "NaN", r"results\[0\].median: .*got `NotFinite`"),
        ("3700.0", "-Infinity", r"results\[0\].median: .*got `NotFinite`"),
        ("151.0", "1e999", r"results\[1\].overhead.low: .*got `NotFinite`"),
        ("151.0", "1" + "0" * 400, r"results\[1\].overhead.low: .*out of range"),
        ('"version":1', '"version":"1"', "version must be a whole number"),
        ('"seconds":1.0', '"seconds":1.0,', "line 1 column"),
        ("3700.0", '"3700"', r"results\[0\].median: Expected `float.*got `str`"),
        ('"status":"error"', '"status":"fine"', r"results\[2\].status"),
        ('"controls"', '"kontrols"', "missing required field `controls`"),
        ("[1,2,3]", "[" * 100000, "recursion|Stack overflow"),
    ],
    ids=range(12),
)
def test_a_damaged_file_is_refused_with_its_place(tmp_path, small_run, old, new, message):
    (tmp_path / "run").write_text(gzip.decompress(run_file.encode(small_run)).decode().replace(old, new))
    with pytest.raises(InputError, match=message):
        run_file.read(tmp_path / "run")


def test_every_truncation_is_refused(tmp_path, small_run):
    whole = run_file.encode(small_run)
    for size in range(len(whole)):
        (tmp_path / "cut").write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut cannot be read"):
            run_file.read(tmp_path / "cut")


def test_show_prints_the_numbers_and_the_reason(cli, store):
    table = " ".join(cli("show", "--all").stdout.split())
    assert "launch_empty_kernel 3,700 ±7.0 +160 ±9 resolution" in table
    assert "error: py-ctypes; launch.launch_empty_kernel: it broke" in table


def test_a_path_with_the_faster_call_is_also_shown_against_it(cli, store, small_run):
    row = replace(small_run.results[1], note=PACKED_LAUNCH.text, overhead_over_packed=Estimate(931, 900, 962))
    store.add(replace(small_run, id="20270101", results=[row]))
    _, over_packed = " ".join(cli("show", "--all").stdout.split()).split("add to driver-packed")
    assert "launch_empty_kernel +931 ±31" in over_packed


def test_show_of_an_empty_store_says_how_to_fill_it(cli):
    assert "`launchbench run` makes one" in cli("show", code=2).stderr


def test_stored_text_stays_text(cli, store, small_run, tmp_path):
    odd = "[/red] $5_{x$ :smile: \x1b[2J"
    store.add(replace(small_run, id="20270101", environment=replace(small_run.environment, machine=odd)))
    table = cli("show", "--chart", tmp_path / "chart.svg").stdout
    assert "[/red] $5_{x$ :smile: \ufffd[2J" in table
    assert "$5_{x$" in (tmp_path / "chart.svg").read_text()

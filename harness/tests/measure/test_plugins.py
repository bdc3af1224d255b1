"""A user's own paths and cases."""

from pathlib import Path

import pytest

from launchbench.measure import selection
from launchbench.support.errors import InputError
from launchbench_worker.differences import Kind
from launchbench_worker.protocol import ReasonCode

EXAMPLE = Path(__file__).parents[3] / "benchmarks" / "examples" / "cffi_plugin.py"
HEAD = "from launchbench_worker.api import *\nfrom launchbench_worker.paths.py_ctypes import PyCtypes\n"
MINE = """
class Mine(Binding):
    name, module = "mine", "json"
    def parse(self): return Operation(timed("value = int('7')", "value"), check=lambda value: value == 7)
    def idle(self): return lambda batch: None
    def lie(self): return Operation(timed("value = 6", "value"), check=lambda value: value == 7)
"""


@pytest.fixture
def plugin(tmp_path):
    def write(text, name="my plug-in.py"):
        (tmp_path / name).write_text(HEAD + text)
        return tmp_path / name

    return write


def test_the_cffi_example_is_paired_counted_stored_and_gated(cli, on_gpu):
    pytest.importorskip("cffi")
    chosen = ("--plugin", EXAMPLE, "--paths", "py-cffi", "--driver", "gpu" if on_gpu else "null", "--quick")
    cases = [
        part for name in ("mine", "launch_16_args", "ctx_get_device", "submit") for part in ("--filter", name)
    ]
    run = cli.json("run", *chosen, *cases)
    rows = {row["case"]: row for row in run["results"] if row["path"] == "py-cffi"}
    assert [(row["status"], len(row["overheads"])) for row in rows.values()] == [("ok", 5)] * 4
    kinds = {case: [each["kind"] for each in row["differences"]] for case, row in rows.items()}
    assert kinds["mine.launch_and_query"] == [Kind.ADDED_CALLS]
    assert rows["mine.launch_and_query"]["calls"] == {"cuLaunchKernel": 1, "cuStreamQuery": 1}
    assert kinds["launch.launch_16_args"] == [Kind.PACKED_LAUNCH, Kind.OTHER_LAUNCH]
    assert rows["latency.submit"]["distribution"]["calls"] > 0
    assert "cffi" in run["environment"]["packages"]
    assert run["settings"]["plugins"] == ["cffi_plugin.py"]
    compared = cli.json("compare", "latest", "latest")["comparisons"]
    assert {row["case"] for row in compared if row["path"] == "py-cffi"} == set(rows)


def test_a_case_with_no_baseline_is_all_overhead_and_its_check_counts(cli, plugin):
    file = plugin(
        MINE
        + 'CASES = [Case("own.parse", "parse"), Case("own.lie", ""), Case("own.idle", "")]\nprint("chatter")'
    )
    run = cli.json(
        "run", "--quick", "--driver", "null", "--plugin", file, "--filter", "own", "--paths", "mine"
    )
    parse, lie, idle = run["results"]
    assert "without doing an operation for each entry" in idle["reason"]
    assert (parse["driver_time"], parse["overheads"]) == (0, parse["values"])
    assert (lie["reason_code"], lie["reason"]) == (
        ReasonCode.FAILED,
        "wrong effect: the case's own check failed on the result 6",
    )


def test_a_plugin_may_add_a_case_to_a_built_in_path(plugin):
    file = plugin('class More(PyCtypes):\n    def extra(self): ...\nCASES = [Case("own.extra", "more")]')
    chosen = selection.select(["own"], None, [file])
    assert chosen.plan() == {"py-ctypes": ["own.extra"]}


def test_an_entry_point_needs_no_flag(plugin, tmp_path, monkeypatch):
    plugin(MINE + 'CASES = [Case("own.parse", "parse")]', "my_binding_bench.py")
    info = tmp_path / "my_binding-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-binding\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[launchbench.plugins]\nmine = my_binding_bench\n")
    monkeypatch.syspath_prepend(tmp_path)
    chosen = selection.select(["own"], None)
    assert (chosen.plugins, chosen.plan()) == (["my_binding_bench"], {"mine": ["own.parse"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def (", "SyntaxError"),
        ("import not_installed_anywhere", "No module named 'not_installed_anywhere'"),
        ("raise SystemExit(0)", "SystemExit"),
        ("", "no subclass of Binding, and no CASES"),
        ("class Mine(Binding): name = 'x'", "Mine needs a `module`"),
        ("class Mine(Binding): name, module = 'a,b', 'json'", "must be letters, digits"),
        ("class Mine(Binding): name, module = 'driver', 'json'", "already a path named driver"),
        ("class Mine(Binding): name, module = 'py-ctypes', 'json'", "already a path named py-ctypes"),
        ("class Mine(PyCtypes):\n    def device_get(self): ...", "replaces device_get of py-ctypes"),
        (MINE + "    def stream_querry(self): ...", "is it stream_query?"),
        (MINE + "    chart_colour = 'red'", "colour of mine must be a pair"),
        (MINE + "    chart_colour = ('#123456', 'url(x)')", "colour of mine must be a pair"),
        (
            MINE + "    from launchbench_worker.api import Difference\n"
            "    launch_note = Difference('early', 'work_ahead')",
            "not a valid Kind",
        ),
        (MINE + "    chart_marker = '+'", "marker of mine must be one of"),
        (MINE + "CASES = ['own.parse']", "is not a Case"),
        (MINE + "CASES = [Case('parse', '')]", "not of the form group.name"),
        (MINE + "CASES = [Case('startup.parse', '')]", "group startup is the catalogue's own"),
        (MINE + "CASES = [Case('own.parse', '')] * 2", "already a case named own.parse"),
        (MINE + "CASES = [Case('own.other', '')]", "no path has the method other"),
        (MINE + "CASES = [Case('own.parse', '', batch=0)]", "batch of own.parse"),
        (MINE + "CASES = [Case('own.parse', '', threads=2)]", "may set only"),
        (MINE + "CASES = [Case('own.parse', '', baseline='launch.nothing')]", "'launch.nothing', is not"),
    ],
)
def test_a_bad_plugin_is_refused_with_its_name_and_the_cause(plugin, text, message):
    with pytest.raises(InputError, match=r"my plug-in\.py cannot be used") as refusal:
        selection.select([], None, [plugin(text)])
    assert message in str(refusal.value)

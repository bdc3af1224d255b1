import html
import json
import re
import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import single_chart
from typer.testing import CliRunner

from launchbench.core import units
from launchbench.core.runs import Row
from launchbench.core.settings import config
from launchbench.core.store import Store
from launchbench.report.charts import output, palette
from launchbench.report.site import build, facts, front, render
from launchbench.support.errors import InputError

PLOT = Path(__file__).parents[3] / "scripts/plot.py"


def text_of(file):
    page = re.sub(r"<script.*?</script>", "", file.read_text(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def only(site, pattern):
    (file,) = site.glob(f"pages/{pattern}")
    return text_of(file)


def test_every_link_leads_somewhere_and_no_folder_is_named(nightly):
    for file in (nightly / "site").rglob("*.*"):
        assert str(nightly) not in file.read_text()
        links = re.findall(r'(?:href|src)="([^"#?]+)', file.read_text()) if file.suffix == ".html" else []
        for link in links:
            assert link.startswith("https://example.org/project/") or (file.parent / link).is_file()


def test_the_front_page_has_the_verdicts_of_check(nightly, make):
    options = ("--store", nightly / "store", "--config", nightly / "launchbench.toml", "--json")
    (last_full,) = (nightly / "store").glob("20260124-*")
    checked = json.loads(make.command("check", last_full.name[:20], *options).stdout)
    slower = [each for each in checked["comparisons"] if each["verdict"] == "slower"]
    page = text_of(nightly / "site/index.html")
    assert len(slower) == 2
    for each in slower:
        assert (
            f"{units.quantity(each['after'], sign='+')} {units.quantity(each['delta_ns'], sign='+')}" in page
        )
    for each in (each for each in slower if each["before"] > 0):
        low, ratio, high = (
            units.percent(1 + each[key] / each["before"]) for key in ("delta_low", "delta_ns", "delta_high")
        )
        assert f"{units.quantity(each['delta_ns'], sign='+')} {ratio} {low} to {high}" in page
    assert "2 slower 1 over budget" in page
    assert "* py-culite: passes one packed buffer." in page


def test_the_heading_the_tile_and_the_list_count_the_same_series(make, tmp_path):
    """Both rows jump on the last night, but the driver's is not gated."""
    rows = [make.rows("a.b", 1000 + 300 * (n == 9), {"culite": 100 + 900 * (n == 9)}, n) for n in range(10)]
    site = make.site(tmp_path, [make.run(night, each) for night, each in enumerate(rows)], "--pairs", 0)
    page = text_of(site / "index.html")
    assert "No regression confirmed, 1 inconclusive" in page
    assert "0 no longer measured 1 inconclusive" in page
    assert "Inconclusive, and cannot fail the check (1)" in page
    (history,) = site.glob("pages/history-*")
    assert history.read_text().count('data-status="inconclusive"') == 1


def test_launch_answers_in_words(nightly):
    page = only(nightly / "site", "launch-test-gpu-gcc-*")
    assert "With 512 arguments a launch takes 5.90 µs on driver, and up to 10.9 µs on py-ctypes." in page
    assert "A graph completes sooner from 2 kernels. It never does on py-ctypes." in page
    assert "the graph never wins" in page
    assert "With 8 threads the rate is 2.00M/s on driver." in page
    assert "launchbench run --filter threads" in only(nightly / "site", "launch-null-*")


def test_a_series_that_packs_does_not_look_free(nightly):
    for file in (nightly / "site").glob("pages/series-launch-launch_512_args-py-culite-*"):
        assert "+900 ns ±20 over driver-packed" in text_of(file)
    assert "+900 ns over packed" in only(nightly / "site", "history-test-gpu-gcc-*")


def test_overhead_is_of_the_main_branch_even_when_it_is_dirty(make, tmp_path):
    runs = [
        make.run(night, make.rows("a.b", 100 * night, {}), **environment)
        for night, environment in ((1, {}), (2, {"dirty": True}), (3, {"branch": "trial"}))
    ]
    (track,) = facts.gather(Store(make.store(tmp_path, runs)), config.Config()).tracks
    assert track.newest.timed("a.b")["driver"].median == 200
    assert track.newer_runs == 2


def test_an_empty_store(make, tmp_path):
    assert "No runs yet launchbench run measures" in text_of(make.site(tmp_path, []) / "index.html")


def test_a_single_run_beside_a_damaged_file(make, tmp_path):
    store = make.store(tmp_path / "store", [make.run(1, make.rows("a.b", 10, {}))])
    (store / "2027.json.gz").write_text("{")
    done = make.command("report", "--out", tmp_path / "site", "--store", store, "--json")
    built = json.loads(done.stdout)
    assert (built["summary"], built["runs"], built["series"]) == ("The newest run cannot be read", 1, 1)
    assert "2027.json.gz" in built["problems"][0]
    assert "1 file in the store could not be read" in text_of(tmp_path / "site/index.html")
    assert "Not compared" in only(tmp_path / "site", "series-*")


def test_an_all_zero_series(make, tmp_path):
    rows = [Row("zero", "", "ok", median=0.0, values=[0.0])]
    site = make.site(tmp_path, [make.run(night, rows) for night in range(8)], "--pairs", 1)
    assert "Nothing regressed" in text_of(site / "index.html")
    assert "Same the check's verdict 0 ns" in only(site, "series-*")
    for file in site.rglob("*.html"):
        assert not re.search(r"\b(nan|inf|None)\b", file.read_text())


def test_a_case_that_began_to_fail_is_not_called_fine(make, tmp_path):
    runs = [make.run(night, make.rows("a.b", 10, {"py-ctypes": 200}, night)) for night in range(3)]
    runs.append(make.run(3, [*make.rows("a.b", 10, {}), Row("a.b", "py-ctypes", "error", "it broke")]))
    site = make.site(tmp_path, runs, "--pairs", 0)
    assert "1 benchmark no longer measured" in text_of(site / "index.html")
    assert "Error on py-ctypes, in 1 case: it broke" in only(site, "overhead-*")


def test_the_front_page_stays_small_when_everything_regresses(make, tmp_path):
    def night(number):
        rows = [
            make.rows(f"a.case_{n}", 1000, {"culite": 100 + 900 * (number > 7)}, number) for n in range(60)
        ]
        return make.run(number, [row for case in rows for row in case])

    gathered = facts.gather(Store(make.store(tmp_path / "store", map(night, range(11)))), config.Config())
    site = render.Site(
        tmp_path, [gathered.tracks[0].testbed], gathered.settings, gathered.commits, False, {}, {}
    )
    front.write(site, gathered, front.sections(gathered))
    assert "60 benchmarks regressed" in text_of(tmp_path / "index.html")
    assert "20 more in History" in text_of(tmp_path / "index.html")
    assert (tmp_path / "index.html").stat().st_size < 60_000


def test_only_an_earlier_report_is_replaced(make, tmp_path, monkeypatch):
    site = make.site(tmp_path, [make.run(1, make.rows("a.b", 10, {}))])
    (stale,) = site.glob("pages/series-*")
    shutil.rmtree(tmp_path / "store")
    (site / "assets/mine").mkdir()
    mine = [site / name for name in ("CNAME", "pages/about.html", "assets/mine/logo.svg")]
    for file in mine:
        file.write_text("mine")
    with monkeypatch.context() as patch:
        patch.setattr(build, "_run", lambda *_: Path("/dev/full").write_text("x"))
        with pytest.raises(InputError, match="No space left"):
            make.site(tmp_path, [])
    assert stale.exists()
    make.site(tmp_path, [])
    assert sorted(file.name for file in site.iterdir()) == ["CNAME", "assets", "index.html", "pages"]
    assert not stale.exists()
    make.site(tmp_path, [])
    assert [file.read_text() for file in mine] == ["mine"] * 3
    with pytest.raises(InputError, match="CNAME is a file"):
        make.command("report", "--out", mine[0], "--store", tmp_path / "store")

    (site / "index.html").write_text("my own page")
    with pytest.raises(InputError, match="not part of an earlier report"):
        make.site(tmp_path, [])
    assert (site / "index.html").read_text() == "my own page"


def test_unlike_testbeds_are_compared_only_when_asked(make, tmp_path):
    runs = [make.run(night, make.rows("a.b", 10, {}), gpu=f"GPU {night}") for night in (1, 2)]
    runs[0] = replace(runs[0], results=[replace(runs[0].results[0], note="is cached")])
    for text, cause in (("latest", "two runs and a comma"), ("latest~1,latest", "--unlike")):
        with pytest.raises(InputError, match=cause):
            make.site(tmp_path, runs, "--compare", text)
    site = make.site(tmp_path, runs, "--compare", "latest~1,latest", "--unlike")
    assert "different testbeds" in only(site, "compare-*")
    assert "* driver: is cached." in only(site, "compare-*")


@pytest.fixture(scope="module")
def plot(nightly):
    app = runpy.run_path(str(PLOT))["app"]
    options = ("--store", nightly / "store", "--config", nightly / "launchbench.toml")
    return lambda *given: CliRunner().invoke(app, [*map(str, given + options)], catch_exceptions=False).stdout


def test_plot_writes_any_chart_in_any_format(plot, make, tmp_path):
    assert {"overhead", "overhead-launch", "latency", "graphs", "threads"} < set(
        plot("--testbed", "gpu gcc").split()
    )
    plot("graphs", "--run", "latest", "--out", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    plot("compare", "--run", "latest~9", "--run", "latest~1", "--out", tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    plot(
        "history",
        "--testbed",
        "gpu gcc",
        "--case",
        make.EMPTY,
        "--path",
        "py-culite",
        "--out",
        tmp_path / "a.svg",
    )
    assert "check's verdict: slower" in text_of(tmp_path / "a.svg")


def test_a_history_with_a_wild_point_and_a_branch_is_saved_in_every_format(make, tmp_path):
    runs = [make.run(n, make.rows("a.b", 10, {"culite": 9000 if n == 9 else 100}, n)) for n in range(60)]
    runs.append(make.run(60, make.rows("a.b", 10, {"culite": 101}), branch="trial"))
    (track,) = facts.gather(Store(make.store(tmp_path / "store", runs)), config.Config()).tracks
    single = single_chart.history(track, "a.b", "culite", None)
    for kind, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")):
        output.save(single.chart, single.environment, single.provenance, tmp_path / f"a.{kind}")
        assert (tmp_path / f"a.{kind}").read_bytes().startswith(start)
    assert "Rings: runs outside the baseline. Arrowheads: off the scale." in single.chart.caption


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["overhead"], "--testbed words that fit just one"),
        (["threads", "--testbed", "null"], "no chart 'threads', only overhead"),
        (["history", "--testbed", "null", "--case", "launch.launch_512_args"], "give --path"),
        (["compare", "--run", "latest"], "--run twice"),
    ],
)
def test_plot_names_what_is_wrong(plot, tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        plot(*arguments, "--out", tmp_path / "a.png")
    assert not list(tmp_path.iterdir())


def test_plot_does_not_mix_the_null_driver_with_a_gpu(plot, nightly, tmp_path):
    runs = [option for file in (nightly / "store").glob("20260103-*") for option in ("--run", file)]
    with pytest.raises(InputError, match="cannot mix testbeds"):
        plot("overhead", *runs, "--out", tmp_path / "a.png")


@pytest.mark.parametrize(("name", "ending"), [("sound", ""), ("broken", "raise ImportError")])
def test_a_plug_in_of_the_settings_has_its_colour_if_it_loads(make, tmp_path, monkeypatch, name, ending):
    monkeypatch.setattr(palette, "_styles", {})
    (tmp_path / "launchbench.toml").write_text('plugins = ["mine.py"]')
    (tmp_path / "mine.py").write_text(
        "from launchbench_worker.api import Binding\n"
        f"class Mine(Binding): name, module, chart_colour = '{name}', 'json', ('#00838f', '#4dd0e1')\n"
        f"{ending}"
    )
    runs = [make.run(1, make.rows("a.b", 1000, {name: 100}))]
    site = make.site(tmp_path, runs, "--config", tmp_path / "launchbench.toml")
    declared = "light-dark(#00838f, #4dd0e1)" in (site / "assets/palette.css").read_text()
    used = any("var(--path-00838f)" in page.read_text() for page in site.rglob("*.html"))
    assert declared == used == (name == "sound")

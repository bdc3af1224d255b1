"""What `run` and `show` print and draw by default."""

import html
import re
import struct
from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commands import Commands
from repository import commit, git

from launchbench.cli import console
from launchbench.core.runs import Control, Estimate, Row
from launchbench.core.store import Store
from launchbench.measure.selection import built_in
from launchbench_worker.catalogue import HEADLINE
from launchbench_worker.differences import Difference, Kind
from launchbench_worker.protocol import ReasonCode

EMPTY, SAXPY = HEADLINE
launchbench = Commands()


@pytest.fixture
def add(small_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (store := Store(Path("store"))).check_writable()

    def store_run(rows, driver=3000, quick=False, **environment):
        cases = dict.fromkeys(row.case for row in rows)
        drivers = [Row(case, "driver", "ok", median=driver, values=[driver] * 5) for case in cases]
        controls = [Control(case, Estimate(0, -20, 20), 20) for case in cases]
        day = len(store.files()) + 1
        names = {"id": f"202601{day:02d}-000000-000aaaaaa", "date": f"2026-01-{day:02d}T00:00:00+00:00"}
        names["settings"] = replace(small_run.settings, quick=quick)
        names["environment"] = replace(small_run.environment, **environment)
        store.add(replace(small_run, **names, results=drivers + rows, controls=controls, samples=[]))

    return store_run


def row(path, added, margin=5, case=EMPTY, driver=3000):
    overheads = [added + step * margin / 2 for step in (-1, -0.5, 0, 0.5, 1)]
    kinds = [Difference(Kind.REPLAYED, "replays")] if "replay" in path else []
    overhead = Estimate(added, added - margin, added + margin)
    return Row(
        case,
        path,
        "ok",
        median=driver + added,
        overhead=overhead,
        overheads=overheads,
        driver_time=driver,
        processes=5,
        differences=kinds,
        note="replays" if kinds else None,
    )


def line_of(text, start):
    (line,) = (each for each in text.splitlines() if each.strip().startswith(start))
    return line


def test_every_path_fits_on_one_screen_and_in_a_picture_that_is_wider_than_tall(add):
    paths = [path for path in built_in().paths if path not in ("driver", "driver-packed")]
    for slower in (1, 3):
        rows = [
            row(path, slower * 1.45**at * 30, case=case)
            for case in (*HEADLINE, "a.b")
            for at, path in enumerate(paths)
        ]
        add([*rows, Row.failed("a.c", "culite", ReasonCode.FAILED, "it broke " * 50)])
    screen = launchbench("show", "--chart", "run.png")
    assert len(screen.splitlines()) <= 45
    assert max(map(len, screen.splitlines())) <= 80
    for ranking in screen.split("\n\n")[1:3]:
        assert [path for path in paths if path not in ranking] == []
    assert "slower: " in screen
    assert "launchbench check" in screen.splitlines()[-1]
    width, height = struct.unpack(">II", Path("run.png").read_bytes()[16:24])
    assert width > height


def test_the_ranking_is_by_the_whole_call_and_leaves_noise_and_replays_apart(add):
    add(
        [
            row("py-cupy", 3000),
            row("py-culite", 150),
            row("culite", 12),
            row("py-numba", 900, 2000),
            row("culite-replay", -1500),
        ]
    )
    screen = launchbench("show")
    assert [line.split()[0] for line in screen.splitlines() if "the fastest" in line] == [
        "driver",
        "py-culite",
        "py-cupy",
    ]
    assert line_of(screen, "py-cupy").endswith("2.00 times the fastest")
    assert line_of(screen, "as fast").endswith(": culite")
    assert line_of(screen, "too noisy").endswith(": py-numba")
    assert line_of(screen, "not ranked").endswith("culite-replay 1,500 ns")


def test_an_impossible_figure_is_never_shown(add):
    add([row("py-ctypes", -1904, driver=903), row("py-culite", 150, driver=903)], driver=903)
    for options in ([], ["--all"]):
        assert "1,904" not in launchbench("show", *options, "--chart", "run.svg")
        assert "1.90 " not in "|".join(ElementTree.parse("run.svg").getroot().itertext())


def test_a_filter_prints_its_own_rows(add):
    add(
        [
            row(path, 100, case=case)
            for case in (EMPTY, "event.event_query")
            for path in ("culite", "py-culite")
        ]
    )
    table = launchbench("show", "--filter", "event", "--paths", "py-culite")
    assert ("event_query" in table, "launch_empty" in table, " culite" in table) == (True, False, False)
    assert "matches no case" in launchbench("show", "--filter", "nothing", code=2)


def test_missing_peers_are_one_line_with_the_command_and_one_path_gets_its_other_cases(add):
    missing = [
        Row.failed(EMPTY, path, ReasonCode.UNSUPPORTED, "it is not there")
        for path in ("py-cupy", "py-triton")
    ]
    add([row("mine", 100), row("mine", 200, case=SAXPY), row("mine", 70, case="event.event_query"), *missing])
    screen = launchbench("show")
    assert line_of(screen, "To add") == "To add py-cupy, py-triton: scripts/setup all-peers-cu13"
    assert "+70" in line_of(screen, "event_query")


def test_neighbours_whose_intervals_overlap_are_marked_as_tied(add):
    add([row("py-culite", 200, 30), row("py-ctypes", 240, 30), row("py-cupy", 400, 30)])
    lines = launchbench("show").splitlines()
    assert [line.split()[0] for line in lines if line.startswith("=")] == ["=py-ctypes", "="]


def test_the_widest_figures_of_a_gpu_are_not_cut(add):
    add([row("py-jax", 117_316, 23_001)])
    assert line_of(launchbench("show"), "py-jax").endswith("times the fastest")


def test_the_paths_that_show_leaves_out_are_not_called_lost(add):
    for _ in range(2):
        add([row("py-culite", 200), row("py-cupy", 900)])
    assert "no longer measured" not in launchbench("show", "--paths", "py-culite")
    add([row("py-culite", 200)])
    assert "1 no longer measured" in launchbench("show")


def test_the_screen_the_check_and_the_dashboard_give_the_same_verdicts(add):
    """The rise is three runs old, so the last two runs alone would show nothing."""
    for night in range(11):
        rise, drift = 400 * (night > 7), night % 3
        steady = [row("py-cupy", 900 + drift), row("py-ctypes", 300 + 400 * drift, 900)]
        add([row("py-culite", 200 + rise + drift), *steady])
    counts = Counter(
        each["verdict"] for each in launchbench.json("check", code=1)["comparisons"] if each["gated"]
    )
    assert counts == {"slower": 1, "same": 1, "inconclusive": 1}
    screen = launchbench("show")
    assert line_of(screen, "Against") == "Against earlier runs: 1 slower, 1 inconclusive, 1 same."
    assert "launch_empty_kernel on py-culite" in line_of(screen, "slower")
    launchbench("report", "--out", "site", "--pairs", "0")
    page = " ".join(re.sub("<[^>]*>", " ", Path("site/index.html").read_text()).split())
    assert "1 slower 0 over budget 0 no longer measured 1 inconclusive 0 faster 1 same" in page
    assert "driver is fastest, at 3.00 µs." in page


def test_a_branch_with_no_history_is_compared_with_its_last_run(add):
    for added in (200, 600):
        add([row("py-culite", added)], branch="topic")
    assert line_of(launchbench("show"), "Since") == "Since the run of 2026-01-01 00:00 UTC: 1 slower."


def next_command(screen):
    return screen.rpartition("launchbench ")[2].split()


def test_rows_that_only_a_branch_has_are_compared_too_and_the_next_command_shows_them(add):
    for _ in range(3):
        add([row("py-culite", 200)])
    for added in (900, 9000):
        add([row("py-culite", 200), row("py-cupy", added)], branch="topic")
    screen = launchbench("show")
    assert line_of(screen, "Against") == "Against earlier runs: 1 slower, 1 same."
    add([row("py-culite", 200)])
    assert "py-cupy" in launchbench(*next_command(screen), code=1)
    assert "no earlier run" in launchbench("show", "latest~2", "--paths", "py-cupy")


def test_the_next_command_is_about_the_run_that_is_shown(add):
    for night in range(14):
        add([row("py-culite", 200 + night % 3 + 400 * (7 < night < 11))])
    assert "py-culite" in launchbench(*next_command(launchbench("show", "latest~3")), code=1)


def test_a_run_outside_the_store_is_compared_with_the_one_before(add):
    for added in (200, 600):
        add([row("py-culite", added)])
    outside = max(Path("store").glob("*.json.gz")).rename("outside.json.gz")
    assert "1 slower" in launchbench("show", outside)


def test_a_lost_row_and_a_budget_are_told_where_nothing_can_be_compared(add):
    Path("launchbench.toml").write_text('[[budget]]\npath = "py-culite"\noverhead = "100 ns"\n')
    add([row("py-culite", 200)])
    assert "1 over budget" in launchbench("show")
    add([Row.failed(EMPTY, "py-culite", ReasonCode.FAILED, "it broke")])
    assert "1 no longer measured" in launchbench("show")


def test_no_name_is_broken_in_the_table_of_check(add, monkeypatch):
    monkeypatch.setattr(console.out.console, "_width", 80)
    for night in range(11):
        add([row("py-cuda-bindings-v2", 11_200 + 14_000 * (night > 7), 900), row("py-cupy", 9 + night, 900)])
    table = launchbench("check", code=1)
    assert {EMPTY, "py-cuda-bindings-v2"} <= set(" ".join(table.splitlines()[:-1]).split())
    assert max(map(len, table.splitlines()[:-1])) <= 80


def test_a_table_ends_with_the_verdicts_on_its_own_rows(add):
    for night in range(11):
        add([row("py-culite", 200 + night % 3 + 400 * (night > 7)), row("py-culite", 200, case=SAXPY)])
    assert "Against earlier runs: 1 slower." in launchbench("show", "--filter", "launch_empty_kernel")
    assert "Against earlier runs: none slower, 1 same." in launchbench("show", "--filter", "saxpy")


def test_the_dashboard_names_the_commit_and_the_added_call_and_ranks_the_slower_code(add, small_run):
    git("init", "-q", "-b", "main")
    good, bad = commit(), commit()
    for night in range(11):
        calls = {"cuLaunchKernel": 1} | ({"cuCtxGetDevice": 1} if night > 7 else {})
        own = replace(row("py-culite", 200 + night % 3 + 400 * (night > 7)), calls=calls)
        add([own], quick=night > 0, commit=bad if night > 7 else good)
    launchbench("report", "--out", "site", "--pairs", "0")
    page = " ".join(html.unescape(re.sub("<[^>]*>", "", Path("site/index.html").read_text())).split())
    assert (
        f"slower since {bad[:9]}, \N{LEFT DOUBLE QUOTATION MARK}change\N{RIGHT DOUBLE QUOTATION MARK}."
        in page
    )
    assert "driver calls of cuCtxGetDevice: 0 -> 1" in page
    assert "py-culite (1.20 times as long)" in page


def test_on_a_full_screen_the_widely_used_and_ones_own_keep_their_bars_on_one_scale(add):
    known = ["py-cupy", "py-torch", "py-triton", "mine"]
    paths = [*(path for path in built_in().paths if path not in known and "driver" not in path), *known]
    paths = [path for path in paths if path not in ("py-numba", "py-jax")]
    steps = {EMPTY: 100, SAXPY: 500}
    add([row(path, steps[case] * at, case=case) for case in HEADLINE for at, path in enumerate(paths, 1)])
    screen = launchbench("show")
    assert "others, in times the fastest" in screen
    bars = [line.split()[0] for line in screen.splitlines() if "\N{FULL BLOCK}" in line]
    assert [bars.count(path) for path in known] == [2] * len(known)
    assert len({line for line in screen.splitlines() if line.startswith(" driver ")}) == 1


def test_no_path_saves_more_than_the_drivers_time_that_is_shown_beside_it(add):
    add([row("py-ctypes", -527, driver=700), row("py-culite", 150, driver=514)], driver=514)
    launchbench("report", "--out", "site")
    pages = [page.read_text() for page in Path("site/pages").glob("overhead-*")]
    for text in (launchbench("show", "--all"), *pages):
        assert ("unsteady" in text, "527 " in text) == (True, False)


def test_an_inconclusive_quick_run_leads_to_a_full_one_and_a_first_run_to_the_dashboard(add):
    add([row("py-culite", 200, 400)], quick=True)
    assert next_command(launchbench("show"))[0] == "report"
    add([row("py-culite", 210, 400)], quick=True)
    assert next_command(launchbench("show"))[0] == "run"


def test_the_suggested_commands_follow_a_case_that_can_be_counted(add):
    for night in range(11):
        rise = night % 3 + 400 * (night > 7)
        rows = [row("py-culite", 200 + rise), row("py-culite", 200 + 2 * rise, case="threads.threads_1")]
        add(rows, commit=("b" if night > 7 else "a") * 40)
    launchbench("report", "--out", "site", "--pairs", "0")
    assert f"launchbench bisect {EMPTY}" in Path("site/index.html").read_text()


def test_one_very_slow_path_does_not_flatten_the_other_bars(add):
    add([row("py-culite", 300), row("py-cupy", 3000), row("py-jax", 60_000)])
    screen = launchbench("show")
    lengths = [line_of(screen, path).count("\N{FULL BLOCK}") for path in ("driver ", "py-cupy")]
    assert (lengths, "\N{FULL BLOCK}>" in line_of(screen, "py-jax")) == ([5, 10], True)


def test_the_changes_that_do_not_fit_are_counted(add):
    for night in range(11):
        add([row("py-culite", 200 + night % 3 + 400 * (night > 7), case=f"a.b{at}") for at in range(5)])
    assert " and 2 more\n" in launchbench("show")

import itertools
import math
import re
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

from launchbench.core import units
from launchbench.core.runs import Distribution, Estimate, Row, Source
from launchbench.measure.selection import built_in, select
from launchbench.report.charts import (
    headline,
    ladder,
    launch,
    output,
    overhead,
    palette,
    panels,
    run_chart,
    snapshot,
)
from launchbench.report.charts.canvas import NARROW, WIDE, Canvas
from launchbench.report.charts.scale import LINEAR, LOG, Scale
from launchbench.report.charts.snapshot import Footnote
from launchbench.support.errors import InputError
from launchbench_worker.differences import NO_CALL

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deuteranopia": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.01182, 0.04294, 0.968881],
    ],
    "tritanopia": [
        [1.255528, -0.076749, -0.178779],
        [-0.078411, 0.930809, 0.147602],
        [0.004733, 0.691367, 0.3039],
    ],
}
# Ottosson's Oklab.
TO_CONES = [[0.41222, 0.53633, 0.05145], [0.2119, 0.6807, 0.1074], [0.0883, 0.28172, 0.62998]]
TO_OKLAB = [[0.21045, 0.79362, -0.00407], [1.978, -2.42859, 0.45059], [0.0259, 0.78277, -0.80868]]
PATHS = list(built_in().paths)


def drawn(made, width=WIDE):
    canvas = Canvas(width)
    made.draw(canvas)
    return canvas


def places(made, width=WIDE):
    """Return the pixels of a chart's tooltips."""
    output.inline(canvas := drawn(made, width), "")
    return [canvas.place(tooltip) for tooltip in canvas.tooltips]


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("vision", VISION)
def test_any_two_families_of_paths_differ_in_colour(theme, vision):
    def seen(path):
        rgb = np.array(to_rgb(getattr(palette.style_of(path).colour, theme)))
        linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        return TO_OKLAB @ np.cbrt(TO_CONES @ np.clip(VISION[vision] @ linear, 0, 1))

    assert len({palette.style_of(name) for name in PATHS}) == len(PATHS)
    coloured = {path.chart_colour: name for name, path in built_in().paths.items()}.values()
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(map(seen, coloured), 2)) > 0.075


def test_each_colour_can_be_told_by_its_light_value():
    assert len({colour.light for colour in palette.colours()}) == len(palette.colours())
    assert palette.in_order(["a-plug-in", *reversed(PATHS)]) == [*PATHS, "a-plug-in"]


def test_a_plug_in_has_its_own_colour_but_not_its_parents(tmp_path, monkeypatch):
    monkeypatch.setattr(palette, "_styles", {})
    absent = {name: palette.style_of(name) for name in ("mine", "heir")}
    (tmp_path / "mine.py").write_text(
        "from launchbench_worker.paths.py_ctypes import PyCtypes\n"
        "class Mine(PyCtypes): name, chart_colour, chart_marker = 'mine', ('#00838F', '#4dd0e1'), 'H'\n"
        "class Heir(PyCtypes): name = 'heir'\n"
    )
    palette.include(select([], None, [tmp_path / "mine.py"]).suite)
    mine = palette.style_of("mine")
    assert (mine.colour.light, mine.colour.dark, mine.marker) == ("#00838f", "#4dd0e1", "H")
    assert mine.colour in palette.colours()
    assert palette.style_of("heir").colour == absent["heir"].colour != palette.style_of("py-ctypes").colour


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0, "ns", "0 ns"),
        (0.0042, "ns", "0.00420 ns"),
        (3.04, "ns", "3.04 ns"),
        (999.7, "ns", "1.00 µs"),
        (-1738, "ns", f"{units.MINUS}1.74 µs"),
        (105e6, "ns", "105 ms"),
        (5700, "instructions", "5,700 instructions"),
        (262_000, "/s", "262k/s"),
    ],
)
def test_quantities(value, unit, text):
    assert units.quantity(value, unit) == text


def test_a_margin_is_in_the_unit_of_its_value_and_never_zero():
    assert units.with_margin(Estimate(5165, 4805, 5525)) == "+5.17 µs ±0.36"
    assert units.with_margin(Estimate(1.2, 1.19, 1.21)) == "+1.2 ns ±0.1"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.floats(-1e15, 1e15).map(lambda x: round(x, 6)), max_size=4),
    st.sampled_from(
        [Scale.fit, Scale.from_zero, partial(Scale.fit, kind=LINEAR), partial(Scale.around_zero, noise=10)]
    ),
)
def test_a_scale_holds_its_values_in_order(values, fit):
    scale = fit(values)
    assert all(scale.low <= value <= scale.high for value in values if value > 0 or scale.kind is not LOG)
    positions = scale.places(sorted(values), 0, 500)
    assert ((positions >= 0) & (positions <= 500)).all()
    assert (np.diff(positions) >= 0).all()
    assert scale.ticks("ns", 500)


def test_crowded_ticks_are_thinned_around_zero():
    scale = Scale.around_zero([-1e8, 1e8], noise=10)
    ticks = scale.ticks("ns", 300)
    assert 0 in ticks
    assert np.diff(scale.places(sorted(ticks), 0, 300)).min() > 20


def test_a_narrowed_run_replaces_only_what_it_measured(make):
    old = make.night(1)
    rows = [*make.rows(make.MANY, 6000, {"py-culite": 77}), Row(make.MANY, "py-ctypes", "skipped", "absent")]
    new = make.run(2, rows)
    newest = snapshot.of([new, old])
    assert [case for case, _ in newest.cases] == [make.EMPTY, make.MANY]
    sources = {path: one.run for path, one in newest.cases[make.MANY, "time"].items()}
    assert sources == {"driver": new.id, "py-culite": new.id, "py-ctypes": old.id}


def test_an_error_or_a_revision_hides_an_older_measurement(make):
    rows = [Row(make.EMPTY, "py-ctypes", "error", "it broke"), *make.rows(make.MANY, 6000, {}, revision=2)]
    newest = snapshot.of([make.run(2, rows), make.night(1)])
    assert list(newest.timed(make.EMPTY)) == ["driver", "py-culite"]
    assert list(newest.timed(make.MANY)) == ["driver"]


def test_a_path_that_packs_is_marked_and_also_shown_over_driver_packed(make):
    newest = snapshot.of([make.night(1)])
    shown = panels.of(newest)
    assert [panel.title for panel in shown] == ["launch", "launch, over driver-packed"]
    for made in (overhead.panel_chart(shown[1]), launch.arguments(newest)):
        assert made.notes == [Footnote("* py-culite: passes one packed buffer.", other_work=False)]
        assert any(
            tip.lines[0].startswith("py-culite*: +900 ns") or tip.lines[0] == "py-culite*: 900 ns"
            for tip in drawn(made).tooltips
        )
    assert "py-culite*" in texts(output.inline(drawn(headline.chart(newest)), ""))


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_marks_from_3_ns_to_100_us_stay_apart(make, width):
    overheads = dict(zip(PATHS[1:13], (3, 3, 10, 30, 100, 100, 100, 1e3, 3e3, 1e4, 3e4, 1e5), strict=True))
    (panel,) = panels.of(snapshot.of([make.run(1, make.rows("a.b", 3800, overheads))]))
    marks = places(overhead.panel_chart(panel), width)
    assert len(marks) == 12
    assert all(0 < x < width for x, _ in marks)
    assert min(math.dist(a, b) for a, b in itertools.combinations(marks, 2)) >= 7


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_a_tooltip_lies_on_its_mark(make, width):
    newest = snapshot.of([make.night(1)])
    for made in (launch.arguments(newest), overhead.panel_chart(panels.of(newest)[0])):
        canvas = drawn(made, width)
        svg = ElementTree.fromstring(output.inline(canvas, ""))
        for tooltip in canvas.tooltips:
            marks = svg.iterfind(f".//g[@data-path='{tooltip.path}']//use")
            points = [(float(mark.get("x")), float(mark.get("y"))) for mark in marks]
            assert min(math.dist(point, canvas.place(tooltip)) for point in points) < 0.5


def test_a_page_gets_only_colours_that_follow_its_theme(make):
    newest = snapshot.of([make.second_table(2), make.night(1)])
    shown = panels.of(newest, lambda _: 1000)
    for made in (headline.chart(newest), overhead.panel_chart(shown[0]), *launch.all_charts(newest)):
        assert not re.search(r"(fill|stroke): ?#", output.inline(drawn(made), ""))


def test_a_tail_ends_at_the_last_percentile_that_the_calls_can_tell(make):
    canvas = drawn(launch.latency(snapshot.of([make.second_table(1)])))
    assert {tip.lines[1] for tip in canvas.tooltips} == {"p50 of 5,000 calls", "p99 of 5,000 calls"}
    assert "50 µs" not in texts(output.inline(canvas, ""))


def test_an_imported_run_with_odd_names_is_drawn_as_text(make, tmp_path):
    rows = [Row(name, "", "ok", median=10.0**power) for power, name in enumerate(make.ODD)]
    rows += [
        Row(f"BM_{number}", "", "ok", median=0.0, unit="bytes", metric="memory") for number in range(125)
    ]
    run = replace(make.run(1, rows), settings=None, controls=[], source=Source("pyperf", "a.json", "0"))
    run_chart.save(run, tmp_path / "run.svg", everything=True)
    assert {*make.ODD, "3 more cases not drawn"} <= set(texts((tmp_path / "run.svg").read_text()))


def test_dollars_in_a_paths_name_start_no_formula(make, tmp_path):
    path = r"_$\nosuch$"
    rows = [row for case in (make.EMPTY, make.MANY) for row in make.rows(case, 3800, {path: 100})]
    newest = snapshot.of([make.run(1, rows)])
    for made in (headline.chart(newest), launch.arguments(newest)):
        output.save(made, make.GPU, [], tmp_path / "chart.svg")
        assert path in texts((tmp_path / "chart.svg").read_text())


@pytest.mark.parametrize("values", [(1e-300, 1e300), (-5.0, 0.0), (1e300, 1e300)])
def test_extreme_values_get_finite_places(make, values):
    rows = [Row(f"case {index}", "", "ok", median=value) for index, value in enumerate(values)]
    (panel,) = panels.of(snapshot.of([make.run(1, rows)]))
    assert [0 < x < WIDE for x, _ in places(overhead.panel_chart(panel))] == [True, True]


def test_counts_are_called_instructions(make, tmp_path):
    rows = make.rows(make.EMPTY, 300, {"py-ctypes": 5700}, unit="instructions", metric="instructions")
    run_chart.save(make.run(1, rows), tmp_path / "run.svg", everything=True)
    said = texts((tmp_path / "run.svg").read_text())
    assert "What each path adds to a driver call, in instructions" in said
    assert not any(text.endswith(("ns", "µs")) for text in said if text[0].isdigit())


def test_a_note_that_holds_for_some_cases_names_them():
    rows = [
        Row("a.get", "py-cupy", "ok", note=NO_CALL.text, differences=[NO_CALL]),
        Row("a.set", "py-cupy", "ok"),
    ]
    assert snapshot.footnotes(rows) == [Footnote("† py-cupy (get): makes no driver call.", other_work=True)]


def test_a_null_driver_chart_and_an_empty_one_say_so(make, tmp_path):
    rows = [Row("latency.round_trip", "driver", "skipped", "it runs no kernels")]
    run_chart.save(make.run(1, rows, driver_kind="null"), tmp_path / "run.svg", everything=True)
    said = " ".join(texts((tmp_path / "run.svg").read_text()))
    assert "NULL DRIVER" in said
    assert "no results. Skipped, latency.round_trip: it runs no kernels." in said
    with pytest.raises(InputError, match="png, svg, pdf"):
        run_chart.save(make.run(1, []), tmp_path / "run.gif", everything=True)


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_ladder_names_each_rungs_percentiles(small_run, width):
    rows = [
        Row(case, path, "ok", median=p50, distribution=Distribution(5000, 30, p50, p50 + 1000, None))
        for (case, path), p50 in zip(ladder.RUNGS.values(), (7000, 4500, 4200, 1600), strict=True)
    ]
    assert ladder.chart(snapshot.of([replace(small_run, results=rows[:1])])) is None
    canvas = Canvas(width)
    ladder.chart(snapshot.of([replace(small_run, results=rows)])).draw(canvas)
    (axes,) = canvas.figure.axes
    assert [bar.get_width() for bar in axes.patches] == [7000, 8000, 4500, 5500, 4200, 5200, 1600, 2600]
    assert [name.get_text() for name in axes.get_yticklabels()] == list(ladder.RUNGS)

"""The site in headless Chromium. `visit` fails a test on a console error or an outside request."""

import json
import re
from dataclasses import replace
from urllib.parse import parse_qs, urlparse

import pytest

from launchbench.core.runs import Row


@pytest.fixture
def site(nightly):
    return nightly / "site"


def go(page, tab):
    with page.expect_navigation():
        page.locator("nav.pages").get_by_text(tab).click()


def follow(page, link):
    with page.expect_navigation():
        link.click()


def listed(page):
    rows = page.locator("#list tbody tr:visible")
    return rows.evaluate_all("rows => rows.map(row => `${row.dataset.case} ${row.dataset.path}`)")


def test_a_regression_leads_to_its_commit(visit, site, make):
    page = visit(site)
    assert page.inner_text("h1") == "2 benchmarks regressed"
    card = page.locator(".regression")
    assert card.locator("tbody a").all_inner_texts() == [make.EMPTY, make.MANY]
    assert "driver version 570.1 → 580.2" in card.inner_text()
    urls = [f"https://example.org/project/commit/{make.commit(night)}" for night in (19, 20)]
    assert card.locator("h3 a").evaluate_all("links => links.map(link => link.href)") == urls

    follow(page, card.get_by_role("link", name=make.EMPTY))
    page.focus(".plot")
    page.keyboard.press("End")
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    assert re.match(rf"\+5[45]\d ns ±2\n2026-01-21 00:00, {make.commit(20)[:9]}", page.inner_text(".tip"))
    # The click is caught, so that the test itself stays in the folder.
    page.evaluate("addEventListener('click', e => { e.preventDefault(); window.followed = e.target.href; })")
    page.keyboard.press("Enter")
    assert page.evaluate("followed") == urls[1]


def test_pointing_at_a_run_tells_it_and_a_click_holds_its_link(visit, site, make):
    page = visit(site)
    follow(page, page.locator(".regression").get_by_role("link", name=make.EMPTY))
    plot = page.locator(".plot")
    x, y = json.loads(plot.locator("script").text_content())["wide"][14]
    plot.hover(position={"x": x, "y": y})
    assert "2026-01-15" in page.inner_text(".tip")
    assert "excluded" in page.inner_text(".tip")
    plot.click(position={"x": x, "y": y})
    page.hover(".tip a")
    assert page.get_attribute(".tip a", "href").endswith(make.commit(14))


def test_search_filter_and_sort_are_kept_in_the_address(visit, site, make):
    page = visit(site)
    go(page, "History")
    assert listed(page)[:2] == [f"{make.EMPTY} py-culite", f"{make.MANY} py-culite"]
    page.keyboard.press("/")
    page.keyboard.type("LAUNCH_")
    page.select_option("[name=path]", "py-ctypes")
    page.get_by_role("button", name="Newest").click()
    page.get_by_role("button", name="Newest").click()
    assert parse_qs(urlparse(page.url).query) == {"q": ["LAUNCH_"], "path": ["py-ctypes"], "sort": ["value"]}
    page.reload()
    assert listed(page) == [f"{make.EMPTY} py-ctypes", f"{make.MANY} py-ctypes"]

    follow(page, page.get_by_role("link", name=make.EMPTY))
    assert re.search(r"\+(29|30)\d ns, \+[\d.]+% accepted", page.text_content(".wide svg"))
    page.go_back()
    page.select_option("[name=status]", "slower")
    assert (listed(page), page.inner_text("#shown")) == ([], "No series matches.")


def test_overhead_names_its_runs_and_keeps_testbeds_apart(visit, site):
    page = visit(site)
    go(page, "Overhead")
    assert page.locator("#runs ol > li").count() == 2
    page.locator("[data-pick=py-culite]").first.click()
    page.reload()
    assert page.locator("[data-path=py-ctypes]:not(.faded), [data-path=py-culite].faded").count() == 0
    assert page.locator("[data-path=py-ctypes].faded").count() > 0
    assert "over 1 µs" in page.text_content("#group-1 .matrix")
    assert "+900 ns*" in page.text_content("#group-2 .matrix")

    page.click(".testbeds summary")
    follow(page, page.locator(".testbeds a", has_text="NULL DRIVER"))
    assert page.inner_text(".testbeds summary .kind") == "NULL DRIVER"
    assert page.locator("#runs ol > li").count() == 1
    assert "latency" not in page.inner_text("main")


def test_two_compilers_are_compared_and_any_other_pair_is_shown_as_measured(visit, site, make):
    page = visit(site)
    go(page, "Compare")
    runs = page.evaluate("RUNS.map(run => [run.id, TRACKS[run.track].name])")
    (clang,) = (run for run, track in runs if "clang" in track)
    (null,) = (run for run, track in runs if "null" in track)
    gcc = [run for run, track in runs if "gcc" in track and run != null]

    def choose(*pair):
        for select, run in zip(page.locator("#picker select").all(), pair, strict=True):
            select.select_option(run)
        follow(page, page.locator("#picker button"))

    choose(clang, gcc[23])
    assert page.inner_text("h1") == "3 slower, 3 same"
    assert "compiler clang → gcc" in page.inner_text(".lede")

    choose(null, gcc[21])
    page.wait_for_selector("#unpaired")
    assert f"launchbench compare {null} {gcc[21]} --unlike" in page.inner_text("pre")
    assert page.is_visible("#unlike")
    row = page.locator("#unpaired tr", has_text=make.EMPTY).filter(has_text="py-culite*")
    assert [round(float(text.split()[0]), -1) for text in row.locator(".number").all_inner_texts()] == [
        150,
        550,
    ]


CLIPPED = """() => {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  for (const plot of document.querySelectorAll(".plot")) {
    const edge = plot.closest(".card").getBoundingClientRect();
    const texts = [...plot.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()]);
    texts.filter(([, box]) => box.width).forEach(([name, a], index, shown) => {
      if (a.left < edge.left || a.right > edge.right) faults.push(`${name} is clipped`);
      for (const [other, b] of shown.slice(index + 1)) {
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > 1 && down > 4) faults.push(`${name} is on ${other}`);
      }
    });
  }
  return faults;
}"""


@pytest.mark.parametrize(
    ("width", "scheme", "ink"), [(1200, "light", "26, 32, 43"), (360, "dark", "233, 237, 243")]
)
def test_nothing_overlaps_or_is_clipped(visit, site, width, scheme, ink):
    page = visit(site, width=width, scheme=scheme)
    for tab in ("Overhead", "Launch", "Compare", "History"):
        assert page.evaluate(CLIPPED) == []
        assert page.locator(".kind").first.inner_text() == "GPU"
        go(page, tab)
    assert page.evaluate(CLIPPED) == []
    follow(page, page.locator("#list tbody a").first)
    assert page.evaluate(CLIPPED) == []
    level = page.locator(".plot path[style*='--ink']:visible")
    assert level.evaluate("path => getComputedStyle(path).stroke") == f"rgb({ink})"


def test_the_chosen_theme_lasts(visit, site):
    page = visit(site)
    page.get_by_role("button", name="Dark").click()
    go(page, "Launch")
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(233, 237, 243)"
    page.get_by_role("button", name="Light").click()
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(26, 32, 43)"


def test_odd_names_stay_text(visit, make, tmp_path):
    odd = make.ODD[-2]
    rows = [Row(name, odd, "ok", median=5.0, values=[5.0], note=odd) for name in make.ODD]
    runs = [
        replace(make.run(night, rows, machine=odd, toolkit=odd * night), settings=None) for night in (1, 2)
    ]
    site = make.site(tmp_path, runs)
    assert all(re.fullmatch(r"[a-z0-9_.-]+", file.name) for file in site.rglob("*"))
    assert len(list(site.glob("pages/series-*"))) == len(make.ODD)

    page = visit(site)
    for tab in ("Overhead", "Compare", "History"):
        go(page, tab)
        assert sorted(page.locator("tbody th").all_text_contents()) == sorted(make.ODD)
        assert tab == "History" or set(make.ODD) <= set(page.locator(".wide text").all_text_contents())
        assert page.locator("img").count() == 0
    for name in ("a#b", odd):
        follow(page, page.get_by_role("link", name=name, exact=True))
        assert page.inner_text("h1") == name
        page.focus(".plot")
        page.keyboard.press("End")
        assert f"toolkit {odd} → {odd * 2}" in page.inner_text(".tip")
        follow(page, page.get_by_text("all paths of this case"))
        assert page.input_value("[name=q]") == name
        page.fill("[name=q]", "")

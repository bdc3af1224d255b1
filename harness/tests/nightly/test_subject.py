"""The whole job, with real builds and workers, on a package in a repository of its own."""

from pathlib import Path

from launchbench.core.settings import config
from launchbench.experiments.builds.subject import Subject


def edit(old, new):
    source = Path("tinycuda.py")
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))


def test_a_planted_regression_fails_is_named_and_can_be_accepted(tinycuda):
    tinycuda.nightly(code=3)
    edit("        _check(_launch(", "        sum(range(2000))\n        _check(_launch(")
    culprit = tinycuda.commit("Slow the launch")

    outcome = tinycuda.json("nightly", "--driver", "null", code=1)
    failing = [each for each in outcome["comparisons"] if each["gated"] and each["verdict"] == "slower"]
    assert [(each["path"], each["cause"]) for each in failing] == [("py-tinycuda", "code")]
    assert [(each["commit"], each["title"]) for each in outcome["culprits"]] == [(culprit, "Slow the launch")]
    ((row,),) = (each["rows"] for each in outcome["causes"])
    assert {each["name"] for each in row["functions"][:2]} == {"Kernel.launch", "sum"}
    for file in (outcome["dashboard"], "store/summary.md"):
        assert all(word in Path(file).read_text() for word in ("py-tinycuda", "Slow the launch", "in sum"))
    (history,) = (page.read_text() for page in Path("store/site/pages").glob("series-*tinycuda*"))
    assert "Slow the launch" in history
    tinycuda("check", code=1)
    tinycuda("accept")
    assert tinycuda.nightly()["cells"][0]["status"] == "present"


def test_a_history_shows_tags_and_the_culprit_and_the_front_page_says_what_to_do(lab):
    lab.git("tag", "v1.0")
    lab.settle_in()
    culprit = lab.commit("Validate <b>the</b> grid", add=165)
    for _ in range(3):
        lab.commit()
        lab.night("--bisect", code=1)
    lab("report", "--out", "site")
    (history,) = (page.read_text() for page in Path("site/pages").glob("series-*"))
    assert f" at {culprit[:9]}</text>" in history
    assert ">v1.0</text>" in history
    front = Path("site/index.html").read_text()
    assert f"since <code>{culprit[:9]}</code>, \u201cValidate &lt;b&gt;the&lt;/b&gt; grid\u201d" in front
    assert "launchbench why" in front
    assert "launchbench accept" in front


def test_the_front_page_tells_of_a_slower_branch(lab):
    lab.settle_in()
    lab.git("switch", "-q", "-c", "topic")
    lab.commit(add=165)
    lab.night(code=1)
    lab("report", "--out", "site")
    front = Path("site/index.html").read_text()
    assert "Nothing regressed on the main branch" in front
    assert "of the branch topic, where 1 benchmark fails the check" in front


def test_the_dashboard_blames_a_range_until_a_search_by_hand_has_named_the_commit(lab):
    def front():
        lab("report", "--out", "site")
        return Path("site/index.html").read_text()

    lab.settle_in()
    good, culprit, bad = lab.git("rev-parse", "HEAD"), lab.commit("Validate", add=165), lab.commit("Docs")
    lab.night(code=1)
    assert f"since one of the commits after <code>{good[:9]}</code>, up to <code>{bad[:9]}</code>" in front()
    lab("bisect", "launch_empty_kernel", "--good", good, "--driver", "null")
    assert f"since <code>{culprit[:9]}</code>" in front()
    assert "launchbench bisect" not in front()


def test_only_the_subjects_cases_are_measured_but_explain_counts_the_drivers_others(tinycuda):
    subject = Subject(config.load(None))
    plan = subject.select([], "py-tinycuda").plan()
    assert set(plan["driver"]) <= set(plan["py-tinycuda"])
    assert "event.event_query" in subject.select(["event_query"], "driver,py-tinycuda").plan()["driver"]
    text = tinycuda("explain", "saxpy", "--no-functions", "--driver", "null")
    assert ("cuLaunchKernel" in text, "not written for py-tinycuda" in text) == (True, True)

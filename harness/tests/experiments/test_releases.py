"""Releases as sides, from wheels in a folder."""

import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commands import Commands

from launchbench.experiments.builds import cache, release
from launchbench.support.errors import InputError

PLUGIN = """
from launchbench_worker.api import Binding, Case, timed
class Mine(Binding):
    name, module, distribution = "mine", "tiny_lib", "tiny-lib"
    def work(self): return timed("work()", work=__import__("tiny_lib").work)
CASES = [Case("own.work", "")]
"""
launchbench = Commands()


def publish(version, turns):
    with zipfile.ZipFile(f"tiny_lib-{version}-py3-none-any.whl", "w") as wheel:
        about = f"tiny_lib-{version}.dist-info"
        wheel.writestr("tiny_lib.py", f"def work(): sum(range({turns}))")
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: tiny-lib\nVersion: {version}\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")


def test_three_releases_are_installed_once_judged_and_drawn_by_version(tmp_path, monkeypatch, notify):
    monkeypatch.chdir(tmp_path)
    for name, value in {
        "PIP_NO_INDEX": 1,
        "PIP_FIND_LINKS": tmp_path,
        cache.VARIABLE: tmp_path / "builds",
    }.items():
        monkeypatch.setenv(name, str(value))
    for version, turns in (("1.2", 1000), ("1.10", 20_000), ("1.9", 2)):
        publish(version, turns)
    Path("mine.py").write_text(PLUGIN)
    sides = [f"pip:tiny-lib=={version}" for version in ("1.2", "1.10", "1.9")]
    options = (
        "--plugin",
        "mine.py",
        "--driver",
        "null",
        "--processes",
        12,
        "--max-time",
        1,
        "--chart",
        "by.svg",
    )
    found = launchbench.json("ab", *sides, *options, code=1)
    verdicts = [
        (each["sides"][1], *(row["verdict"] for row in each["comparisons"])) for each in found["reports"]
    ]
    assert verdicts == [("tiny-lib==1.10", "slower"), ("tiny-lib==1.9", "faster")]
    labels = [
        text for text in ElementTree.parse("by.svg").getroot().itertext() if text in ("1.2", "1.9", "1.10")
    ]
    assert labels == ["1.2", "1.9", "1.10"]

    page = (
        Path(launchbench.json("report", "--out", "site")["index"]).parent / "pages/experiments.html"
    ).read_text()
    assert "tiny-lib==1.10" in page

    Path("tiny_lib-1.2-py3-none-any.whl").unlink()
    assert Path(cache.of_release("tiny-lib == 1.2", None, "it", notify).python).exists()


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("a==1.2", True),
        ("a[b] == 1.2 c==3", True),
        ("a", False),
        ("a==1.*", False),
        ("a==1 b>=2", False),
        ("./a.whl", False),
    ],
)
def test_only_what_is_pinned_is_kept(text, pinned):
    assert release.is_pinned(text) == pinned


@pytest.mark.parametrize("text", ["", "--index-url x a", "'a"])
def test_what_is_no_requirement_is_refused(text):
    with pytest.raises(InputError, match="pip:"):
        release.requirements(text)

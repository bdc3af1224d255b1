"""Reports as JUnit XML."""

from collections.abc import Sequence
from xml.etree import ElementTree

from launchbench.core.verdict_text import budget, effect, levels, name, remark
from launchbench.core.verdicts import Report
from launchbench.support.strings import publishable


def _suite(report: Report, strict: bool, any_compared: bool) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=publishable(f"launchbench: {report.track}"))

    def add(group: str, title: str, outcome: str | None, message: str) -> None:
        case = ElementTree.SubElement(
            suite, "testcase", classname=publishable(group), name=publishable(title)
        )
        if outcome:
            ElementTree.SubElement(case, outcome, message=publishable(message))
        ElementTree.SubElement(case, "system-out").text = publishable(message)

    undecided = "error" if strict else "skipped"
    for each in report.comparisons:
        outcome = (
            "failure" if each.fails else undecided if each.gated and each.verdict == "inconclusive" else None
        )
        outcome = "error" if each.needs_a_decision else outcome
        words = (each.verdict, levels(each), effect(each), remark(each))
        add("history", name(each), outcome, "; ".join(filter(None, words)))
    for gone in report.missing:
        add("history", name(gone), "error", f"{gone.status}: {gone.reason}")
    for held in report.budgets:
        outcome = {"within": None, "over": "failure", "inconclusive": undecided}[held.verdict]
        add("budget", name(held), outcome, budget(held))
    for gap in report.gaps:
        add("coverage", gap, undecided, gap)
    if report.unreadable or not any_compared:
        add("history", "the run can be judged", "error", "; ".join(report.warnings))
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    return suite


def as_junit(reports: Sequence[Report], *, strict: bool, errors: Sequence[str] = ()) -> str:
    """`errors` are what kept a job from making more reports."""
    root = ElementTree.Element("testsuites")
    if errors:
        count = str(len(errors))
        job = ElementTree.SubElement(root, "testsuite", name="launchbench", tests=count, errors=count)
        for error in errors:
            case = ElementTree.SubElement(
                job, "testcase", classname="job", name=publishable(error.partition(":")[0])
            )
            ElementTree.SubElement(case, "error", message=publishable(error))
    root.extend([_suite(report, strict, any(each.compared for each in reports)) for report in reports])
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"

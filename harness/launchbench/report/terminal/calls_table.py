"""What `explain` found, as tables."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from launchbench.core.runs import DriverKind
from launchbench.measure.explain import Explanation, PathCalls
from launchbench.measure.summary import calls
from launchbench.report.terminal.printer import Cell, Column, Printer, Styled
from launchbench.support import strings
from launchbench_worker.callgrind import DRIVER_CALL
from launchbench_worker.protocol import BASELINES, ReasonCode

_MOST_SHOWN = 3


def _functions(row: PathCalls) -> Iterator[str]:
    for each in [each for each in row.functions if each.unit == "ns" and ":" in each.where][:_MOST_SHOWN]:
        yield f"{each.inclusive:,.0f} ns in {each.name} ({each.where})"
    if row.libraries:
        parts = ", ".join(
            f"{cost:,.0f} in {name}" for name, cost in list(row.libraries.items())[:_MOST_SHOWN]
        )
        yield f"{sum(row.libraries.values()):,.0f} instructions: {parts}"
    own = [each for each in row.functions if each.unit != "ns" and not each.where.startswith("libcuda.so")]
    for each in own[:_MOST_SHOWN]:
        yield f"  {each.own:,.0f} in {strings.shorten(each.name, 60)}"


def _rows(paths: Iterable[PathCalls]) -> Iterator[list[Cell]]:
    for each in paths:
        name = f"  {each.path}*" if each.note else f"  {each.path}"
        if each.calls is not None:
            yield [name, calls.listed(each.calls) or "no driver call"]
        elif each.reason_code != ReasonCode.NOT_ON_PATH:
            yield [name, Styled(f"{each.status}: {each.reason}", "red" if each.status == "error" else "dim")]
        if each.note:
            yield ["", Styled(each.note, "yellow")]
        for line in _functions(each):
            yield ["", Styled(line, "dim")]


def print_explanation(explanation: Explanation, out: Printer) -> None:
    how = "by the null driver" if explanation.driver_kind == DriverKind.NULL else "through CUPTI on the GPU"
    out.line(f"Driver calls in one operation, counted {how}.\n* differs from the baseline.")
    if any(each.functions for each in explanation.results):
        out.line(
            "Python functions are timed by cProfile, which lengthens them. Instructions are counted on the "
            f"null driver, with {DRIVER_CALL} for each call of it."
        )
    out.line()
    for case, group in groupby(explanation.results, lambda each: each.case):
        out.line(case, "bold")
        out.table([Column(kind="label"), Column()], _rows(paths := list(group)))
        others = [each for each in paths if each.path not in BASELINES]
        if others and all(each.reason_code == ReasonCode.NOT_ON_PATH for each in others):
            out.line(f"  This case is not written for {', '.join(each.path for each in others)}.", "dim")
        out.line()
    for missing in dict.fromkeys(each.missing for each in explanation.results if each.missing):
        paths_named = ", ".join(dict.fromkeys(e.path for e in explanation.results if e.missing == missing))
        out.line(f"For {paths_named}, this does not show {missing}.", "yellow")

"""How often `check` and `compare` fire on an unchanged build, and how soon on a changed one."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from suite import MACHINES, PATHS, SERIES, Machine, Suite

from launchbench import runfile
from launchbench.gate import check, compare, history, recheck, synthetic
from launchbench.gate.config import Config
from launchbench.gate.keys import RunInfo
from launchbench.gate.records import Comparison, Report
from launchbench.model import Estimate, Row, Run
from launchbench.store import Store

SIZES = (0.1, 0.2, 0.5)
"""Of planted regressions, as a share of the overhead."""
AGES = (1, 2, 5, 20)
CONFIG = Config()
_ids = count()


def _stored(runs: Sequence[Run], folder: str) -> history.History:
    store = Store(Path(folder))
    for run in runs:
        store.add(run)
    return history.load(store, CONFIG)


def _rechecked(past: history.History, run: Run, measure: Any) -> Report:
    def measurer(_run: RunInfo, suspects: Sequence[Comparison]) -> Run:
        return replace(run, id=f"{next(_ids):09d}", results=measure(suspects))

    return recheck.settle(check.check(past, CONFIG, run.id), past, CONFIG, measurer)


def _rates(reports: Sequence[Report]) -> dict[str, Any]:
    rows = sum(each.gated for report in reports for each in report.comparisons)
    return {
        "runs": len(reports),
        "failed": sum(report.exit_code() != 0 for report in reports),
        "runs_with_an_inconclusive": sum(report.undecided > 0 for report in reports),
        "inconclusive_rows": round(sum(report.undecided for report in reports) / rows, 5),
    }


def _tally(tallies: dict[str, Counter[str]]) -> dict[str, Any]:
    return {
        name: {"series": tally.total(), **{v: round(tally[v] / tally.total(), 3) for v in ("slower", "inconclusive")}}
        for name, tally in sorted(tallies.items())
    }


def _nights(suite: Suite, added: Any, judged: range, again: bool) -> Iterator[Report]:
    runs = [synthetic.nightly_run(night, suite.rows(night, added(night))) for night in range(judged.stop)]
    with tempfile.TemporaryDirectory() as folder:
        past = _stored(runs, folder)
        for night in judged:
            if not again:
                yield check.check(past, CONFIG, runs[night].id)
                continue

            def measure(suspects: Sequence[Comparison], night: int = night) -> list[Row]:
                return suite.rows(night, added(night), [suite.names.index((s.case, s.path)) for s in suspects])

            yield _rechecked(past, runs[night], measure)


def _unchanged(machine: Machine, stores: int, seed: int) -> dict[str, Any]:
    """Every night from a store's second to its 101st is judged."""
    reports: list[Report] = []
    pairs: list[Report] = []
    for number in range(stores):
        suite = Suite(machine, 101, seed + number)
        reports += _nights(suite, lambda _night: 0, range(1, 101), again=True)
        runs = [synthetic.nightly_run(night, suite.rows(night, np.zeros(SERIES))) for night in range(100)]
        pairs += [compare.compare(a, b, CONFIG) for a, b in zip(runs[::2], runs[1::2], strict=True)]
    return {"check": _rates(reports), "compare": _rates(pairs)}


def _changed(machine: Machine, seed: int) -> dict[str, Any]:
    """After 60 nights, a tenth of the series grow. They are Python-like paths with overheads from 100 ns."""
    tallies: dict[str, Counter[str]] = {}
    for number in range(4):
        suite = Suite(machine, 80, seed + number)
        random = np.random.default_rng(seed + number)
        planted = random.choice(np.flatnonzero((np.arange(SERIES) % PATHS > 1) & (suite.overheads >= 100)), 69, False)
        growth = np.zeros(SERIES)
        growth[planted] = np.resize(SIZES, len(planted))
        sizes = {suite.names[i]: growth[i] for i in planted}

        def added(night: int, step: Any = growth * suite.overheads) -> Any:
            return step * (night >= 60)

        found = [(f"night {age:2}", report) for age, report in enumerate(_nights(suite, added, range(60, 80), False), 1) if age in AGES]
        found += [("night  1, measured again", report) for report in _nights(suite, added, range(60, 61), True)]
        before, after = (synthetic.nightly_run(night, suite.rows(night, added(night))) for night in (59, 60))
        for when, report in [*found, ("compare", compare.compare(before, after, CONFIG))]:
            for each in report.comparisons:
                if size := sizes.get((each.case, each.path)):
                    tallies.setdefault(f"+{size:.0%} {when}", Counter())[each.verdict] += 1
    return _tally(tallies)


def simulated(stores: int, seed: int) -> dict[str, Any]:
    return {
        name: {"seed": seed, "unchanged": _unchanged(machine, stores, seed), "changed": _changed(machine, seed + 1000)}
        for name, machine in MACHINES.items()
    }


def _slowed(run: Run, path: str, share: float) -> Run:
    def slowed(row: Row) -> Row:
        if row.path != path or not row.overhead:
            return row
        return replace(
            row,
            overhead=Estimate(*(end * (1 + share) for end in vars(row.overhead).values())),
            values=[whole + share * part for whole, part in zip(row.values, row.overheads, strict=True)],
            overheads=[part * (1 + share) for part in row.overheads],
        )

    return replace(run, results=[slowed(row) for row in run.results])


def _recorded_nights(runs: Sequence[Run], judged: range) -> list[Report]:
    """The runs that follow one stand for its rechecks, having been measured straight after it."""
    with tempfile.TemporaryDirectory() as folder:
        past = _stored(runs[: judged.stop], folder)
        later = {night: iter(runs[night + 1 :]) for night in judged}
        return [_rechecked(past, runs[n], lambda _suspects, n=n: next(later[n]).results) for n in judged]


def recorded(folder: Path) -> dict[str, Any]:
    """Judge a store of back-to-back runs of one build, and the same with py-culite's overheads scaled up."""
    runs = [runfile.read(file, samples=False) for file in Store(folder).files()]
    tallies: dict[str, Counter[str]] = {}
    for share in (0.2, 0.5, 1.0):
        for start in range(30, len(runs) - 22, 20):
            changed = [*runs[start - 30 : start], *(_slowed(run, "py-culite", share) for run in runs[start : start + 22])]
            reports = _recorded_nights(changed, range(30, 50))
            found = [(f"run {age:2}", reports[age - 1]) for age in AGES]
            for when, report in [*found, ("compare", compare.compare(changed[29], changed[30], CONFIG))]:
                verdicts = (each.verdict for each in report.comparisons if each.path == "py-culite")
                tallies.setdefault(f"+{share:.0%} {when}", Counter()).update(verdicts)
    reports = _recorded_nights(runs, range(1, len(runs) - recheck.MOST_RECHECKS))
    return {
        "track": str(reports[0].track),
        "series": len(reports[0].comparisons),
        "settings": {"quick": runs[0].settings.quick, "processes": runs[0].settings.processes} if runs[0].settings else None,
        "unchanged": {"check": _rates(reports), "compare": _rates([compare.compare(a, b, CONFIG) for a, b in pairwise(runs)])},
        "changed": _tally(tallies),
    }

"""Which imported rows are one series, where their stored names alone do not tell."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, combinations, product

import numpy as np

from launchbench.core import cases
from launchbench.core.series_keys import RunInfo, SeriesKey
from launchbench.gate.order import are_together
from launchbench.gate.track_history import Shared
from launchbench.support import credentials

_RUNS_TRIED = 10
_FOLDERS = re.compile(r"<[0-9a-f]{6}>/")


def _spellings(key: SeriesKey, case: str) -> set[SeriesKey]:
    return {replace(key, case=each) for each in (case, cases.without_module(case))}


def _matches(run: RunInfo, numbers: Iterable[int], keys: dict[int, SeriesKey]) -> dict[SeriesKey, list[int]]:
    """Return the run's series by each name that the first naming could have given them."""
    assert run.source
    found = defaultdict(list)
    for number in numbers:
        key = keys[number]
        former = _spellings(key, run.source.former_names.get(key.case, key.case))
        for each in former | _spellings(key, _FOLDERS.sub("<>/", key.case)):
            found[each].append(number)
    return found


def _new_names(runs: Sequence[RunInfo], old: set[int], shared: Shared) -> dict[int, int]:
    """The first run that has any match decides, so that a later neighbour changes nothing."""
    found, tried, numbers, keys = {}, set[int](), shared.numbers, shared.keys
    for run in runs:
        if not old or tried.issuperset(own := numbers(run).tolist()):
            continue
        tried.update(own)
        matches = _matches(run, own, keys)
        for number in list(old):
            key = keys[number]
            loose = replace(key, case=_FOLDERS.sub("<>/", credentials.hide(key.case)))
            if fitting := [number] if number in tried else matches.get(key) or matches.get(loose):
                old.remove(number)
                found[number] = fitting[0] if len(fitting) == 1 else number
    return found


def carry_on(runs: Sequence[RunInfo], shared: Shared) -> None:
    """Put the rows of the first naming under the one new name that matches each. Runs are oldest first."""
    by_format: dict[str, tuple[list[RunInfo], list[RunInfo]]] = defaultdict(lambda: ([], []))
    for run in runs:
        if run.source:
            by_format[run.source.format][run.source.naming > 1].append(run)
    numbers, keys = shared.numbers, shared.keys
    for old, new in by_format.values():
        if not old or not new:
            continue
        used = set(np.unique(np.concatenate(list(map(numbers, old)))).tolist())
        renamed, names = np.arange(max(keys, default=0) + 1), _new_names(new, used, shared)
        renamed[list(names)] = list(names.values())
        for own in map(numbers, old):
            wanted = renamed[own]
            _, places, counts = np.unique(wanted, return_inverse=True, return_counts=True)
            own[:] = np.where(counts[places] == 1, wanted, own)


def _side_by_side(first: Sequence[RunInfo], second: Sequence[RunInfo], *, at_once: bool) -> bool:
    """A program that only follows another is that one renamed. `at_once` lets its first night tell."""
    took_turns = first[-1].moment > second[0].moment
    if not took_turns and not (at_once and all(are_together(first[-1], run) for run in second)):
        return False
    return any(
        are_together(one, other) for one, other in product(first[-_RUNS_TRIED:], second[-_RUNS_TRIED:])
    ) or any(are_together(one, second[0]) for one in first)


def _programs(runs: Iterable[RunInfo]) -> dict[str, list[RunInfo]]:
    """By the file's name, with its folder only where that tells two apart."""
    by_name: dict[str, dict[str, list[RunInfo]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if run.source and (program := run.source.program):
            by_name[program.rpartition("/")[2]][program].append(run)
    found: dict[str, list[RunInfo]] = {}
    for name, copies in by_name.items():
        repeated = [each for each in copies.values() if len(each) > 1]
        if any(
            _side_by_side(one, other, at_once=False)
            for one, other in product(repeated, copies.values())
            if one[0].id < other[0].id
        ):
            found |= copies
        else:
            found[name] = sorted(chain(*copies.values()), key=lambda run: run.moment)
    return dict(sorted(found.items(), key=lambda each: each[1][0].moment))


def _likeness(run: RunInfo, other: RunInfo, shared: Shared) -> tuple[float, float]:
    """By their names, and then by their values."""
    one, two = (
        {int(cell["key"]): abs(float(cell["value"])) + 1e-30 for cell in shared.rows(each)}
        for each in (run, other)
    )
    both = one.keys() & two.keys()
    return len(both) / len(one | two), -sum(abs(math.log(one[each] / two[each])) for each in both)


def _tell_apart(runs: Sequence[RunInfo], shared: Shared) -> None:
    programs, keys = _programs(runs), shared.keys
    series = {
        name: set(np.concatenate(list(map(shared.numbers, own))).tolist()) for name, own in programs.items()
    }
    taken: dict[str, set[int]] = defaultdict(set)
    for first, second in combinations(programs, 2):
        if (both := series[first] & series[second]) and _side_by_side(
            programs[first], programs[second], at_once=True
        ):
            taken[second] |= both
    # The first naming did not record the program.
    for run in (
        run for run in runs if taken and run.source and not run.source.program and len(shared.numbers(run))
    ):
        programs[max(programs, key=lambda name: _likeness(run, programs[name][0], shared))].append(run)
    for name, numbers in taken.items():
        renamed = np.arange(max(keys) + 1)
        for fresh, number in enumerate(numbers, len(renamed)):
            keys[fresh] = replace(keys[number], case=f"{keys[number].case} in {name}")
            renamed[number] = fresh
        for each in map(shared.numbers, programs[name]):
            each[:] = renamed[each]


def tell_programs_apart(runs: Sequence[RunInfo], shared: Shared) -> None:
    """A name that programs share side by side stays with the first. The others add their own names to it."""
    by_track = defaultdict(list)
    for run in (run for run in runs if run.source and not run.excluded):
        by_track[run.track].append(run)
    for own in by_track.values():
        if len({run.source.program for run in own if run.source} - {None}) > 1:
            _tell_apart(own, shared)

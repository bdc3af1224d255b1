"""Which imported rows are one series, where their stored names alone do not tell."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from launchbench.core import cases
from launchbench.core.series_keys import RunInfo, SeriesKey, Track

Numbers = Callable[[RunInfo], NDArray[np.uint32]]
"""The numbers of a run's series, as a view that can be changed."""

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


def _new_names(
    runs: Sequence[RunInfo], old: set[int], numbers: Numbers, keys: dict[int, SeriesKey]
) -> dict[int, int]:
    """The first run that has any match decides, so that a later neighbour changes nothing."""
    found, tried = {}, set[int]()
    for run in runs:
        if not old or tried.issuperset(own := numbers(run).tolist()):
            continue
        tried.update(own)
        matches = _matches(run, own, keys)
        for number in list(old):
            key = keys[number]
            loose = replace(key, case=_FOLDERS.sub("<>/", key.case))
            if fitting := [number] if number in tried else matches.get(key) or matches.get(loose):
                old.remove(number)
                found[number] = fitting[0] if len(fitting) == 1 else number
    return found


def carry_on(runs: Sequence[RunInfo], numbers: Numbers, keys: dict[int, SeriesKey]) -> None:
    """Put the rows of the first naming under the one new name that matches each. Runs are oldest first."""
    by_format: dict[str, tuple[list[RunInfo], list[RunInfo]]] = defaultdict(lambda: ([], []))
    for run in runs:
        if run.source:
            by_format[run.source.format][run.source.naming > 1].append(run)
    for old, new in by_format.values():
        if not old or not new:
            continue
        used = set(np.unique(np.concatenate(list(map(numbers, old)))).tolist())
        renamed, names = np.arange(max(keys, default=0) + 1), _new_names(new, used, numbers, keys)
        renamed[list(names)] = list(names.values())
        for own in map(numbers, old):
            wanted = renamed[own]
            _, places, counts = np.unique(wanted, return_inverse=True, return_counts=True)
            own[:] = np.where(counts[places] == 1, wanted, own)


def tell_programs_apart(
    runs: Sequence[RunInfo],
    numbers: Numbers,
    keys: dict[int, SeriesKey],
    night: Callable[[RunInfo], list[RunInfo]],
) -> None:
    """A name that programs share side by side stays with the first. The others add their own names to it.

    A program that follows another is only that one renamed.
    """
    programs: dict[Track, dict[str, list[RunInfo]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        if run.source and run.source.program and not run.excluded:
            programs[Track.of(run.environment)][run.source.program].append(run)
    for by_name in (each for each in programs.values() if len(each) > 1):
        lasts: list[tuple[RunInfo, set[int]]] = []
        for program, own in by_name.items():
            series = set(np.concatenate(list(map(numbers, own))).tolist())
            rivals = [(last, theirs) for last, theirs in lasts if not theirs.isdisjoint(series)]
            beside = {run.id for run in night(own[0])} if rivals else set()
            lasts.append((own[-1], series))
            taken = (theirs for last, theirs in rivals if last.moment > own[0].moment or last.id in beside)
            if shared := series & set().union(*taken):
                renamed = np.arange(max(keys) + 1)
                for fresh, number in enumerate(shared, len(renamed)):
                    keys[fresh] = replace(keys[number], case=f"{keys[number].case} in {program}")
                    renamed[number] = fresh
                for each in map(numbers, own):
                    each[:] = renamed[each]

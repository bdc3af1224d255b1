"""What Google Benchmark's JSON and CSV share: telling repetitions from the statistics made of them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from launchbench.formats.input_file import BadFileError
from launchbench.formats.interface import ParsedRow, ParsedRows
from launchbench_worker.protocol import Status

_STATISTICS = ("mean", "median", "stddev", "cv")


@dataclass(frozen=True)
class Entry:
    """A row of the file."""

    name: str
    iterations: object
    time: Callable[[], float]
    """Nanoseconds. It is read only when needed, as an aggregate may hold a ratio or nothing."""
    failure: tuple[Status, str | None] | None = None
    is_aggregate: bool | None = None
    """None where only the name can tell: in CSV, and in JSON from before 2019."""
    statistic: str | None = None
    path: str = ""
    repetitions: int | None = None
    place: Hashable = None
    """Among the program's benchmarks, where the file tells."""


def _families(entries: Sequence[Entry], counts: Counter[str]) -> set[str]:
    """Return the names whose NAME_mean and so on are aggregates, and not benchmarks that are called so."""
    statistics: dict[tuple[str, object], set[str]] = defaultdict(set)
    for entry in entries:
        base, _, suffix = entry.name.rpartition("_")
        if suffix in _STATISTICS:
            statistics[base, entry.iterations].add(suffix)
    # The aggregates of one benchmark have the same number of iterations, and are fewer than its repetitions.
    return {
        base
        for (base, _), found in statistics.items()
        if base and (len(found) > 1 or counts[base] > counts[f"{base}_{min(found)}"])
        if counts[base] or not any(f"{base}_{each}_mean" in counts for each in found)
    }


def _classified(entries: Sequence[Entry]) -> Iterator[tuple[Entry, str, str | None]]:
    """Yield each entry with its benchmark's name, and its statistic unless it is a repetition."""
    counts = Counter(entry.name for entry in entries)
    families = _families(entries, counts)
    last: tuple[str, object] | None = None
    for entry in entries:
        base, _, suffix = entry.name.rpartition("_")
        statistic: str | None = suffix
        if entry.is_aggregate and entry.statistic:
            base, statistic = entry.name.removesuffix(f"_{entry.statistic}"), entry.statistic
        elif entry.is_aggregate is not None:
            statistic = suffix if entry.is_aggregate else None
        elif suffix == "BigO" or (suffix == "RMS" and (f"{base}_BigO" in counts or not entry.iterations)):
            pass
        elif suffix in _STATISTICS and base in families and entry.name not in families:
            last = (base, entry.iterations)
        elif last and last == (base, entry.iterations) and entry.name not in families:
            pass  # The user's own statistic, which follows the usual ones.
        else:
            statistic = last = None
        yield entry, (entry.name if statistic is None else base or entry.name), statistic


def _error_of_median(deviation: Entry) -> float:
    """Two repetitions tell nothing of the noise. That of few, or of an unknown number, is not divided."""
    count = deviation.repetitions or 3
    return 0 if count < 3 else deviation.time() * (1 if count < 5 else 1.25 / math.sqrt(count))


def _namesakes(classified: Sequence[tuple[Entry, str, str | None]]) -> set[str]:
    """Return the names that several benchmarks have, in a file that does not number its benchmarks.

    Repetitions come with statistics, or have one count of iterations, or are of an appended run.
    """
    iterations: dict[str, set[object]] = defaultdict(set)
    counts = Counter(name for _, name, statistic in classified if statistic is None)
    for entry, name, statistic in classified:
        if statistic is None and not entry.failure and (entry.repetitions or 1) == 1:
            iterations[name].add(entry.iterations)
    summed_up = {name for _, name, statistic in classified if statistic}
    appended = len(set(counts.values())) == 1
    return set() if appended else {name for name, each in iterations.items() if len(each) > 1} - summed_up


def gather(entries: Sequence[Entry]) -> ParsedRows:
    results, classified = ParsedRows(), list(_classified(entries))
    aggregates: dict[Hashable, tuple[ParsedRow, dict[str, list[Entry]]]] = {}
    deviations: dict[Hashable, Entry] = {}
    namesakes = _namesakes(classified)
    for entry, name, statistic in classified:
        which = entry.place or (entry.iterations if name in namesakes else None)
        key = name, entry.path, which
        if statistic is None and entry.failure:
            results.of(name, path=entry.path, which=which).fail(*entry.failure)
        elif statistic is None:
            results.of(name, path=entry.path, which=which).add(entry.time())
        elif statistic in ("median", "mean") and not entry.failure:
            result = results.of(name, path=entry.path, which=which)
            aggregates.setdefault(key, (result, defaultdict(list)))[1][statistic].append(entry)
        elif statistic == "stddev" and not entry.failure:
            deviations[key] = entry
    for each, (result, found) in aggregates.items():
        if not result.values:
            statistic = "median" if "median" in found else "mean"
            result.note = f"the file has no repetitions, only their {statistic}"
            for entry in found[statistic]:
                result.add(entry.time())
            if (deviation := deviations.get(each)) and result.values and result.values[0]:
                with suppress(BadFileError, ValueError):  # The time holds without it.
                    result.noise = _error_of_median(deviation) / result.values[0]
    return results


def processor(count: int | None) -> str | None:
    """The file names no model. Its MHz is left out, being the clock of the moment."""
    return f"{count} CPUs" if count else None

"""The paths in the order of their speed, on the two cases that tell most."""

from collections.abc import Iterator
from dataclasses import dataclass

from launchbench.core import units
from launchbench.core.runs import Estimate, Row
from launchbench.measure.selection import built_in
from launchbench.report import labels
from launchbench.report.charts.snapshot import NewestRow, Snapshot
from launchbench_worker.catalogue import HEADLINE
from launchbench_worker.protocol import BASELINES, DRIVER, PACKED

_STAND_IN = "launch.launch_16_args"
_WIDELY_USED = (
    *(DRIVER, "runtime", "culite", "py-culite", "py-cuda-bindings", "py-cuda-core"),
    *("py-cupy", "py-torch", "py-triton", "py-numba", "py-jax"),
)
_NEGLIGIBLE = 0.05
"""Of the driver's time. If the noise is no larger, a path within it is as fast as the driver."""


@dataclass(frozen=True)
class Entry:
    row: Row
    time: float
    """Of the whole call: the driver's, plus what the path adds to that in its own processes."""


def are_tied(faster: Entry, slower: Entry) -> bool:
    """Whether their intervals overlap, so that their order may be chance."""
    first, second = faster.row.overhead, slower.row.overhead
    return bool(first and second and second.low <= first.high)


@dataclass(frozen=True)
class Ranking:
    case: str
    unit: str
    ranked: list[Entry]
    """Fastest first, with the driver."""
    as_driver: list[Row]
    """Those whose overhead is small, and within the noise."""
    too_noisy: list[Row]
    replayed: list[Entry]
    """They launch through a graph, which is another way than the others'."""

    @property
    def title(self) -> str:
        return HEADLINE.get(self.case) or f"The case {labels.group_and_name(self.case)[1]}"

    @property
    def rows(self) -> list[Row]:
        return [each.row for each in self.ranked + self.replayed] + self.as_driver + self.too_noisy

    def times_the_fastest(self, entry: Entry) -> float:
        return entry.time / self.ranked[0].time

    def foremost(self, most: int) -> list[Entry]:
        """Return so many, in order: the fastest, the user's own and the widely used before the others."""

        def can_wait(entry: Entry) -> bool:
            path = entry.row.path
            return entry is not self.ranked[0] and path in built_in().paths and path not in _WIDELY_USED

        return sorted(sorted(self.ranked, key=can_wait)[:most], key=self.ranked.index)


def _noise(one: NewestRow, overhead: Estimate) -> float:
    return max(one.resolution or 0, -overhead.low, overhead.high)


def _of_case(case: str, paths: dict[str, NewestRow]) -> Ranking | None:
    measured = {path: one for path, one in paths.items() if one.row.status == "ok" and path != PACKED}
    if not any(one.row.overhead for one in measured.values()):
        return None
    driver = measured.pop(DRIVER, None)
    base = (driver.row.median if driver else max(one.row.driver_time or 0 for one in measured.values())) or 0
    unit = next(iter(measured.values())).row.unit
    found = Ranking(case, unit, [Entry(driver.row, base)] if driver and base > 0 else [], [], [], [])
    for one in measured.values():
        if (overhead := one.row.overhead) is None:
            continue
        if one.row.is_impossible_beside(base) or not base:
            found.too_noisy.append(one.row)
        elif one.is_noise(overhead):
            (found.as_driver if _noise(one, overhead) <= _NEGLIGIBLE * base else found.too_noisy).append(
                one.row
            )
        else:
            (found.replayed if one.row.is_replayed else found.ranked).append(
                Entry(one.row, base + overhead.value)
            )
    for entries in (found.ranked, found.replayed):
        entries.sort(key=lambda each: each.time)
    return found


def of(newest: Snapshot) -> list[Ranking]:
    """Where a headline case was not measured, another stands in: one that many paths have."""

    def preference(key: tuple[str, str]) -> tuple[bool, bool, bool, int]:
        paths = sum(one.row.status == "ok" for one in newest.cases[key].values())
        return (
            key[1] != "time",
            key[0] not in HEADLINE,
            key[0] != _STAND_IN,
            0 if key[0] in HEADLINE else -paths,
        )

    keys = sorted(newest.cases, key=preference)
    every = [ranking for key in keys if (ranking := _of_case(key[0], newest.cases[key]))]
    telling = [each for each in every if any(row.path not in BASELINES for row in each.rows)] or every
    return [each for each in telling if each.unit == telling[0].unit][: len(HEADLINE)]


def _verdict(found: Ranking) -> Iterator[str]:
    def told(entry: Entry) -> str:
        times = units.number(found.times_the_fastest(entry))
        return f"{labels.path(entry.row.path)} ({times} times as long)"

    first, last = found.ranked[0], found.ranked[-1]
    yield f"{labels.path(first.row.path)} is fastest, at {units.quantity(first.time, found.unit)}."
    if found.as_driver:
        names = ", ".join(labels.path(row.path) for row in found.as_driver)
        yield f"As fast as the driver, within the noise: {names}."
    python = [each for each in found.ranked if each.row.path.startswith("py-")]
    if python[1:] and not any(row.path.startswith("py-") for row in found.as_driver + found.too_noisy):
        tied = [labels.path(each.row.path) for each in python[1:] if are_tied(python[0], each)]
        tie = f", tied with {' and '.join(tied)}" if tied else ""
        yield f"From Python, the fastest is {told(python[0])}{tie}."
    if last is not first:
        yield f"The slowest is {told(last)}."


def in_words(newest: Snapshot) -> dict[str, str]:
    """Return what each ranking comes to, by its title."""
    return {each.title.partition(":")[0]: " ".join(_verdict(each)) for each in of(newest) if each.ranked}

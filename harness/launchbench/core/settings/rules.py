"""The tables of launchbench.toml that pick out series or runs."""

import math
import re
from dataclasses import dataclass
from typing import Literal, Self

from launchbench.core import cases, units
from launchbench.core.series_keys import INSTRUCTIONS, RunInfo, SeriesKey
from launchbench.core.verdicts import Comparison, Missing
from launchbench.support import git
from launchbench_worker.protocol import DRIVER

_NANOSECONDS = {symbol: each.size for each in units.MULTIPLES["ns"] for symbol in each.symbols}
_UNITS = (*_NANOSECONDS, INSTRUCTIONS, "bytes")


def _split(given: object) -> tuple[float, str]:
    found = re.fullmatch(r"\s*([-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?)\s*(\S*)\s*", str(given))
    try:
        number = float(found[1]) if found else math.nan
    except ValueError:
        number = math.nan
    if not found or not math.isfinite(number * 1e9):
        raise ValueError("it takes a number, with a decimal point and no separators")
    return number, found[2]


@dataclass(frozen=True)
class Amount:
    value: float
    unit: str | None
    """None stands for the unit of whichever series it is applied to."""

    @classmethod
    def parse(cls, given: object) -> Self:
        number, unit = _split(given)
        if unit and unit not in _UNITS:
            raise ValueError("the units are ns, us, ms, s, instructions and bytes")
        return cls(number * _NANOSECONDS.get(unit, 1), "ns" if unit in _NANOSECONDS else unit or None)

    def suits(self, key: SeriesKey) -> bool:
        return self.unit in (None, key.unit) and not key.unit.startswith(units.RECIPROCAL)


@dataclass(frozen=True)
class Share:
    value: float

    @classmethod
    def parse(cls, given: object) -> Self:
        number, unit = _split(given)
        if number < 0 or not (unit == "%" or (not unit and number < 1)):
            raise ValueError('write a share as "5%" or 0.05')
        return cls(number / 100 if unit else number)


@dataclass(frozen=True, kw_only=True)
class Rule:
    case: str = "*"
    """Matches the whole name, the group or the name within it, or is the name of a table."""
    path: str = "*"
    metric: str | None = None

    def covers(self, key: SeriesKey | Comparison | Missing) -> bool:
        if self.metric not in (None, key.metric) or not cases.fits(key.path, self.path):
            return False
        return cases.matches(key.case, self.case, imported=not key.path)

    def governs(self, key: SeriesKey, amount: Amount | None) -> bool:
        """A limit meant for noisy times must not loosen the gate on counts, so counts have to be named."""
        named = INSTRUCTIONS in (self.metric, amount and amount.unit)
        return (named or key.metric != INSTRUCTIONS) and self.covers(key)


@dataclass(frozen=True, kw_only=True)
class Threshold(Rule):
    relative: Share | None = None
    absolute: Amount | None = None
    gate: bool | None = None
    better: Literal["lower", "higher"] | None = None

    def __post_init__(self) -> None:
        if self.absolute and self.absolute.value < 0:
            raise ValueError("has an absolute threshold below zero")


@dataclass(frozen=True, kw_only=True)
class Budget(Rule):
    overhead: Amount

    def limits(self, key: SeriesKey) -> bool:
        """The driver has no overhead, so a budget holds for its time only where the rule names it."""
        named = key.path != DRIVER or self.path == DRIVER
        return named and self.governs(key, self.overhead) and self.overhead.suits(key)


@dataclass(frozen=True, kw_only=True)
class Mark:
    """Names a run, or every run of a commit."""

    run: str | None = None
    commit: str | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        if not self.run and not self.commit:
            raise ValueError("needs a run or a commit")

    def names(self, run: RunInfo) -> bool:
        return self.run == run.id if self.run else git.is_same(self.commit, run.commit)


@dataclass(frozen=True, kw_only=True)
class Accept(Rule, Mark):
    """From that run on, a series is held to its new level. In a track without the run, the commit counts."""

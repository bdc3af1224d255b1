"""Units, and numbers as people read them.

There is one rounding rule: a number keeps some significant digits, and every digit before the point.
"""

import math
import re
from typing import Literal, NamedTuple

from launchbench.core.runs import Estimate
from launchbench.support.strings import label

MINUS = "\N{MINUS SIGN}"
TIMES = "\N{MULTIPLICATION SIGN}"


class Multiple(NamedTuple):
    size: float
    symbols: tuple[str, ...] = ()
    """A chart shows the first and a terminal the last. A multiple that has none is only read."""
    words: tuple[str, ...] = ()
    """What else an imported file may call it."""


MULTIPLES = {
    "ns": (
        Multiple(1e-3, words=("ps", "psec", "picosecond")),
        Multiple(1, ("ns",), ("nsec", "nanosecond", "nano")),
        Multiple(1e3, ("\u00b5s", "\u03bcs", "us"), ("usec", "\u03bcsec", "microsecond", "micro")),
        Multiple(1e6, ("ms",), ("msec", "millisecond", "milli")),
        Multiple(1e9, ("s",), ("sec", "second")),
        Multiple(6e10, words=("min", "minute")),
    ),
    "bytes": (
        Multiple(1, ("B",), ("byte",)),
        Multiple(1e3, ("kB",)),
        Multiple(2**10, words=("KiB",)),
        Multiple(1e6, ("MB",)),
        Multiple(2**20, words=("MiB",)),
        Multiple(1e9, ("GB",)),
        Multiple(2**30, words=("GiB",)),
    ),
    "/s": (Multiple(1, ("/s",)), Multiple(1e3, ("k/s",)), Multiple(1e6, ("M/s",))),
}
"""By the unit that is stored, rising."""

RECIPROCAL = "inverse "
"""Before a unit of which more is better, in the gate's figures."""
_TIME = r"(?:[pnu\u00b5\u03bcm]?s|[num]?sec|(?:nano|micro|milli)?second|min|minute|h|hr|hour|day)s?"
_PER = r"(?: ?/ ?|[ _-]per[ _-])"
_TROUBLE = r"(?:cache[ _-])?miss(?:es)?|retries|(?:page[ _-])?(?:error|failure|fault|timeout|drop|stall)s?"
_HIGHER = re.compile(
    rf"(?!(?:{_TIME}|{_TROUBLE}){_PER}).*{_PER}{_TIME}|[kmgtpe]?(?:hz|hertz|flops|iops|ops|i?bps|tops)"
    r"|(?:[kmg] ?)?[fqrtpi]ps|rpm|ipc|speedup"
)
# So much for each cycle or joule may be work that was done, and not its cost.
_LOWER = re.compile(
    rf"(?:{_TIME}|[kmgt]?i?b|bytes?|[kmu]?j|joules?|count|(?:instruction|cycle|alloc|allocation|call)s?)"
    rf"(?:{_PER}(?!(?:{_TIME}|[kmu]?[jw]|(?:cycle|clk|clock|tick|joule|watt)s?)$).+)?|(?:{_TROUBLE})(?:{_PER}.+)?"
)


def better(unit: str) -> Literal["lower", "higher"] | None:
    """Return None for a unit that does not tell, such as a score or a percentage."""
    if _HIGHER.fullmatch(unit.lower()):
        return "higher"
    return "lower" if _LOWER.fullmatch(unit.lower()) else None


def spellings(unit: str) -> dict[str, float]:
    """Return the size of each multiple of a stored unit, by each of its names in lower case."""
    return {name.lower(): each.size for each in MULTIPLES[unit] for name in each.symbols + each.words}


def _rounded(value: float, digits: int) -> float:
    return abs(float(f"{value:.{digits}g}"))


def _decimals(value: float, digits: int, most: int | None = None) -> int:
    """Return how many decimals show so many significant digits. Rounding comes first: 99.96 needs none."""
    size = _rounded(value, digits)
    if not 0 < size < math.inf:
        return most or 0
    decimals = max(digits - 1 - math.floor(math.log10(size)), 0)
    return decimals if most is None else min(decimals, most)


def _written(value: float, decimals: int, sign: str = "", digits: int = 3) -> str:
    if abs(value) >= 1e15 or decimals > digits + 3:  # The zeros would be too many to count.
        return f"{value:{sign}.{digits - 1}e}"
    return f"{value:{sign}z,.{decimals}f}"


def number(value: float, sign: str = "", *, digits: int = 3, most_decimals: int | None = None) -> str:
    """With "+" for `sign`, a positive number shows its sign too."""
    return _written(value, _decimals(value, digits, most_decimals), sign, digits)


def number_and_margin(value: float, margin: float, sign: str = "", most_decimals: int = 1) -> tuple[str, str]:
    """Return such as ("+155", "±24"). Both end at the same place, which the coarser of the two decides."""
    decimals = min(_decimals(value, 3, most_decimals), _decimals(margin, 2, most_decimals))
    # Never shown as zero, which would claim a certainty that no measurement has.
    return _written(value, decimals, sign), "±" + _written(max(margin, 10**-decimals), decimals)


def with_interval(value: float, low: float, high: float, sign: str = "") -> str:
    """Return such as "+155 ±24"."""
    return " ".join(number_and_margin(value, (high - low) / 2, sign))


def share(fraction: float, sign: str = "", decimals: int = 1) -> str:
    return _written(fraction * 100, decimals, sign) + "%"


def _multiple(value: float, unit: str, digits: int = 3) -> Multiple:
    """Return the largest in which the rounded value is one or more."""
    shown = [each for each in MULTIPLES.get(unit, ()) if each.symbols] or [Multiple(1, (label(unit),))]
    return next((each for each in reversed(shown) if _rounded(value, digits) >= each.size), shown[0])


def plain_quantity(value: float, unit: str) -> str:
    """Return four digits in ASCII: a time in the unit that suits it, and anything else in its own."""
    if unit != "ns":
        return f"{number(value, digits=4, most_decimals=0 if value.is_integer() else None)} {unit}"
    multiple = _multiple(value, unit, digits=4)
    return f"{number(value / multiple.size, digits=4)} {multiple.symbols[-1]}"


def _typeset(figure: str, unit: str = "", symbol: str = "") -> str:
    """Charts and pages have a true minus sign. A rate's symbol needs no space, as in 262k/s."""
    space = " " if symbol and unit != "/s" else ""
    return figure.replace("-", MINUS) + space + symbol


def quantity(value: float, unit: str = "ns", sign: str = "") -> str:
    multiple = _multiple(value, unit)
    shown = value / multiple.size if abs(value) > 1e-6 else 0  # Less is the error of arithmetic.
    return _typeset(number(shown, sign if value else ""), unit, multiple.symbols[0])


def _exact(value: float, multiple: Multiple) -> str:
    return f"{value / multiple.size:z,.10g}"


def round_quantity(value: float, unit: str = "ns") -> str:
    """For a budget: no trailing zeros."""
    multiple = _multiple(value, unit)
    return _typeset(_exact(value, multiple), unit, multiple.symbols[0])


def tick_labels(values: list[float], unit: str, *, one_prefix: bool = False) -> list[str]:
    """A unit without prefixes is left to the axis's title."""
    labels = []
    for value in values:
        multiple = _multiple(max(map(abs, values)) if one_prefix else value, unit)
        symbol = multiple.symbols[0] if value and unit in MULTIPLES else ""
        labels.append(_typeset(_exact(value, multiple), unit, symbol))
    return labels


def value_and_margin(estimate: Estimate, unit: str = "ns", sign: str = "+") -> tuple[str, str]:
    """Return such as ("+155 ns", "±24"). The margin is in the value's unit."""
    margin = (estimate.high - estimate.low) / 2
    size, symbols, _ = _multiple(max(abs(estimate.value), margin), unit)
    figure, doubt = number_and_margin(estimate.value / size, margin / size, sign, 1 if size == 1 else 2)
    return _typeset(figure, unit, symbols[0]), doubt


def with_margin(estimate: Estimate, unit: str = "ns", sign: str = "+") -> str:
    return " ".join(value_and_margin(estimate, unit, sign))


def percent(ratio: float | None) -> str:
    """Return a ratio as a change."""
    if ratio is None or not math.isfinite(ratio):
        return "no ratio"
    if ratio >= 10:
        return _written(ratio, 0) + TIMES
    return _typeset(share(ratio - 1, "+", _decimals((ratio - 1) * 100, 3, most=1)))


def measured(value: float, margin: float, unit: str, *, paired: bool) -> str:
    """Return a point of a series. `margin` is NaN where the run has no interval."""
    sign = "+" if paired else ""
    if not margin > 0:
        return quantity(value, unit, sign)
    return with_margin(Estimate(value, value - margin, value + margin), unit, sign)

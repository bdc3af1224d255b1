"""Names, units and dates from their text. A bad one raises ValueError, and the caller adds the place."""

import calendar
import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser

from launchbench.core import units
from launchbench.formats.input_file import shown

LONGEST_NAME = 4096
LARGEST_AMOUNT = 1e30
"""Far above any measurement, and low enough that sums and squares stay finite."""

_SURROGATE = re.compile("[\ud800-\udfff]")


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\0", "")).strip()


def name(text: str) -> str:
    if not (text := _tidy(text)):
        raise ValueError("it is empty")
    if len(text) > LONGEST_NAME:
        raise ValueError(f"it is longer than the limit of {LONGEST_NAME:,} characters")
    if _SURROGATE.search(text):
        raise ValueError(f"{shown(remark(text))} is not UTF-8; save the file as UTF-8")
    return text


def remark(text: str) -> str | None:
    return _tidy(_SURROGATE.sub("\ufffd", text[:LONGEST_NAME])) or None


@dataclass(frozen=True)
class Unit:
    """A file's unit, as a number of the unit that is stored."""

    metric: str
    name: str
    scale: float = 1
    is_rate: bool = False
    """A rate is stored as the time for one, so that more is worse in every series."""
    is_known: bool = True

    def convert(self, value: float, *, signed: bool = False) -> float:
        """Return NaN where there is no finite answer."""
        if not math.isfinite(value) or (self.is_rate and value == 0):
            return math.nan
        if value < 0 and not signed:
            raise ValueError(f"a measurement cannot be negative, as {value:g} is")
        amount = self.scale / value if self.is_rate else self.scale * value
        if abs(amount) > LARGEST_AMOUNT:
            raise ValueError(f"{value:g} is out of range for a measurement")
        # Fifteen digits drop the error of the scaling, so that 1.1 ms is 1,100,000 ns exactly.
        return amount + 0.0 if self.scale == 1 else float(f"{amount:z.15g}")


_UNITS = {
    **{word: Unit("time", "ns", scale) for word, scale in units.spellings("ns").items()},
    **{word: Unit("memory", "bytes", scale) for word, scale in units.spellings("bytes").items()},
    "instruction": Unit("instructions", "instructions"),
    "count": Unit("count", "count"),
}
NANOSECOND, SECOND = _UNITS["ns"], _UNITS["s"]


@lru_cache(maxsize=256)
def unit(text: str) -> Unit:
    """Read any unit. One that is not known is its own metric."""
    written = unicodedata.normalize("NFKC", name(text))
    word = re.sub(r" ?/ ?(op|iter|iteration|call)$", "", written.lower().removesuffix("."))
    if known := _UNITS.get(word) or (len(word) > 3 and _UNITS.get(word.removesuffix("s"))):
        return known
    if units.better(written) == "higher" and (
        rate := re.fullmatch(
            r"(.+?)(?:(?<=[a-z]{2})s)?(?: ?/ ?| per )(?:s|sec|second)", written, re.IGNORECASE
        )
    ):
        return Unit(f"time per {rate[1]}", "ns", 1e9, is_rate=True)
    return Unit(written, written, is_known=False)


def time_unit(text: str) -> Unit:
    if (found := unit(text)).metric != "time" or not found.is_known:
        raise ValueError(f"{shown(text)} is not a unit of time, such as ns, us, ms or s")
    return found


SLASHED_DATE = re.compile(r"(\d\d?)/(\d\d?)/(\d{4})\b")
_DOTTED_DATE = re.compile(r"^(\d\d?)\.(\d\d?)\.(\d{4})\b")
_MONTH = f"({'|'.join(calendar.month_abbr[1:] + calendar.month_name[1:])})"
_YEAR = r"(?!0)\d{4}"
# dateutil guesses at whatever is missing or out of order, so it gets only what leaves nothing to guess.
_WHOLE_DATE = re.compile(
    rf"(?P<day>{_YEAR}/(0?[1-9]|1[012])/ ?\d\d?|\d\d?(\s+{_MONTH}\s+|-{_MONTH}-){_YEAR}"
    rf"|{_MONTH}\s+\d\d?,\s+{_YEAR})"
    r"((\s+|-)(?P<clock>\d\d?:\d\d?(:\d\d?(\.\d{1,6})?)?(\s+[ap]m)?))?",
    re.IGNORECASE,
)


def _year_first(text: str, day_first: bool | None) -> str:
    if not (parts := SLASHED_DATE.match(text)):
        return _DOTTED_DATE.sub(r"\3/\2/\1", text)
    first, second = int(parts[1]), int(parts[2])
    if day_first is None and first != second and max(first, second) <= 12:
        raise ValueError(f"{shown(text)} may have the day or the month first; write dates as 2026-01-31")
    day_first = first > 12 if day_first is None else day_first
    return SLASHED_DATE.sub(r"\3/\2/\1" if day_first else r"\3/\1/\2", text)


def _parse_date(text: str, day_first: bool | None) -> datetime:
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    # fromisoformat would find a date and an hour in any long number.
    if not re.fullmatch(r"\d{9,}", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text.removesuffix(" UTC"))
    if whole := _WHOLE_DATE.fullmatch(_year_first(text, day_first)):
        with suppress(ValueError):
            return parser.parse(whole["day"].replace("/ ", "/") + " " + (whole["clock"] or ""))
    raise ValueError(f"{shown(text)} is not a date such as 2026-01-31 or 2026-01-31T02:00:00Z")


def date(text: str, *, day_first: bool | None = None) -> datetime:
    """Return the time in UTC. One with no zone is taken as UTC, so that it reads the same everywhere."""
    moment = _parse_date(text.strip(), day_first)
    if not 1971 <= moment.year <= 2999:
        raise ValueError(f"{shown(text)} is not between the years 1971 and 2999")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def date_or_none(text: str | None) -> datetime | None:
    try:
        return date(text or "")
    except ValueError:
        return None

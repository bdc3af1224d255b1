"""Dataclasses to and from JSON. Whatever does not fit raises ValueError, which names the place."""

import json
import math
from contextlib import suppress
from typing import Any, TypeVar

from launchbench.support import credentials

T = TypeVar("T")
MOST_CONTAINERS = 1_000_000
MOST_VALUES = 4_000_000


class NotFinite:
    """Stands for NaN or an infinity, which msgspec would take for a float. It fits no field."""


def _number(text: str) -> float | NotFinite:
    return number if math.isfinite(number := float(text)) else NotFinite()


def check_size(data: bytes) -> None:
    """Refuse what would not fit in memory once parsed. Counting signs is rough, but takes no memory."""
    if data.count(b"{") + data.count(b"[") > MOST_CONTAINERS:
        raise ValueError(
            f"it holds more than the limit of {MOST_CONTAINERS:,} JSON objects and lists; split it"
        )
    if data.count(b",") > MOST_VALUES:
        raise ValueError(f"it holds more than the limit of {MOST_VALUES:,} JSON values; split it")


def parse(data: bytes, *, without: str | None = None) -> Any:
    """`without` is a large key of the top object that the caller will not use, so it need not be parsed."""
    import msgspec  # `launchbench --version` starts sooner without it.

    text = data.decode(json.detect_encoding(data), "surrogatepass")
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        if without is None:
            return msgspec.json.decode(text)
        members = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        members.pop(without, None)
        check_size(b"".join(members.values()))
        return {key: msgspec.json.decode(raw) for key, raw in members.items()}
    if without:
        check_size(data)
    # This parser is slower, but it takes lone surrogates, and names the line of a fault.
    try:
        return json.loads(text, parse_float=_number, parse_constant=_number)
    except RecursionError as error:
        raise ValueError(str(error)) from error


def convert(kind: type[T], document: object) -> T:
    """Build a record from parsed JSON or TOML. Keys that it lacks are passed over."""
    import msgspec

    try:
        return msgspec.convert(document, kind, str_keys=True)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        # A record's own complaint, from __post_init__, is worded to follow its place.
        gap = " " if error.__cause__ else ": "
        raise ValueError(place.strip(".`") + gap + cause if place else cause) from None


def decode(kind: type[T], data: bytes) -> T:
    return convert(kind, parse(data))


def as_text(record: object, indent: int | None = None) -> str:
    """All JSON is written here. msgspec's own writer would store NaN as null, where this one refuses it."""
    separators = None if indent else (",", ":")
    text = json.dumps(record, allow_nan=False, indent=indent, separators=separators, default=vars)
    return credentials.hide_in_json(text)


def encode(record: object) -> bytes:
    return as_text(record).encode()

"""JSON as benchmark tools write it, with each value knowing its place."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from launchbench.core import records
from launchbench.formats import scalars
from launchbench.formats.input_file import BadFileError, InputFile, at, shown

LARGEST = 64 << 20
"""Bytes, unpacked. Parsed JSON takes many times its size in memory."""
DEEPEST = 100

_TWICE = object()
"""Stands for a key that is given two values. That is an error only where the key is read."""

# A string that never closes still matches, or each quote in it would start another search to the end.
_TOKEN = re.compile(
    r"""(?P<folder>"[A-Za-z]:\\[^"\n]*+(?<=[^\\]\\)"(?=\s*+(?:}|,\s*+"[^"\n]*+"\s*+:)))"""
    r"""|(?P<string>"(?:[^"\\]|\\.)*+"?)"""
    r"""|(?P<not_finite>-?\b(?:nan(?:\(\w{1,9}\))?|inf(?:inity)?|1\.\#[a-z]{3,4}0*+(?:e\+0+)?)(?!\w))""",
    re.IGNORECASE | re.DOTALL,
)
_VALID_ESCAPES = re.compile(r"""(?:[^\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+""")


def _mend(token: re.Match[str]) -> str:
    """Older Google Benchmark prints C's own nan and inf, and does not escape backslashes."""
    if token["not_finite"]:
        return "NaN"
    if token["string"] and _VALID_ESCAPES.fullmatch(token[0]):
        return token[0]
    return token[0].replace("\\", "\\\\")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if members[key] is not value and members[key] != value:
                members[key] = _TWICE
    return members


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        inner = (each.values() if type(each) is dict else each for each in level)
        level = [item for items in inner for item in items if type(item) in (dict, list)]
    return bool(level)


def _loads(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_object, parse_int=float, strict=False)


def _fault(error: json.JSONDecodeError) -> str:
    cut = error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+-]*+\s*+", error.doc[error.pos :])
    if error.msg == "Extra data":
        cause = "more follows the end of the JSON"
    else:
        cause = "the JSON is cut short" if cut else f"this is not JSON ({error.msg})"
    return f"line {error.lineno}, column {error.colno}: {cause}"


@dataclass(frozen=True, slots=True)
class Node:
    """A JSON value. A missing key gives a Node of None, and reading the wrong type raises BadFileError."""

    value: Any
    place: str = ""

    def error(self, cause: str) -> BadFileError:
        return BadFileError(f"{self.place}: {cause}" if self.place else cause)

    def _is_not(self, wanted: str) -> BadFileError:
        if self.value is _TWICE:
            return self.error("it is given twice, with different values")
        if self.value is None:
            return self.error(f"{wanted} is missing")
        containers: dict[type, str] = {dict: "an object", list: "a list"}
        found = containers.get(type(self.value)) or shown(self.value)
        return self.error(f"it should be {wanted}, not {found}")

    def has(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def members(self) -> dict[str, Any]:
        if self.value is not None and not isinstance(self.value, dict):
            raise self._is_not("an object")
        return self.value or {}

    def __getitem__(self, key: str) -> "Node":
        return Node(self.members().get(key), f"{self.place}.{key}" if self.place else key)

    def items(self) -> list["Node"]:
        if self.value is not None and not isinstance(self.value, list):
            raise self._is_not("a list")
        return [Node(item, f"{self.place}[{i}]") for i, item in enumerate(self.value or [])]

    def any_item_has(self, key: str) -> bool:
        return isinstance(self.value, list) and any(Node(item).has(key) for item in self.value)

    def name(self) -> str:
        """Return text that must be there."""
        if not isinstance(self.value, str):
            raise self._is_not("text")
        with at(self.place):
            return scalars.name(self.value)

    def remark(self) -> str | None:
        """Return text that no timing depends on, or None."""
        return scalars.remark(self.value) if isinstance(self.value, str) else None

    def flag(self) -> bool:
        if self.value not in (None, True, False):
            raise self._is_not("true or false")
        return bool(self.value)

    def number(self) -> float:
        """Return a number, which may be written as text, and may be NaN or infinite."""
        if isinstance(self.value, float | str):
            with suppress(ValueError):
                return float(self.value)
        raise self._is_not("a number")

    def amount(self, unit: scalars.Unit, *, signed: bool = False) -> float:
        """Return a measurement in its normal unit, or NaN if it is not finite."""
        with at(self.place):
            return unit.convert(self.number(), signed=signed)

    def figure(self) -> float | None:
        """Return a number that the row can do without, or None."""
        try:
            return float(self.number())
        except (BadFileError, ValueError, OverflowError):
            return None

    def count(self) -> int | None:
        """Return a whole number that no timing depends on, or None."""
        try:
            return int(self.number())
        except (BadFileError, ValueError, OverflowError):
            return None


def parse(source: InputFile) -> Node:
    if len(source.data) > LARGEST:
        raise BadFileError(f"it holds more than the limit of {LARGEST >> 20} MiB of JSON")
    with at(""):
        records.check_size(source.data)
    text = source.text().read()
    too_deep = BadFileError(f"its JSON is nested deeper than the limit of {DEEPEST} levels")
    try:
        try:
            value = _loads(text)
        except json.JSONDecodeError as error:
            if error.pos == len(text):
                raise
            value = _loads(_TOKEN.sub(_mend, text))
    except json.JSONDecodeError as error:
        raise BadFileError(_fault(error)) from None
    except RecursionError:
        raise too_deep from None
    if _is_too_deep(value):
        raise too_deep
    return Node(value)

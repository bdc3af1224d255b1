"""A file that is being imported, and what can be wrong with it."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

from launchbench.support import credentials

Warn = Callable[[str], None]


class BadFileError(Exception):
    """Names the place and the cause. Whoever opened the file adds its name."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Turn the ValueError of a bad name, number, unit or date into a fault at that place in the file."""
    try:
        yield
    except ValueError as error:
        raise BadFileError(f"{place}: {error}" if place else str(error)) from None


def shown(value: object) -> str:
    """Quote a piece of the file in a message."""
    text = credentials.hide_in_json(json.dumps(value, ensure_ascii=False, default=str))
    return text if len(text) <= 60 else text[:57] + "..."


@dataclass(frozen=True)
class InputFile:
    data: bytes
    """Unpacked."""
    warn: Warn

    def text(self) -> TextIO:
        """Bytes that are not UTF-8 come as surrogates, so that they matter only in what is kept."""
        return io.TextIOWrapper(io.BytesIO(self.data), json.detect_encoding(self.data), "surrogateescape", "")

"""Text that came from outside, made fit to show."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from launchbench.support import credentials

# Those of terminals, Unicode's other line breaks, the marks that turn text round, and what XML cannot hold.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LOG_COMMAND = re.compile(r"#(?=#(?:vso|teamcity)?\[)")
"""GitHub, Azure and TeamCity act on these anywhere in a line of a job's log."""


def printable(text: str) -> str:
    """Take out credentials, control characters and a CI service's commands. Line breaks stay."""
    return _LOG_COMMAND.sub("# ", _CONTROLS.sub("\ufffd", credentials.hide(text)))


def printable_json(text: str) -> str:
    """Spell a CI service's commands so that it passes over them, while a parser reads the same values."""
    return _LOG_COMMAND.sub(r"\\u0023", text)


@cache
def _homes() -> re.Pattern[str]:
    homes = [r"/(?:home|Users)/[\w.-]+"]
    with suppress(KeyError, RuntimeError):
        homes[:0] = [re.escape(str(Path.home()))] if Path.home().name else []
    return re.compile(rf"(?<![\w.~-])(?:{'|'.join(homes)})(?![\w.-])")


def publishable(text: str) -> str:
    """For a file that others will read, which also must not name anyone's home folder."""
    return _homes().sub("~", printable(text))


def label(text: str) -> str:
    """Return stored text as one line."""
    return printable(text.replace("\n", " "))


def shorten(text: str, most: int) -> str:
    """Cut the middle, since benchmarks' names tend to differ at their ends."""
    if len(text := credentials.hide(text)) <= most:
        return text
    tail = (most - 1) // 2
    return f"{text[: most - 1 - tail]}…{text[len(text) - tail :]}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

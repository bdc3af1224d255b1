"""Lines for a screen of a fixed width."""

import textwrap
from collections.abc import Iterable, Iterator

from launchbench.report.terminal.printer import Printer, Styled
from launchbench.support import strings

COLUMNS = 80

Lines = Iterator[Styled]


def wrapped(text: str, style: str = "", *, indent: str = "", most: int = 2) -> Lines:
    lines = textwrap.wrap(
        strings.label(text),
        COLUMNS,
        initial_indent=indent,
        subsequent_indent=indent,
        max_lines=most,
        placeholder=" ...",
        break_on_hyphens=False,
    )
    return (Styled(line, style) for line in lines)


def unbroken(text: str) -> str:
    """Keep the words on one line."""
    return text.replace(" ", "\xa0")


def print_lines(lines: Iterable[Styled], out: Printer) -> None:
    for text, style in lines:
        out.unbroken_line(text.replace("\xa0", " ").rstrip(), style)

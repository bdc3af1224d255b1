"""Lines and tables, handed to Rich. Any text may be a user's, so none is read as markup or as an escape."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal, NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from launchbench.support.strings import printable

GAP = 2
"""Between columns."""


class Styled(NamedTuple):
    text: str
    style: str = ""


Cell = str | Styled


@dataclass(frozen=True)
class Column:
    heading: Cell = ""
    kind: Literal["text", "label", "number"] = "text"
    """Only text is folded where the terminal is too narrow. Numbers stand on the right."""
    width: int | None = None
    shown: bool = True


def _text(cell: Cell) -> Text:
    text, style = cell if isinstance(cell, Styled) else Styled(cell)
    return Text(printable(text), style)


def _one_line(cell: Cell) -> Text:
    text, style = cell if isinstance(cell, Styled) else Styled(cell)
    return _text(Styled(text.replace("\n", " "), style))


@dataclass(frozen=True)
class Printer:
    console: Console

    def line(self, text: str = "", style: str = "", *, lead: Cell = "") -> None:
        self.console.print(Text.assemble(_text(lead), _text(Styled(text, style))))

    def unbroken_line(self, text: str, style: str = "") -> None:
        """For a line with a file's name in it, which the user may want to copy."""
        self.console.print(_text(Styled(text, style)), soft_wrap=True)

    def table(
        self,
        columns: Sequence[Column],
        rows: Iterable[Sequence[Cell]],
        *,
        ruled: bool = False,
        gap: int = GAP,
    ) -> None:
        """A row may end early. `ruled` draws a line under the headings."""
        table = Table(
            box=box.SIMPLE_HEAD if ruled else None,
            padding=(0, gap - 1 if ruled else gap, 0, 0),  # The box has a space of its own.
            pad_edge=False,
            show_edge=False,
            show_header=any(column.heading for column in columns),
            header_style="bold" if ruled else "dim",
        )
        shown = [column.shown for column in columns]
        for column in compress(columns, shown):
            table.add_column(
                _text(column.heading),
                justify="right" if column.kind == "number" else "left",
                overflow="fold" if column.kind == "text" else "ellipsis",
                no_wrap=column.kind != "text",
                width=column.width,
            )
        for row in rows:
            table.add_row(*map(_one_line, compress(row, shown)))
        self.console.print(table)

"""Results go to stdout, and everything else to stderr."""

from rich.console import Console

from launchbench.core import records
from launchbench.report.terminal.printer import Printer, Styled
from launchbench.support import strings

out = Printer(Console())
err = Printer(Console(stderr=True, soft_wrap=True))


def print_json(document: object) -> None:
    print(strings.printable_json(records.as_text(document, indent=2)))


def warn(*warnings: str) -> None:
    for warning in warnings:
        err.line(warning, lead=Styled("warning: ", "yellow"))


def print_error(text: str) -> None:
    err.line(text, lead=Styled("error: ", "bold red"))


def announce_indexing(runs: int) -> None:
    err.line(f"Indexing {runs:,} runs.")

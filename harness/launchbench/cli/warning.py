"""A warning on stderr, which may quote a user's file."""

from rich.text import Text

from launchbench import wording
from launchbench.cli.common import err


def warn(text: str) -> None:
    err.print(Text.assemble(("warning: ", "yellow"), wording.printable(text)))

"""The command to try next, spelt so that it can be pasted."""

import glob
import shlex
from collections.abc import Sequence
from pathlib import Path

from launchbench.cli.console import err
from launchbench.core.verdicts import Comparison


def why_command(
    sides: Sequence[str], row: Comparison, plugins: Sequence[Path] | None = None, **options: object
) -> list[str]:
    """`options` are those of the command that found the row. Any that is None is left out."""
    given = [*(("plugin", each) for each in plugins or ()), *options.items()]
    more = [word for name, value in given if value is not None for word in (f"--{name}", str(value))]
    return ["launchbench", "why", *sides, "--filter", glob.escape(row.case), "--paths", row.path, *more]


def suggest_why(
    sides: Sequence[str], rows: Sequence[Comparison], plugins: Sequence[Path] | None = None, **options: object
) -> None:
    """For the first of the rows that differs, if any does."""
    if row := next((each for each in rows if each.gated and each.verdict in ("slower", "faster")), None):
        err.line(f"To see why: {shlex.join(why_command(sides, row, plugins, **options))}")

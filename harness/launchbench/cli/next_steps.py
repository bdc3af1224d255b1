"""Suggesting the next command."""

from collections.abc import Sequence
from pathlib import Path

from launchbench.cli.console import err
from launchbench.core.verdicts import Comparison, Reason
from launchbench.report import commands


def suggest_remedies(rows: Sequence[Comparison]) -> None:
    """For the worst regression, if any."""
    if not (failing := [each for each in rows if each.fails]):
        if rows and all(each.reason_code == Reason.NO_HISTORY for each in rows):
            err.line("A verdict needs a second run: launchbench run")
        return
    if commands.has_range(row := commands.to_follow(failing)):
        err.unbroken_line(f"To find the commit: {commands.bisect(row)}")
        err.unbroken_line(f"To see why: {commands.why(row)}")
    err.line("If the cost is intended: launchbench accept")


def suggest_why(
    sides: Sequence[str], rows: Sequence[Comparison], plugins: Sequence[Path] | None = None, **options: object
) -> None:
    """For the first row that differs, if any. `options` are the command's own, or None if not given."""
    if row := next((each for each in rows if each.gated and each.verdict in ("slower", "faster")), None):
        given = [*(("plugin", each) for each in plugins or ()), *options.items()]
        more = [word for name, value in given if value is not None for word in (f"--{name}", str(value))]
        err.line(f"To see why: {commands.why(row, sides, more)}")

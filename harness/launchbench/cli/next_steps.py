"""Suggesting the next command."""

from collections.abc import Sequence
from pathlib import Path

from launchbench.cli.console import err
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Reason
from launchbench.report import advice, commands, labels
from launchbench.report.commits import Commits


def suggest_remedies(rows: Sequence[Comparison], store: Store, settings: Config) -> None:
    """Name the commits known to have caused regressions, and the commands for the worst one."""
    if not (failing := [each for each in rows if each.fails]):
        if rows and all(each.reason_code == Reason.NO_HISTORY for each in rows):
            err.line("A verdict needs a second run: launchbench run")
        return
    commits = Commits.around(failing, store, settings)
    for culprit, slowed in commits.blamed(failing).items():
        subject = f', "{title}"' if (title := commits.subjects.get(culprit)) else ""
        err.line(f"The commit that slowed {labels.slowed(slowed)} is {labels.commit(culprit)}{subject}.")
    advised = advice.of(failing, commits)
    if advised.ab:
        err.unbroken_line(f"To see whether your uncommitted changes are the cause: {advised.ab}")
    if advised.bisect:
        which = f" that slowed {advised.searched}" if advised.searched else ""
        err.unbroken_line(f"To find the commit{which}: {advised.bisect}")
    if advised.why:
        err.unbroken_line(f"To see why: {advised.why}")
    err.line("If the cost is intended: launchbench accept")


def suggest_why(
    sides: Sequence[str], rows: Sequence[Comparison], plugins: Sequence[Path] | None = None, **options: object
) -> None:
    """For the first row that differs, if any. `options` are the command's own, or None if not given."""
    if row := next((each for each in rows if each.gated and each.verdict in ("slower", "faster")), None):
        given = [*(("plugin", each) for each in plugins or ()), *options.items()]
        more = [word for name, value in given if value is not None for word in (f"--{name}", str(value))]
        err.line(f"To see why: {commands.why(row, sides, more)}")

"""The commands that follow up some regressions, the same in the terminal and on the dashboard."""

from collections.abc import Sequence
from dataclasses import dataclass

from launchbench.core.verdicts import Comparison
from launchbench.report import commands, labels
from launchbench.report.commits import Commits


@dataclass(frozen=True)
class Advice:
    ab: str | None
    """Of uncommitted changes."""
    bisect: str | None
    searched: str | None
    """What `bisect` follows, where that needs saying."""
    why: str | None


def of(changes: Sequence[Comparison], commits: Commits) -> Advice:
    """`changes` are regressions, worst first."""
    parts, unsolved = commands.parts(changes), commits.unsolved(changes)
    bisect = searched = why = None
    if unsolved and commands.has_range(row := commands.to_follow(unsolved)):
        bisect = commands.bisect(row)
        searched = labels.slowed([row]) if unsolved != list(changes) else None
    if commands.has_range(worst := commands.to_follow(parts)) and not commands.try_edits([worst]):
        why = commands.why(worst, commits.sides(worst))
    return Advice(commands.try_edits(parts), bisect, searched, why)

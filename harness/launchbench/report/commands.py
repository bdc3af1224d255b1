"""The command to try next, spelt so that it can be pasted."""

import glob
import shlex
from collections.abc import Iterable, Sequence

from launchbench.core.cases import named
from launchbench.core.verdicts import Comparison, Step
from launchbench.report import labels
from launchbench.support import git


def _ends(row: Comparison | Step) -> list[str]:
    assert row.onset
    ends = row.onset.previous_commit, row.onset.commit
    return [labels.commit(each) if git.is_hash(each) else each or "" for each in ends]


def _chosen(row: Comparison | Step) -> list[str]:
    return ["--filter", glob.escape(row.case), "--paths", row.path]


def has_range(row: Comparison | Step) -> bool:
    """Whether it changed between two commits, which `why` and `bisect` could build."""
    onset = row.onset
    ends = (onset.previous_commit, onset.commit) if onset else (None, None)
    return bool(row.path and all(ends)) and not git.is_same(*ends)


def parts(rows: Iterable[Comparison]) -> list[Comparison | Step]:
    return [part for row in rows for part in row.parts]


def to_follow(rows: Sequence[Comparison | Step]) -> Comparison | Step:
    """Of regressions, worst first. A case that is about time alone gives way to one that `why` can count."""
    alike = (row for row in rows if (row.path, row.onset) == (rows[0].path, rows[0].onset))
    return next((row for row in alike if not named(row.case).like), rows[0])


def why(row: Comparison | Step, sides: Sequence[str] = (), more: Sequence[str] = ()) -> str:
    """Without `sides`, they are the commits between which the row changed."""
    return shlex.join(["launchbench", "why", *(sides or _ends(row)), *_chosen(row), *more])


def try_edits(rows: Sequence[Comparison | Step]) -> str | None:
    """For the first row that changed in a run with uncommitted changes, the A/B of those alone."""
    for row in rows:
        if row.path and row.onset and row.onset.commit and row.onset.is_edited:
            return shlex.join(["launchbench", "ab", _ends(row)[1], ".", *_chosen(row)])
    return None


def bisect(row: Comparison | Step) -> str:
    good, bad = _ends(row)
    metric = ["--metric", row.metric] if row.metric == "instructions" else []
    return shlex.join(
        [
            "launchbench",
            "bisect",
            glob.escape(row.case),
            "--paths",
            row.path,
            "--good",
            good,
            "--bad",
            bad,
            *metric,
        ]
    )

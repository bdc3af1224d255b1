"""Names and marks as tables, charts and pages show them."""

import re
from collections.abc import Iterable, Sequence

from launchbench.core import verdict_text
from launchbench.core.runs import Row
from launchbench.core.verdicts import Comparison, Step
from launchbench.support.strings import label, printable, shorten

OTHER_WORK = "\N{DAGGER}"
REPLAYED = "\N{DOUBLE DAGGER}"


def day(date: str) -> str:
    return label(date[:10])


def commit(name: str | None) -> str:
    """Abbreviate a hash, but not a tag."""
    if name is None:
        return "unknown commit"
    return name[:9] if re.fullmatch("[0-9a-f]{10,}", name) else shorten(label(name), 24)


def path(name: str) -> str:
    """An imported row has no path unless the user gave it one."""
    return label(name) or "imported"


def group_and_name(case: str) -> tuple[str, str]:
    """Another tool's name may have a dot in a number, which parts nothing."""
    group, _, name = (shown := printable(case)).partition(".")
    return (group, name) if name and group.isidentifier() else ("", shown)


def series_name(case: str, path: str) -> str:
    return label(f"{case} on {path}" if path else case)


def slowed(rows: Sequence[Comparison | Step]) -> str:
    """Name the first, and count the others. One of a series' several rises is told by its levels."""
    size = f" ({verdict_text.levels(rows[0])})" if isinstance(rows[0], Step) else ""
    return series_name(rows[0].case, rows[0].path) + size + (f" and {len(rows) - 1} more" if rows[1:] else "")


def few_cases(cases: Sequence[str]) -> str:
    return ", ".join(cases) if len(cases) <= 3 else f"{len(cases)} cases"


def with_metric(name: str, metric: str) -> str:
    return name if metric == "time" else f"{name} ({metric})"


def mark(row: Row | None) -> str:
    """A dagger for other work than the baseline's, a double one for a replayed launch, and else a star."""
    if row is None or not row.note:
        return ""
    return OTHER_WORK if row.does_other_work else REPLAYED if row.is_replayed else "*"


def legend(rows: Iterable[Row]) -> list[str]:
    """Say what the marks of these rows mean."""
    marks = set(map(mark, rows))
    meanings = {
        "*": "adds driver calls, launches in another way, or runs its own kernel",
        OTHER_WORK: "does other work than the driver's call",
        REPLAYED: "launches through a graph",
    }
    return [f"{each} {meaning}." for each, meaning in meanings.items() if each in marks]


def gravest_mark(rows: Iterable[Row]) -> str:
    marks = {mark(row) for row in rows}
    return next((each for each in (OTHER_WORK, REPLAYED, "*") if each in marks), "")


def marked(row: Row) -> str:
    return path(row.path) + mark(row)

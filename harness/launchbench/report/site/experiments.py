"""The page of the A/Bs that `ab` has stored."""

import re
from contextlib import suppress
from dataclasses import dataclass

from launchbench.core import records
from launchbench.core.store import Store
from launchbench.core.verdicts import Report

MOST = 12
"""The newest so many are shown."""


@dataclass(frozen=True)
class Experiment:
    id: str
    reports: list[Report]
    """One for each side after the first."""

    @property
    def day(self) -> str:
        return re.sub(r"(\d{4})(\d\d)(\d\d)-.*", r"\1-\2-\3", self.id)


def stored(store: Store) -> list[Experiment]:
    """Newest first."""
    found = []
    for file in sorted(store.folder.glob("ab/*/comparison.json"), reverse=True)[:MOST]:
        with suppress(OSError, ValueError, AttributeError):  # It is no part of the history.
            document = records.parse(file.read_bytes())
            reports = records.convert(list[Report], document.get("reports") or [document])
            if all(len(report.sides) == 2 for report in reports):
                found.append(Experiment(file.parent.name, reports))
    return found

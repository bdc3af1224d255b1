"""What is known of the runs' commits: their subjects and tags, and what searches found of them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from launchbench.core import causes, records, verdict_text
from launchbench.core.causes import Causes, Culprit
from launchbench.core.settings.config import Config
from launchbench.core.store import Store
from launchbench.core.verdicts import Comparison, Step
from launchbench.report import labels
from launchbench.report.commands import parts
from launchbench.support import git, strings

Record = TypeVar("Record", Causes, Culprit)
_LONGEST_SUBJECT = 72
_MOST_CAUSES = 3


def _stored(kind: type[Record], folder: Path) -> Iterator[Record]:
    for file in sorted(folder.glob("*.json")):
        with suppress(OSError, ValueError):  # The page then only lacks this detail.
            yield records.decode(kind, file.read_bytes())


def _described(folder: Path, hashes: list[str]) -> Iterator[tuple[str, str, str | None, str]]:
    """Yield each commit that the repository has: its given name, its subject, first tag and parents."""
    answers = (
        git.ask(folder, "cat-file", "--batch-check=%(objectname) %(objecttype)", lines=hashes) or ""
    ).split("\n")
    full = {
        name: answer.split()[0]
        for name, answer in zip(hashes, answers, strict=False)
        if answer.endswith(" commit")
    }
    if not full:
        return
    options = (
        "--no-walk",
        "--stdin",
        "--no-show-signature",
        "--decorate-refs=refs/tags",
        "--format=%H%x00%P%x00%D%x00%s",
    )
    listed = (
        line.split("\0", 3)
        for line in (git.ask(folder, "log", *options, lines=full.values()) or "").split("\n")
    )
    known = {fields[0]: fields[1:] for fields in listed if len(fields) == 4}
    for name in (name for name in full if full[name] in known):
        parents, tags, subject = known[full[name]]
        yield (
            name,
            strings.shorten(subject, _LONGEST_SUBJECT),
            tags.partition(", ")[0].removeprefix("tag: ") or None,
            parents,
        )


def _ends(change: Comparison | Step) -> list[str | None]:
    """Return the commit before a change, that at which it began, and that at which it reached its level."""
    if not (onset := change.onset):
        return []
    settled = change.settled if isinstance(change, Comparison) else None
    return [onset.previous_commit, onset.commit, (settled or onset).commit]


def _has_ends_of(search: Causes | Culprit, change: Comparison | Step) -> bool:
    good, *bad = _ends(change) or [None]
    return git.is_same(search.good, good) and any(git.is_same(search.bad, each) for each in bad)


@dataclass(frozen=True)
class Commits:
    subjects: dict[str, str]
    tags: dict[str, str]
    parents: dict[str, str]
    """Of the commits that have only one."""
    culprits: list[Culprit]
    causes: list[Causes]
    ancestry: git.Ancestry
    related: set[str]
    """The commits that `ancestry` knows."""

    @classmethod
    def gather(cls, names: Iterable[str | None], store: Store, settings: Config) -> Self:
        hashes = sorted({name for name in names if name and git.is_hash(name)})
        described = [
            each for folder in settings.repositories() if hashes for each in _described(folder, hashes)
        ]
        culprits = list(_stored(Culprit, store.folder / causes.CULPRITS))
        named = [commit for each in culprits for commit in (each.commit, each.bad)]
        ancestry = git.Ancestry(settings.repositories(), [*hashes, *named] if named else [])
        return cls(
            {each.commit: each.title for each in culprits if each.commit}
            | {name: subject for name, subject, _, _ in described},
            {name: tag for name, _, tag, _ in described if tag},
            {name: parents for name, _, _, parents in described if len(parents.split()) == 1},
            culprits,
            list(_stored(Causes, store.folder / causes.CAUSES)),
            ancestry,
            set(ancestry.ranks()),
        )

    @classmethod
    def around(cls, changes: Iterable[Comparison], store: Store, settings: Config) -> Self:
        return cls.gather((name for each in parts(changes) for name in _ends(each)), store, settings)

    def _is_behind(self, search: Culprit, change: Comparison | Step) -> bool:
        """Whether the search was of the change's own commits, or took them in and has named one of them.

        A search that ended earlier may have found a slowdown that was reverted before the next run.
        """
        if _has_ends_of(search, change):
            return True
        ends = _ends(change)
        if not (ends and self.related >= {search.commit, search.bad, *ends}):
            return False
        good, first, last = ends
        named = self._since(search.commit)
        return good not in named and last in named and search.bad in self._since(first)

    def _since(self, commit: str | None) -> set[str]:
        return {commit, *self.ancestry.descendants(commit)} if commit else set()

    def culprit(self, change: Comparison | Step) -> str | None:
        """Return the commit that a search for this very series has named, or the only thing that changed."""
        if isinstance(change, Comparison) and change.rises:
            return None
        onset, name = change.onset, verdict_text.name(change)
        fitting = (each for each in self.culprits if each.series == name and self._is_behind(each, change))
        parent = self.parents.get(onset.commit or "") if onset and not onset.causes else None
        alone = onset.commit if onset and git.is_same(parent, onset.previous_commit) else None
        best = max(fitting, key=lambda each: _has_ends_of(each, change), default=None)
        return best.commit if best else alone

    def blamed(self, changes: Iterable[Comparison]) -> dict[str, list[Comparison | Step]]:
        found: dict[str, list[Comparison | Step]] = {}
        for each in parts(changes):
            if commit := self.culprit(each):
                found.setdefault(commit, []).append(each)
        return found

    def unsolved(self, changes: Iterable[Comparison]) -> list[Comparison | Step]:
        return [each for each in parts(changes) if not self.culprit(each)]

    def sides(self, change: Comparison | Step) -> list[str]:
        """Return the commit to blame and its parent, if it is known, for `why` to compare."""
        commit = self.culprit(change)
        return [f"{labels.commit(commit)}^", labels.commit(commit)] if commit else []

    def why(self, change: Comparison | Step) -> list[str]:
        rows = (row for each in self.causes if _has_ends_of(each, change) for row in each.rows)
        own = (row for row in rows if (row.case, row.path) == (change.case, change.path))
        return next((causes.lines(row, _MOST_CAUSES) for row in own), [])

"""Telling a file's format from its content, and storing its runs once."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from launchbench import runfile
from launchbench.errors import InputError
from launchbench.formats import content, kinds, runs, sheet, tree
from launchbench.formats.content import BadFileError, Content, Warn
from launchbench.formats.reading import Reader, Reading
from launchbench.formats.runs import Overrides
from launchbench.model import Run, Source
from launchbench.store import Store

_RUN_FILE = re.compile(rf'\{{\s*"format"\s*:\s*"{runfile.FORMAT}"')
_SAFE_ID = re.compile(r"[0-9][\w.+-]{0,200}", re.ASCII)
_SECOND = len("20260131-020000")


@dataclass(frozen=True)
class Opened:
    """A file that has been checked from end to end."""

    file: Path
    format: str
    runs: Iterator[Run]
    """Oldest first, and built one at a time: a long history would not fit in memory."""
    readings: Sequence[Reading] = ()
    """One for each run. A run file has none."""


@dataclass(frozen=True)
class Imported:
    file: str
    format: str
    added: list[str]
    already_stored: list[str]
    """Both hold ids."""


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except BadFileError as error:
        raise InputError(f"cannot read {file}: {error}") from None


def _documents(found: Content) -> Iterator[tree.Node | sheet.Sheet]:
    head = found.head()
    if not head.startswith("{"):
        yield from sheet.candidates(found)
    if head.startswith(("{", "[")):
        yield tree.parse(found)


def _is_run_file(root: tree.Node) -> bool:
    return root.has("format") and root["format"].value == runfile.FORMAT


def _read(found: Content) -> tuple[Reader[Any], list[Reading]] | None:
    """Return None for a run file."""
    if _RUN_FILE.match(found.head()):
        return None
    for document in _documents(found):
        if isinstance(document, tree.Node) and _is_run_file(document):
            return None
        for reader in kinds.readers():
            if isinstance(document, reader.takes) and reader.recognises(document):
                return reader, reader.read(document)
    raise BadFileError(
        f"it is none of: {', '.join(reader.title for reader in kinds.readers())}, a run file. "
        f"JSON must start the file, and a CSV's header must be in its first {sheet.HEADER_WITHIN} lines"
    )


def _open_run_file(file: Path, overrides: Overrides) -> Opened:
    if overrides != Overrides():
        raise BadFileError("a run file never changes, so leave out --machine, --commit, --date and --path")
    return Opened(file, runfile.FORMAT, iter([runfile.read(file)]))


def open_file(file: Path, overrides: Overrides, warn: Warn) -> Opened:
    with _naming(file):
        found = _read(content.load(file, lambda text: warn(f"{file}: {text}")))
        if found is None:
            return _open_run_file(file, overrides)
        reader, readings = found
        if not any(reading.results for reading in readings):
            raise BadFileError(f"it is {reader.title}, but holds no benchmark's result")
        overrides.check(readings)
    modified = datetime.fromtimestamp(int(file.stat().st_mtime), UTC)
    # Not the file's name: results are often named after their host.
    source = Source(reader.name, reader.title, "")

    def build() -> Iterator[Run]:
        with _naming(file):
            for reading in readings:
                yield runs.build(reading, overrides, source, modified)

    return Opened(file, reader.name, build(), readings)


class _Shelf:
    """The ids in a store, listed once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        files = store.folder.glob("[0-9]*" + runfile.SUFFIX)
        self._files = {file.name.removesuffix(runfile.SUFFIX): file for file in files}
        self._by_digest = {each[-runs.DIGEST_IN_ID :]: each for each in self._files}
        self._in_second = Counter(each[:_SECOND] for each in self._files)

    def put(self, run: Run, *, keep_id: bool) -> tuple[str, bool]:
        """Return the run's id in the store, and whether it is new there."""
        if run.source and (known := self._by_digest.get(run.source.digest[: runs.DIGEST_IN_ID])):
            return known, False
        if run.source and not keep_id:
            position = self._in_second[run.id[:_SECOND]]
            run = replace(run, id=runs.run_id(datetime.fromisoformat(run.date), position, run.source.digest))
        if not _SAFE_ID.fullmatch(run.id):
            raise BadFileError(f"its id {content.shown(run.id)} cannot name a file in the store")
        if run.id in self._files:
            if runfile.read(self._files[run.id]) != run:
                raise BadFileError(f"the store has a different run with its id, {run.id}")
            return run.id, False
        self._files[run.id] = self._store.add(run)
        self._by_digest[run.id[-runs.DIGEST_IN_ID :]] = run.id
        self._in_second[run.id[:_SECOND]] += 1
        return run.id, True


def _doubts(opened: Opened, overrides: Overrides) -> Iterator[str]:
    readings = opened.readings
    if not overrides.date and any(reading.date is None for reading in readings):
        yield "it gives no date that can be read, so the file's own time is used; --date sets another"
    if overrides.machine:
        return
    if any(not reading.host and not reading.environment.machine for reading in readings):
        yield "it names no machine, so it joins other such imports in one testbed; --machine keeps it apart"


def import_files(
    files: Sequence[Path], store: Store, overrides: Overrides | None = None, warn: Warn = lambda _text: None
) -> list[Imported]:
    """Store the files' runs. Every file is checked before the first run is stored."""
    overrides = overrides or Overrides()
    all_opened = [open_file(file, overrides, warn) for file in files]
    store.check_writable()
    shelf = _Shelf(store)
    outcomes = []
    for opened in all_opened:
        outcome = Imported(str(opened.file), opened.format, [], [])
        has_value = False
        with _naming(opened.file):
            for run in opened.runs:
                stored_id, is_new = shelf.put(run, keep_id=opened.format == runfile.FORMAT)
                (outcome.added if is_new else outcome.already_stored).append(stored_id)
                has_value = has_value or any(row.status == "ok" for row in run.results)
        if not has_value:
            warn(f"{opened.file}: every row is an error or was skipped, so it yields no timing")
        for doubt in _doubts(opened, overrides) if outcome.added else ():
            warn(f"{opened.file}: {doubt}")
        outcomes.append(outcome)
    return outcomes

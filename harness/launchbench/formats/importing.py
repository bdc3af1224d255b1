"""Storing files' runs, each once."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from launchbench.core import dates, run_file
from launchbench.core.runs import Run
from launchbench.core.store import Store
from launchbench.formats import conversion, scalars
from launchbench.formats.conversion import Overrides
from launchbench.formats.input_file import BadFileError, Warn, shown
from launchbench.formats.loading import OpenedFile, naming, open_file
from launchbench.support.errors import InputError
from launchbench.support.files import write_atomically

_SAFE_ID = re.compile(r"[0-9][\w.+-]{0,200}", re.ASCII)
_SECOND = len("20260131-020000")
_HOSTS_IN_A_ROW = 3
_DATES_NAMED = 5


@dataclass(frozen=True)
class Imported:
    file: str
    format: str
    added: list[str]
    already_stored: list[str]
    """Both hold ids."""


def _readable(files: Iterable[Path]) -> Iterator[Run]:
    for file in files:
        with suppress(InputError):
            yield run_file.read(file, samples=False)


class _StoredIds:
    """The ids in a store, listed once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_digest: dict[str, str] = {}
        self._in_second: dict[str, list[str]] = defaultdict(list)
        self.earlier = store.files()
        for file in self.earlier:
            self._note(file.name.removesuffix(run_file.SUFFIX))
        self._first_naming = cache(self._of_first_naming)

    def _of_first_naming(self, second: str) -> list[Run]:
        runs = _readable(self._store.folder / (each + run_file.SUFFIX) for each in self._in_second[second])
        return [run for run in runs if run.source and run.source.naming == 1]

    def _twin(self, run: Run) -> str | None:
        """Return the id of the same file's run under the first naming, which has another digest."""

        def essence(each: Run) -> object:
            return each.environment.machine, sorted(
                (row.path, row.median or 0, row.values) for row in each.results
            )

        for old in self._first_naming(run.id[:_SECOND]):
            if essence(old) == essence(run) and old.environment.commit in (None, run.environment.commit):
                return old.id
        return None

    def _note(self, run_id: str) -> None:
        self._by_digest[run_id[-conversion.DIGEST_IN_ID :]] = run_id
        self._in_second[run_id[:_SECOND]].append(run_id)

    def _copy(self, run: Run, data: bytes) -> bool:
        file = self._store.folder / (run.id + run_file.SUFFIX)
        if file.exists():
            if run_file.encode(run_file.read(file, samples=False)) != run_file.encode(run):
                raise BadFileError(f"the store has a different run with its id, {run.id}")
            return False
        # Its own text, so that keys which only a later launchbench knows are kept.
        write_atomically(file, gzip.compress(data, 6, mtime=0))
        return True

    def put(self, run: Run, run_file: bytes | None) -> tuple[str, bool]:
        """Return the run's id in the store, and whether it is new there."""
        digest = run.source.digest if run.source else ""
        if known := self._by_digest.get(digest[: conversion.DIGEST_IN_ID]):
            return known, False
        if run_file is None:
            if twin := self._twin(run):
                return twin, False
            position = len(self._in_second[run.id[:_SECOND]])
            run = replace(run, id=conversion.run_id(datetime.fromisoformat(run.date), position, digest))
            self._store.add(run)
        elif not self._copy(run, run_file):
            return run.id, False
        self._note(run.id)
        return run.id, True


def _storable(opened: OpenedFile, overrides: Overrides) -> OpenedFile:
    """Refuse now what could be shown, but not stored."""
    with naming(opened.file):
        for parsed in opened.parsed_runs:
            if parsed.written_date and not (parsed.date or overrides.date):
                raise BadFileError(f"its date {shown(parsed.written_date)} is unclear; give it with --date")
        if opened.run_file is None:
            return opened
        run = next(opened.runs)
        if not _SAFE_ID.fullmatch(run.id):
            raise BadFileError(f"its id {shown(run.id)} cannot name a file in the store")
        return replace(opened, runs=iter([run]))


def _doubts(opened: OpenedFile, overrides: Overrides) -> Iterator[str]:
    parsed_runs = opened.parsed_runs
    if not overrides.date and any(parsed.date is None for parsed in parsed_runs):
        yield "it gives no date, so the file's own time is used; --date sets another"
    if overrides.machine:
        return
    if any(not parsed.host and not parsed.environment.machine for parsed in parsed_runs):
        yield "it names no machine, so it joins other such imports in one testbed; --machine keeps it apart"


def _is_a_string_of_hosts(machines: Sequence[str | None]) -> bool:
    """Whether each of the latest runs came from a host of its own."""
    latest = machines[-_HOSTS_IN_A_ROW:]
    return len({each for each in latest if each and each.startswith("host-")}) == _HOSTS_IN_A_ROW


def import_files(
    files: Sequence[Path], store: Store, overrides: Overrides | None = None, warn: Warn = lambda _text: None
) -> list[Imported]:
    """Store the files' runs. Every file is checked before the first run is stored."""
    overrides = overrides or Overrides()
    all_opened = [_storable(open_file(file, overrides, warn), overrides) for file in files]
    store.check_writable()
    stored = _StoredIds(store)
    outcomes, odd_dates, machines = [], [], []
    for opened in all_opened:
        outcome = Imported(str(opened.file), opened.format, [], [])
        has_value, moments = False, list[datetime]()
        with naming(opened.file):
            for run in opened.runs:
                stored_id, is_new = stored.put(run, opened.run_file)
                (outcome.added if is_new else outcome.already_stored).append(stored_id)
                has_value = has_value or any(row.status == "ok" for row in run.results)
                machines += [run.environment.machine] if is_new else []
                # The id has the day on which a file with no date first came.
                moments += filter(None, [scalars.date_or_none(stored_id[:8])])
        if not has_value:
            warn(f"{opened.file}: every row is an error or was skipped, so it yields no timing")
        for doubt in _doubts(opened, overrides) if outcome.added else ():
            warn(f"{opened.file}: {doubt}")
        if moments and (odd := dates.doubt(max(moments))):
            odd_dates.append((max(moments), f"{opened.file}: its newest run {odd}"))
        outcomes.append(outcome)
    for _, text in sorted(odd_dates, reverse=True)[:_DATES_NAMED]:
        warn(text)
    if machines and not overrides.machine:
        before = [run.environment.machine for run in _readable(stored.earlier[-_HOSTS_IN_A_ROW:])]
        if _is_a_string_of_hosts([*before, *machines]):
            warn(
                f"the last {_HOSTS_IN_A_ROW} runs each name another host, and so each starts a history. "
                "If they are one kind of machine, such as CI runners, import them with --machine NAME"
            )
    return outcomes

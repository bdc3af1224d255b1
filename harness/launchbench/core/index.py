"""A SQLite cache of a store's run files, on local disk. Losing it costs only time."""

import hashlib
import json
import os
import sqlite3
import stat
import struct
import tempfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from launchbench.core import readings, records, run_file
from launchbench.core.readings import Reading
from launchbench.core.runs import Run
from launchbench.core.series_keys import KeyFields, RunInfo, SeriesKey, is_measured, key_fields
from launchbench.support.errors import InputError
from launchbench.support.files import is_own
from launchbench_worker.protocol import YARDSTICK_VERSION

COLUMNS = {
    "key": "I",
    **dict.fromkeys(("measured", "margin", *Reading._fields[:3]), "d"),
    **dict.fromkeys(Reading._fields[3:], "f"),
}
"""What is kept of each measured row, with its type: its series, what tables show, and its reading."""
_CELL = struct.Struct("=" + "".join(COLUMNS.values()))

_DAMAGE = (sqlite3.Error, ValueError, TypeError)
"""What a damaged index can raise."""
_VERSION = f"4.{YARDSTICK_VERSION}"
_TABLES = """
PRAGMA page_size = 32768;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS keys (number INTEGER PRIMARY KEY, key TEXT UNIQUE NOT NULL);
CREATE TABLE IF NOT EXISTS runs (name BLOB PRIMARY KEY, stamp TEXT, head BLOB, numbers BLOB, crc INTEGER);
"""


@dataclass(frozen=True)
class Contents:
    keys: dict[int, SeriesKey]
    cells: bytearray
    """The COLUMNS of every row of every run."""
    runs: list[tuple[RunInfo, range]]
    """Each with the places of its rows among the cells."""
    problems: dict[Path, str]


def location(store: Path) -> Path | None:
    """Return the index file of a store. Home folders are often on NFS, where SQLite's locks fail."""
    scratch = Path("/var/tmp" if os.access("/var/tmp", os.W_OK) else tempfile.gettempdir())
    chosen = os.environ.get("LAUNCHBENCH_INDEX_DIR")
    folder = Path(chosen) if chosen else scratch / f"launchbench-{os.getuid()}"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    if not chosen and (status.st_uid != os.getuid() or stat.S_IMODE(status.st_mode) & 0o022):
        return None
    key = hashlib.sha256(b"%d %s" % (os.getuid(), bytes(store.resolve()))).hexdigest()[:24]
    file = folder / f"{key}.{_VERSION}.sqlite"
    # In a folder that others can write, their file could hold any values, and their link could lead anywhere.
    return file if all(is_own(file.with_name(file.name + end)) for end in ("", "-journal", "-wal")) else None


def _stamp(file: Path) -> str:
    status = file.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _checksum(head: bytes, numbers: bytes) -> int:
    return zlib.crc32(numbers, zlib.crc32(head))


class _Index:
    def __init__(self, file: Path | str, patience: float) -> None:
        self._database = sqlite3.connect(file, timeout=patience)
        self._database.executescript(_TABLES)
        self._numbers = self._keys()

    def close(self) -> None:
        self._database.close()

    def _keys(self) -> dict[KeyFields, int]:
        stored = self._database.execute("SELECT key, number FROM keys")
        return {tuple(json.loads(key)): number for key, number in stored}

    def _number(self, key: KeyFields) -> int:
        if (number := self._numbers.get(key)) is None:
            text = json.dumps(key)
            self._database.execute("INSERT OR IGNORE INTO keys (key) VALUES (?)", [text])
            found = self._database.execute("SELECT number FROM keys WHERE key = ?", [text])
            number = self._numbers[key] = int(found.fetchone()[0])
        return number

    def put(self, file: Path, stamp: str, run: Run) -> tuple[bytes, bytes]:
        """Return the run's head, which is JSON of all that a RunInfo takes from it, and its numbers."""
        parts = ("id", "date", "environment", "settings", "source")
        head = records.encode({part: getattr(run, part) for part in parts})
        with self._database:
            rows = filter(is_measured, run.results)
            numbers = b"".join(
                [_CELL.pack(self._number(key_fields(row)), *readings.figures(row, run)) for row in rows]
            )
            record = os.fsencode(file.name), stamp, head, numbers, _checksum(head, numbers)
            self._database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?)", record)
        return head, numbers

    def read(self, files: Sequence[Path], slow: Callable[[int], None]) -> Contents:
        known = dict(self._database.execute("SELECT name, stamp FROM runs"))
        if len(files) - len(known) > 200:
            slow(len(files) - len(known))
        cells, runs, problems = bytearray(), [], {}
        for file in files:
            stamp = known.pop(name := os.fsencode(file.name), None)
            # One at a time, so that a long history is in memory only once.
            stored = self._database.execute("SELECT head, numbers, crc FROM runs WHERE name = ?", [name])
            head, numbers, checksum = stored.fetchone() or (b"", b"", None)
            try:
                if (present := _stamp(file)) != stamp or checksum != _checksum(head, numbers):
                    head, numbers = self.put(file, present, run_file.read(file, samples=False))
                places = range(len(cells) // _CELL.size, (len(cells) + len(numbers)) // _CELL.size)
                runs.append((records.convert(RunInfo, records.parse(head) | {"file": file}), places))
                cells += numbers
            except InputError as error:
                problems[file] = str(error)
            except OSError as error:
                problems[file] = f"{file} cannot be read as a run file: {error.strerror}"
        with self._database:
            self._database.executemany("DELETE FROM runs WHERE name = ?", ([name] for name in known))
        return Contents(
            {number: SeriesKey(*key) for key, number in self._keys().items()}, cells, runs, problems
        )


def note(file: Path, run: Run) -> None:
    """Index a run that was just stored, if that is easy. Otherwise the next reader will."""
    if place := location(file.parent):
        with suppress(*_DAMAGE, OSError), closing(_Index(place, 0.5)) as index:
            index.put(file, _stamp(file), run)


def read(store: Path, files: Sequence[Path], slow: Callable[[int], None]) -> Contents:
    """Bring the index up to date with `files`. `slow` is told how many must be read, if that is many."""
    place = location(store) if files else None
    # A damaged index is deleted and made anew, once.
    for file in (place, place) if place else ():
        try:
            with closing(_Index(file, 10)) as index:
                return index.read(files, slow)
        except _DAMAGE as error:
            if getattr(error, "sqlite_errorname", None) in ("SQLITE_BUSY", "SQLITE_FULL"):
                break
            with suppress(OSError):
                file.unlink()
    with closing(_Index(":memory:", 0)) as index:
        return index.read(files, slow)

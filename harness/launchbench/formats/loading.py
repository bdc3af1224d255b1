"""The runs of any file, whose format is told from its content."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from launchbench.core import run_file
from launchbench.core.runs import Run, Source
from launchbench.core.store import Store
from launchbench.formats import conversion, csv_table, interface, json_nodes
from launchbench.formats.conversion import Overrides
from launchbench.formats.csv_table import CsvTable
from launchbench.formats.input_file import BadFileError, InputFile, Warn, at
from launchbench.formats.interface import ParsedRun, Reader
from launchbench.formats.json_nodes import Node
from launchbench.support.errors import InputError

_RUN_FILE = re.compile(rf'\{{\s*"format"\s*:\s*"{run_file.FORMAT}"')
_HEAD = 4096
"""The characters that tell JSON from CSV."""


@dataclass(frozen=True)
class OpenedFile:
    """A file that has been checked from end to end."""

    file: Path
    format: str
    runs: Iterator[Run]
    """Oldest first, and built one at a time: a long history would not fit in memory."""
    parsed_runs: Sequence[ParsedRun] = ()
    """One for each run. A run file has none."""
    run_file: bytes | None = None
    """Unpacked, if the file is a run file."""


@contextmanager
def naming(file: Path) -> Iterator[None]:
    try:
        yield
    except BadFileError as error:
        raise InputError(f"cannot read {file}: {error}") from None
    except MemoryError:
        raise InputError(f"cannot read {file}: there is not enough memory for it; split it") from None
    except UnicodeDecodeError as error:
        cause = f"it is binary, or {error.encoding} text that is cut short or damaged"
        raise InputError(f"cannot read {file}: {cause}") from None


def _documents(source: InputFile, head: str) -> Iterator[InputFile | CsvTable | Node]:
    yield source
    if not head.startswith("{"):
        yield from csv_table.candidates(source)
    if head.startswith(("{", "[")):
        yield json_nodes.parse(source)


def _is_run_file(root: Node) -> bool:
    return root.has("format") and root["format"].value == run_file.FORMAT


def _parse(source: InputFile) -> tuple[Reader[Any], list[ParsedRun]] | None:
    """Return None for a run file."""
    head = source.text().read(_HEAD).lstrip()
    if not head and len(source.data) <= _HEAD:
        raise BadFileError("it is empty")
    if _RUN_FILE.match(head):
        return None
    for document in _documents(source, head):
        if isinstance(document, Node) and _is_run_file(document):
            return None
        for reader in interface.readers():
            if isinstance(document, reader.takes) and reader.recognises(document):
                return reader, reader.read(document)
    raise BadFileError(
        f"it is none of: {', '.join(reader.title for reader in interface.readers())}, a run file. "
        f"JSON must start the file, and a CSV's header must be in its first {csv_table.HEADER_WITHIN} lines"
    )


def _open_run_file(file: Path, data: bytes, overrides: Overrides) -> OpenedFile:
    if overrides != Overrides():
        raise BadFileError(
            "a run file never changes, so leave out --machine, --commit, --branch, --date and --path"
        )
    with at("as a run file"):
        run = run_file.decode(data, samples=False)
        return OpenedFile(file, run_file.FORMAT, iter([run]), run_file=run_file.without_credentials(data))


def open_file(file: Path, overrides: Overrides, warn: Warn) -> OpenedFile:
    of_file = cache(lambda text: warn(f"{file}: {text}"))
    with naming(file):
        with at(""):
            data = run_file.unpack(file)
        if (found := _parse(InputFile(data, of_file))) is None:
            return _open_run_file(file, data, overrides)
        reader, parsed_runs = found
        if not any(parsed.results for parsed in parsed_runs):
            raise BadFileError(f"it is {reader.title}, but holds no benchmark's result")
        overrides.check(parsed_runs)
    modified = datetime.fromtimestamp(int(file.stat().st_mtime), UTC)
    # Not the file's name: results are often named after their host.
    source = Source(reader.name, reader.title, "")
    runs = (conversion.build(parsed, overrides, source, modified, of_file) for parsed in parsed_runs)
    return OpenedFile(file, reader.name, runs, parsed_runs)


def _is_file(reference: str) -> bool:
    """A pipe counts. Unlike Path's methods, these survive a name that is too long."""
    is_there = os.path.exists(reference) and not os.path.isdir(reference)  # noqa: PTH110, PTH112
    return is_there and not re.fullmatch(r"latest(~\d+)?", reference)


def resolve(reference: str, store: Store, path: str | None = None, warn: Warn = lambda _text: None) -> Run:
    """Return the run that an id, `latest`, `latest~N` or any importable file stands for. Nothing is stored.

    `path` names the path of an imported run's rows, where they have none.
    """
    if _is_file(reference):
        opened = open_file(Path(reference), Overrides(), warn)
        if len(opened.parsed_runs) > 1:
            raise InputError(
                f"{reference} holds {len(opened.parsed_runs):,} runs; `launchbench import` it, then name one"
            )
        run = next(opened.runs)
        if run.source and opened.parsed_runs:
            run = replace(run, source=replace(run.source, name=opened.file.name))
    else:
        run = run_file.read(store.find(reference), samples=False)
    if path:
        run = replace(run, results=[replace(row, path=row.path or path) for row in run.results])
    return run

"""The run file: one Run as gzipped JSON, with a format name and version."""

import gzip
import io
import json
import re
import zlib
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from launchbench.core import pairing, records
from launchbench.core.runs import Row, Run, usual_code
from launchbench.support import credentials
from launchbench.support.errors import InputError
from launchbench_worker.differences import of_note
from launchbench_worker.protocol import ReasonCode

FORMAT = "launchbench-run"
VERSION = 1
SUFFIX = ".json.gz"
GZIP = b"\x1f\x8b"
LARGEST = 256 << 20
"""Bytes, unpacked."""
_OPENINGS = {
    "the path does not have this case": ReasonCode.NOT_ON_PATH,
    "--quick leaves the startup cases out": ReasonCode.LEFT_OUT_BY_QUICK,
    "the worker timed out": ReasonCode.TIMED_OUT,
}
_differences = lru_cache(1024)(of_note)


def encode(run: Run) -> bytes:
    return gzip.compress(records.encode({"format": FORMAT, "version": VERSION, **vars(run)}), 6, mtime=0)


def summary(run: Run) -> dict[str, Any]:
    """Return what --json prints: the run without its raw samples."""
    document = asdict(replace(run, samples=[], turns=None))
    del document["samples"], document["turns"]
    return document


def unpacked(packed: io.BufferedIOBase) -> bytes:
    """Return the bytes of any stream, gzipped or not. Raises ValueError with the cause."""
    found, packed = io.BytesIO(), io.BufferedReader(cast("io.RawIOBase", packed))
    try:
        stream = gzip.GzipFile(fileobj=packed) if packed.peek(2)[:2] == GZIP else packed
        while piece := stream.read1(1 << 20):
            if found.tell() + len(piece) > LARGEST:
                raise ValueError(f"it holds more than the limit of {LARGEST >> 20} MiB; split it")
            found.write(piece)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        fault = "cut short" if isinstance(error, EOFError) else f"damaged ({error})"
        raise ValueError(f"after {found.tell():,} unpacked bytes: the gzip file is {fault}") from None
    return found.getvalue()


def unpack(file: Path) -> bytes:
    try:
        with file.open("rb") as packed:
            return unpacked(packed)
    except OSError as error:
        raise ValueError(error.strerror or str(error)) from None


def without_credentials(data: bytes) -> bytes:
    """Return valid JSON as UTF-8, with all its keys, also those that only a later launchbench knows."""
    text = data.decode(json.detect_encoding(data), "surrogatepass")
    return credentials.hide_in_json(text).encode(errors="surrogatepass")


def _add_codes(row: Row, *, measured: bool) -> None:
    """A file may lack `reason_code`, `differences` and `failures`. Its sentences then stand for them.

    Nobody else has the row yet, and a copy of it would take longer than reading it did.
    """
    if row.status != "ok" and row.reason_code is None:
        reason = row.reason if measured and row.reason else ""
        code = next((code for opening, code in _OPENINGS.items() if reason.startswith(opening)), None)
        object.__setattr__(row, "reason_code", code or usual_code(row.status))
    elif measured and row.note and not row.differences:
        row.differences.extend(_differences(row.note))
    elif row.note and (failed := re.match(r"(\d{1,9}) of \d+ repetitions gave no value", row.note)):
        object.__setattr__(row, "failures", int(failed[1]))


def decode(data: bytes, *, samples: bool = True) -> Run:
    """Take a run from unpacked JSON. Raises ValueError, naming the place."""
    document = records.parse(data, without=None if samples else "samples")
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'it has no "format": "{FORMAT}"')
    if type(version := document.get("version")) is not int:
        raise ValueError("its version must be a whole number")
    if version > VERSION:
        raise ValueError(f"its version {version} needs a newer launchbench")
    run = records.convert(Run, document if samples else document | {"samples": []})
    for row in run.results:
        # An earlier release may have stored one, and a page may cut the text where it could not be found.
        if row.reason:
            object.__setattr__(row, "reason", credentials.hide(row.reason))
        _add_codes(row, measured=run.source is None)
    return pairing.of_run(run)


def read(file: Path, *, samples: bool = True) -> Run:
    try:
        return decode(unpack(file), samples=samples)
    except ValueError as error:
        raise InputError(f"{file} cannot be read as a run file: {error}") from error
    except MemoryError:
        raise InputError(f"{file} cannot be read as a run file: there is not enough memory for it") from None

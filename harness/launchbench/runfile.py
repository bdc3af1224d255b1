"""The run file: one Run as gzipped JSON, with a format name and version."""

import gzip
import json
import math
import zlib
from dataclasses import MISSING, asdict, fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from launchbench.errors import InputError
from launchbench.model import Run

FORMAT = "launchbench-run"
VERSION = 1
SUFFIX = ".json.gz"
LARGEST = 256 << 20
"""Bytes, unpacked."""

_hints = cache(get_type_hints)


def encode(run: Run) -> bytes:
    document = {"format": FORMAT, "version": VERSION, **asdict(run)}
    return gzip.compress(json.dumps(document, allow_nan=False, separators=(",", ":")).encode(), 6, mtime=0)


def summary(run: Run) -> dict[str, Any]:
    """Return what --json prints: the run without its raw samples."""
    document = asdict(replace(run, samples=[]))
    del document["samples"]
    return document


def _build(kind: Any, value: Any, place: str) -> Any:
    """Check JSON against a type of the model. Keys that the model lacks are passed over."""
    origin, parameters = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else _build(parameters[0], value, place)
    if origin is Literal and value in parameters:
        return value
    if origin is list and isinstance(value, list):
        if all(type(item) is int for item in value) and parameters[0] is int:
            return value
        return [_build(parameters[0], item, f"{place}[{i}]") for i, item in enumerate(value)]
    if origin is dict and isinstance(value, dict):
        return {key: _build(parameters[1], item, f"{place}.{key}") for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        given = {}
        for field in fields(kind):
            if field.name in value:
                given[field.name] = _build(
                    _hints(kind)[field.name], value[field.name], f"{place}.{field.name}"
                )
            elif field.default is MISSING and field.default_factory is MISSING:
                raise ValueError(f"{place}.{field.name} is missing")
        return kind(**given)
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if kind is not float and type(value) is kind:
        return value
    raise ValueError(f"{place} cannot be {json.dumps(value)[:40]}")


def _read_bytes(file: Path) -> bytes:
    with file.open("rb") as stream:
        data = (gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream).read(
            LARGEST + 1
        )
    if len(data) > LARGEST:
        raise ValueError(f"it holds more than {LARGEST >> 20} MiB")
    return data


def read(file: Path) -> Run:
    """Read a run file, gzipped or not."""
    try:
        document = json.loads(_read_bytes(file))
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError(f'it has no "format": "{FORMAT}"')
        if _build(int, document.get("version"), "version") > VERSION:
            raise ValueError(f"its version {document['version']} needs a newer launchbench")
        run: Run = _build(Run, document, "run")
    except (OSError, EOFError, ValueError, OverflowError, RecursionError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{file} cannot be read as a run file: {cause}") from error
    return run

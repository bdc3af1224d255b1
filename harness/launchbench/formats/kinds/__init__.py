"""A file for each format, found by itself. It declares `READER`, `WRITER` or both (see reading.py)."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from launchbench.formats.reading import Reader, Writer


@cache
def _declared(name: str) -> list[Any]:
    modules = [importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
    return [getattr(module, name) for module in modules if hasattr(module, name)]


def readers() -> list[Reader[Any]]:
    return _declared("READER")


def writers() -> list[Writer]:
    return _declared("WRITER")

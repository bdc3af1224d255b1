"""Writing to a file that the user names: whole or not at all, and never over a run."""

import gzip
import os
import re
import zlib
from pathlib import Path

from launchbench.core import run_file
from launchbench.support.errors import InputError
from launchbench.support.files import write_atomically

CHART_FORMATS = ("png", "svg", "pdf")
_STORED = re.compile(r"\d{8}-\d{6}-\w+" + re.escape(run_file.SUFFIX))


def _is_stream(file: Path) -> bool:
    """/dev/stdout is one even where it leads to a file, which must then not be replaced."""
    named = re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", str(file))
    return bool(named) or (file.exists() and not file.is_file())


def _holds_a_run(file: Path) -> bool:
    with file.open("rb") as packed:
        try:
            head = (
                gzip.GzipFile(fileobj=packed).read(4096)
                if packed.peek(2)[:2] == run_file.GZIP
                else packed.read(4096)
            )
        except (EOFError, OSError, zlib.error):
            return file.name.endswith(run_file.SUFFIX)
    return bool(re.search(rb'"format"\s*:\s*"%s"' % run_file.FORMAT.encode(), head))


def check(file: Path, *inputs: str) -> None:
    """Refuse before any work what `write` would refuse, and a file that the command reads."""
    try:
        if _is_stream(file):
            return
        target = file.resolve()
        if _STORED.fullmatch(target.name) or (target.is_file() and _holds_a_run(target)):
            raise InputError(f"{file} is a run file, or is named like one, and is never written over")
        if target.is_file() and target.suffix == ".toml":
            raise InputError(f"{file} holds settings, and is never written over")
        if target.is_file() and any(target == Path(each).resolve() for each in inputs):
            raise InputError(f"writing {file} would overwrite a file that this command reads")
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error


def write(file: Path, data: bytes) -> None:
    check(file)
    try:
        if _is_stream(file):
            with file.open("ab") as stream:
                stream.write(data)
        else:
            write_atomically(file.resolve(), data)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error


def check_chart(file: Path) -> str:
    """As `check`, and return the format that the name asks for."""
    if (kind := file.suffix.removeprefix(".").lower()) not in CHART_FORMATS:
        raise InputError(f"the chart's name must end in one of {', '.join(CHART_FORMATS)}, unlike {file}")
    if not os.path.isdir(file.parent):  # noqa: PTH112 - unlike Path's method, it survives a name that is too long
        raise InputError(f"cannot write {file}: there is no folder {file.parent}")
    check(file)
    return kind

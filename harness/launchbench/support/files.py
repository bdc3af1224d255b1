"""Writing a file whole."""

import os
import secrets
import shutil
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path

from launchbench.support import locks, scratch


@cache
def _sweep_once(folder: Path) -> None:
    scratch.sweep(folder, ".*.????????.partial")


def write_atomically(file: Path, data: bytes) -> None:
    """Leave the whole file or none, whatever interrupts."""
    _sweep_once(file.parent)
    partial = file.with_name(f".{file.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as stream:
            locks.claim(stream.fileno())
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
            with suppress(OSError):
                shutil.copymode(file, partial)
            partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
    # The new name survives a power cut only once its folder is on disk. Some file systems refuse this.
    with suppress(OSError):
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "launchbench", name).absolute()


def is_own(place: Path) -> bool:
    """Whether the name is free, or that of this user's own file or folder. A link is neither."""
    try:
        status = place.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return status.st_uid == os.getuid() and (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))

"""Files and folders for work in progress. A job that is killed leaves them, and the next one removes them."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from launchbench.support import locks

_YOUNG = 60
"""For so many seconds, something empty may be a living job's that has yet to lock it."""
_OLD = 7 * 86400
"""Where the file system has no locks, only age tells."""


def _is_abandoned(descriptor: int) -> bool:
    status = os.fstat(descriptor)
    age = time.time() - status.st_mtime
    used = os.listdir(descriptor) if stat.S_ISDIR(status.st_mode) else status.st_size
    if status.st_uid != os.getuid() or (not used and age < _YOUNG):
        return False
    free = locks.claim(descriptor)
    return age > _OLD if free is None else free


def sweep(parent: Path, pattern: str) -> None:
    for each in parent.glob(pattern):
        with suppress(OSError):
            descriptor = os.open(each, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                if _is_abandoned(descriptor):
                    shutil.rmtree(each) if each.is_dir() else each.unlink()
            finally:
                os.close(descriptor)


@contextmanager
def folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder, hidden in `parent`, or else among the system's temporary files."""
    prefix = ".partial-" if parent else "launchbench-scratch-"
    parent = parent or Path(tempfile.gettempdir())
    sweep(parent, prefix + "?" * 8)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as name:
        descriptor = os.open(name, os.O_RDONLY)
        try:
            locks.claim(descriptor)
            yield Path(name)
        finally:
            os.close(descriptor)

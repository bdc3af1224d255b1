"""Locks between processes. The kernel frees one when its holder dies."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_FLAGS = os.O_NOFOLLOW | os.O_NONBLOCK


def _open(file: Path) -> int:
    """NFS locks only what is open for writing, which another user's file or a folder cannot be."""
    # With O_CREAT, Linux refuses another user's file in a sticky folder.
    try:
        return os.open(file, os.O_RDWR | _FLAGS)
    except FileNotFoundError:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError:
        return os.open(file, os.O_RDONLY | _FLAGS)
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | _FLAGS, 0o666)
    with suppress(OSError):
        os.fchmod(descriptor, os.fstat(descriptor).st_mode | 0o444)  # Every user must be able to wait for it.
    return descriptor


def claim(descriptor: int) -> bool | None:
    """Lock what is open, until it is closed. False if another has it, and None where there are no locks."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return False if isinstance(error, BlockingIOError) else None
    return True


@contextmanager
def held(
    file: Path, waiting: Callable[[], object], unlockable: Callable[[OSError], object] | None = None
) -> Iterator[None]:
    """Hold the lock of a file, which is made if need be, or of a folder.

    `waiting` is called first if another process has it. Where the file system has no locks, `unlockable` is
    called and the work goes on; without it, that raises OSError.
    """
    descriptor = _open(file)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            waiting()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError as error:
            if unlockable is None:
                raise
            unlockable(error)
        yield
    finally:
        os.close(descriptor)

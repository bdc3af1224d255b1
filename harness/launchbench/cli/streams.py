"""Standard streams that outlast their reader, and that keep credentials and commands out of a log.

After `| head` has gone a command still writes its files, and its exit code is still its verdict. Left
alone, Typer and Rich would end it with 1, which here means a regression.
"""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from launchbench.support import credentials


class _Pipe(io.FileIO):
    """Drops everything after a failure. Only one that loses results, such as a full disk, is raised."""

    _failed = False

    def write(self, data: Any) -> int:
        try:
            if not self._failed:
                return super().write(data)
        except OSError as error:
            self._failed = True
            if not isinstance(error, BrokenPipeError) and self.fileno() == 1:
                raise
        return memoryview(data).nbytes


class _Guarded(io.TextIOWrapper):
    """The last guard, which also covers what Click, a traceback or a plug-in prints.

    GitHub takes a line that starts with two colons for a command, and any text can be folded to start so.
    """

    _blank = r"(?:[^\S\n]|\x1b\[[\d;]*m)*+"
    _starts_a_line = True

    def write(self, text: str) -> int:
        start = "^" if self._starts_a_line else "(?<=\n)"
        guarded = re.sub(rf"(?m){start}({self._blank})(?=::)", r"\1'", credentials.hide(text))
        if last := re.search(rf"(?:\n|\A){self._blank}\Z", text):
            self._starts_a_line = self._starts_a_line or "\n" in last[0]
        else:
            self._starts_a_line = False
        super().write(guarded)
        return len(text)


def _wrap(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper) or stream not in (sys.__stdout__, sys.__stderr__):
        return stream
    stream.flush()
    return _Guarded(
        io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False)),
        stream.encoding,
        # Tables hold signs that not every locale can spell.
        stream.errors if stream.encoding == "utf-8" else "replace",
        line_buffering=stream.line_buffering or stream.write_through,
    )


@contextmanager
def tolerant() -> Iterator[None]:
    """Replace both streams for good. Leaving flushes, so that a failure to write is not lost at exit."""
    sys.stdout, sys.stderr = _wrap(sys.stdout), _wrap(sys.stderr)
    try:
        yield
    finally:
        if sys.stdout:
            sys.stdout.flush()

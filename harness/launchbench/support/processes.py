"""Child processes. Every one is started here."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

Command = Sequence[str | Path]
Variables = Mapping[str, str | None]
"""Changes to this process's environment. None takes a variable out."""

Child = subprocess.Popen[bytes]

_SECONDS_TO_END = 10
# It reads which groups of processes there are. Its input ends when this process does, however that happens.
_WATCHER = """exec 3<&0; (
  while read -r line <&3; do groups=$line; done
  for signal in TERM CONT KILL; do
    for group in $groups; do kill -s $signal -- -$group; done
    if [ -n "$groups" ] && [ $signal = CONT ]; then sleep 1; fi
  done
) &"""
_groups: set[int] = set()


def environment(variables: Variables | None) -> dict[str, str]:
    return {name: value for name, value in {**os.environ, **(variables or {})}.items() if value is not None}


@dataclass(frozen=True)
class Exited:
    code: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")


def send_signal(child: Child, number: int) -> None:
    """Signal a child, and every process that it has started."""
    with suppress(ProcessLookupError):
        os.killpg(child.pid, number)


def wait(child: Child, seconds: float) -> int | None:
    """Return the exit code, or None if it still runs."""
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
    return child.returncode


def _end(child: Child, number: int) -> None:
    send_signal(child, number)
    if wait(child, _SECONDS_TO_END) is None:
        send_signal(child, signal.SIGKILL)


@cache
def _watcher() -> int:
    """Start it in a session of its own, which a signal to this job's group does not reach."""
    reader, writer = os.pipe()
    quiet: Any = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run(
        ["/bin/sh", "-c", _WATCHER], stdin=reader, cwd="/", start_new_session=True, check=False, **quiet
    )
    os.close(reader)
    return writer


@contextmanager
def _watched(child: Child) -> Iterator[None]:
    """Have the child's group ended even if this process is killed outright."""

    def tell() -> None:
        with suppress(OSError):
            os.write(_watcher(), f"{' '.join(map(str, _groups))}\n".encode())

    _groups.add(child.pid)
    try:
        tell()
        yield
    finally:
        _groups.discard(child.pid)
        tell()


def run(
    command: Command,
    *,
    given: bytes = b"",
    folder: Path | None = None,
    variables: Variables | None = None,
    timeout: float | None = None,
    with_terminal: bool = False,
) -> Exited:
    """Raises OSError if it cannot be started, and TimeoutError, which is one, if it does not end in time.

    If it is interrupted, all that it has started ends too. That is not so `with_terminal`, which lets it ask
    for a password.
    """
    _watcher()
    pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        Child(
            command, cwd=folder, env=environment(variables), start_new_session=not with_terminal, **pipes
        ) as child,
        _watched(child),
    ):
        try:
            output, errors = child.communicate(given, timeout)
        except BaseException as error:
            child.kill() if with_terminal else _end(child, signal.SIGTERM)
            if isinstance(error, subprocess.TimeoutExpired):
                raise TimeoutError(f"{command[0]} timed out after {timeout:g} s") from None
            raise
    return Exited(child.returncode, output, errors.decode(errors="replace"))


@contextmanager
def started(
    command: Command,
    log: IO[bytes],
    *,
    piped: bool = False,
    folder: Path | None = None,
    variables: Variables | None = None,
    ending: int = signal.SIGKILL,
) -> Iterator[Child]:
    """On leaving, the child and all that it has started get the signal `ending`.

    Its errors go to `log`, and so does its output unless its input and output are `piped`.
    """
    _watcher()
    with (
        subprocess.Popen(
            command,
            bufsize=0,
            cwd=folder,
            env=environment(variables),
            stdin=subprocess.PIPE if piped else subprocess.DEVNULL,
            stdout=subprocess.PIPE if piped else log,
            stderr=log,
            start_new_session=True,
        ) as child,
        _watched(child),
    ):
        try:
            yield child
        finally:
            _end(child, ending)


def run_attached(command: Command, variables: Variables, *, output_to_errors: bool) -> int:
    """Run the user's own program on this process's terminal, and return its exit code as a shell would.

    Ctrl-C reaches it too, and is its to answer. Raises OSError if it cannot be started.
    """
    with Child(command, env=environment(variables), stdout=2 if output_to_errors else None) as child:
        while child.returncode is None:
            try:
                child.wait()
            except KeyboardInterrupt:
                continue
            except BaseException:
                child.terminate()
                if wait(child, _SECONDS_TO_END) is None:
                    child.kill()
                raise
    return 128 - child.returncode if child.returncode < 0 else child.returncode

"""Starting a worker process and reading its events."""

import itertools
import os
import select
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import launchbench_worker
from launchbench.core.cases import NATIVE_DIR
from launchbench.support import processes
from launchbench.support.files import cache_folder
from launchbench_worker.protocol import (
    BYTECODE_DIR,
    OWN_DIR,
    Command,
    Event,
    Failed,
    Job,
    ReasonCode,
    Working,
    decode,
    encode,
)

NULL_DRIVER_DIR = NATIVE_DIR / "null"
_ENTRY_POINT = Path(launchbench_worker.__file__).with_name("__main__.py")
_EXIT_SECONDS = 5
_numbers = itertools.count()


def variables_for(*, null_driver: bool) -> processes.Variables:
    variables: dict[str, str | None] = {"PYTHONHASHSEED": "0"}
    if null_driver:
        folders = [str(NULL_DRIVER_DIR), os.environ.get("LD_LIBRARY_PATH")]
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        # It speaks of the real GPUs, and may be what hid them.
        variables["CUDA_VISIBLE_DEVICES"] = None
    return variables


class Worker:
    def __init__(self, process: processes.Child, log: Path, timeout: float) -> None:
        assert process.stdout is not None
        self._process = process
        self._pipe = process.stdout.fileno()
        self._log = log
        self._timeout = timeout
        self._unread = b""

    def kill(self) -> None:
        processes.send_signal(self._process, signal.SIGKILL)

    def pause(self) -> None:
        """Stop it with all its threads, so that nothing of it runs while another measures."""
        processes.send_signal(self._process, signal.SIGSTOP)

    def send(self, command: Command) -> None:
        """Also ends a pause. If the worker has died, the next event says so."""
        assert self._process.stdin is not None
        processes.send_signal(self._process, signal.SIGCONT)
        with suppress(BrokenPipeError):
            self._process.stdin.write(encode(command))

    def _next_line(self) -> Event | None:
        deadline = time.monotonic() + self._timeout
        while b"\n" not in self._unread:
            if not select.select([self._pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
                self.kill()
                return Failed(ReasonCode.TIMED_OUT, f"the worker timed out after {self._timeout:g} s")
            if not (chunk := os.read(self._pipe, 1 << 16)):
                return Failed(ReasonCode.FAILED, self._describe_death())
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        with suppress(ValueError, KeyError, TypeError):
            event = decode(line)
            if isinstance(event, Event) and not isinstance(event, Working):
                return event
        # Or else it was printed before the worker took standard output for itself.
        return None

    def next_event(self) -> Event:
        """Wait for the next event. A crash or a time-out comes back as Failed."""
        while (event := self._next_line()) is None:
            pass
        return event

    def _describe_death(self) -> str:
        code = processes.wait(self._process, _EXIT_SECONDS)
        if code is not None and code < 0:
            cause = f"the worker crashed ({signal.strsignal(-code)})"
        else:
            cause = f"the worker ended early with exit code {code}"
        last_words = self._log.read_text(errors="replace").strip().splitlines()[-1:]
        return ": ".join([cause, *last_words])


@contextmanager
def start(
    job: Job,
    *,
    timeout: float,
    python: str = sys.executable,
    launcher: Sequence[str] = (),
    imports: Sequence[str] = (),
    variables: processes.Variables | None = None,
) -> Iterator[Worker]:
    """Run a worker, which first times its `imports`. On leaving, nothing of it or its children is left."""
    stem = f"worker-{next(_numbers)}"
    job_file, log = Path(job.scratch_dir, f"{stem}.json"), Path(job.scratch_dir, f"{stem}.log")
    job_file.write_text(job.to_json(), encoding="utf-8")
    command: processes.Command = [*launcher, python, "-P", _ENTRY_POINT, job_file, *imports]
    variables = {
        **variables_for(null_driver=job.null_driver),
        OWN_DIR: job.own_dir or "",
        **(variables or {}),
    }
    with suppress(RuntimeError):  # A container's user may have no home.
        variables = {BYTECODE_DIR: str(cache_folder("bytecode")), **variables}
    with (
        log.open("wb") as errors,
        processes.started(command, errors, piped=True, variables=variables) as child,
    ):
        yield Worker(child, log, timeout)

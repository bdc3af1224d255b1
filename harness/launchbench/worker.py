"""Starting a worker process and reading its events."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import launchbench_worker
from launchbench import suite
from launchbench_worker.protocol import Event, Failed, Job, decode

_ENTRY_POINT = Path(launchbench_worker.__file__).with_name("__main__.py")
_EXIT_SECONDS = 5


def worker_environment(*, null_driver: bool) -> dict[str, str]:
    environment = {**os.environ, "PYTHONHASHSEED": "0"}
    if null_driver:
        folders = [str(suite.NULL_DRIVER_DIR), environment.get("LD_LIBRARY_PATH")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        # It speaks of the real GPUs, and may be what hid them.
        environment.pop("CUDA_VISIBLE_DEVICES", None)
    return environment


class Worker:
    def __init__(self, process: subprocess.Popen[bytes], log: Path, timeout: float) -> None:
        assert process.stdout is not None
        self._process = process
        self._pipe = process.stdout.fileno()
        self._log = log
        self._timeout = timeout
        self._unread = b""

    def next_event(self) -> Event:
        """Wait for the next event. A crash or a time-out comes back as Failed."""
        deadline = time.monotonic() + self._timeout
        while b"\n" not in self._unread:
            if not select.select([self._pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
                self._process.kill()
                return Failed("error", f"the worker timed out after {self._timeout:g} s")
            if not (chunk := os.read(self._pipe, 1 << 16)):
                return Failed("error", self._describe_death())
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        try:
            return decode(line)
        except (ValueError, KeyError, TypeError):
            # Printed while the interpreter started, before the worker took standard output for itself.
            return self.next_event()

    def wait_for_exit(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)

    def _describe_death(self) -> str:
        self.wait_for_exit()
        code = self._process.returncode
        if code is not None and code < 0:
            cause = f"the worker crashed ({signal.strsignal(-code)})"
        else:
            cause = f"the worker ended early with exit code {code}"
        last_words = self._log.read_text(errors="replace").strip().splitlines()[-1:]
        return ": ".join([cause, *last_words])


@contextmanager
def start(job: Job, *, null_driver: bool, timeout: float) -> Iterator[Worker]:
    """Run a worker. On leaving, neither it nor anything that it started is left."""
    job_file, log = Path(job.scratch_dir, "job.json"), Path(job.scratch_dir, "worker.log")
    job_file.write_text(job.to_json(), encoding="utf-8")
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            [sys.executable, "-P", _ENTRY_POINT, job_file],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=worker_environment(null_driver=null_driver),
            start_new_session=True,
        ) as process,
    ):
        try:
            worker = Worker(process, log, timeout)
            yield worker
            worker.wait_for_exit()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

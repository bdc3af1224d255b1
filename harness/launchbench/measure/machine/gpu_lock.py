"""One measuring job at a time on each GPU, among all users of the machine."""

import os
from contextlib import ExitStack
from pathlib import Path

from launchbench.support import locks
from launchbench.support.errors import MeasureError
from launchbench.support.files import is_own
from launchbench.support.progress import Message, Notify

VARIABLE = "LAUNCHBENCH_LOCK_DIR"
_SHARED = "/tmp"
"""Not TMPDIR, which schedulers and CI runners set apart for each job."""
_WAITING = Message("Another launchbench job is measuring on this GPU. Waiting for it.")


class GpuLock(ExitStack):
    """Holds GPUs until it is left."""

    def __init__(self, notify: Notify) -> None:
        super().__init__()
        self._notify = notify
        self._held: set[str] = set()

    def hold(self, uuid: str) -> None:
        if uuid in self._held:
            return
        file = Path(os.environ.get(VARIABLE) or _SHARED, f"launchbench-gpu-{uuid}.lock")
        try:
            self.enter_context(locks.held(file, lambda: self._notify(_WAITING)))
        except OSError as error:
            cause = (
                error.strerror if is_own(file) else "it is a link, or another user's file that cannot be read"
            )
            raise MeasureError(
                f"the GPU cannot be locked with {file} ({cause}); "
                f"remove it, or name another folder in {VARIABLE}"
            ) from error
        self._held.add(uuid)
        self.callback(self._held.remove, uuid)

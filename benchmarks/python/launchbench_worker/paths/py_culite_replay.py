"""py-culite's launches, with kernels that are replayed."""

from typing import TYPE_CHECKING

from launchbench_worker.baseline import Unsupported
from launchbench_worker.catalogue import Case
from launchbench_worker.paths.py_culite import PyCulite

if TYPE_CHECKING:
    import culite


class PyCuliteReplay(PyCulite):
    name = "py-culite-replay"
    path_summary = "as `py-culite`, with a kernel from `replayed()`"
    order = 15
    chart_marker = ">"
    replays = True
    launch_note = None

    @classmethod
    def expresses(cls, case: Case) -> bool:
        return case.group in ("launch", "latency", "threads", "everyday", "pattern") and super().expresses(
            case
        )

    def _kernel(self, module: "culite.Module", name: str) -> "culite.Kernel":
        # `ab` and `bisect` measure older revisions too.
        if not hasattr(self.culite.Kernel, "replayed"):
            raise Unsupported("this build of culite has no replayed launches")
        return module.kernel(name).replayed()

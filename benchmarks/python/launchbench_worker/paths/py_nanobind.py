"""What plain, one-to-one nanobind costs. The binding is in benchmarks/bindings/."""

from launchbench_worker import thin
from launchbench_worker.baseline import Baseline


class PyNanobind(thin.ThinBinding):
    name = "py-nanobind"
    path_summary = "as `py-pybind11`, with the same functions bound by nanobind"
    order = 22
    chart_colour = ("#e4a10d", "#f1a000")
    chart_marker = "d"
    module = "culite"
    compiled_part = "py_nanobind"
    lacks = thin.LAUNCHES_CONTEXTS_AND_EVENTS_ONLY

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline, thin.load_compiled("py_nanobind", "thin_nanobind", "nanobind"))

    def versions(self) -> dict[str, str]:
        return {"nanobind": self.driver.version}

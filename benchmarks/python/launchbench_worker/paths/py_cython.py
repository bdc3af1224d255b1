"""What plain, one-to-one Cython costs. The binding is in benchmarks/bindings/."""

from launchbench_worker import thin
from launchbench_worker.baseline import Baseline


class PyCython(thin.ThinBinding):
    name = "py-cython"
    path_summary = "as `py-pybind11`, with the same functions bound by Cython"
    order = 24
    chart_colour = ("#e4a10d", "#f1a000")
    chart_marker = "8"
    module = "culite"
    compiled_part = "py_cython"
    lacks = thin.LAUNCHES_CONTEXTS_AND_EVENTS_ONLY

    def __init__(self, baseline: Baseline) -> None:
        super().__init__(baseline, thin.load_compiled("py_cython", "thin_cython", "Cython"))

    def versions(self) -> dict[str, str]:
        return {"cython": self.driver.version}

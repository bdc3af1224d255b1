"""The preview of cuda.bindings' next interface, whose calls take ints and raise on failure."""

import importlib
import importlib.util
import re
from typing import Any

from launchbench_worker import thin
from launchbench_worker.baseline import Baseline, Unsupported
from launchbench_worker.binding import Loop
from launchbench_worker.loops import spread, timed

_PREVIEW = "cuda.bindings._v2"


class _ByCNames:
    """Finds `ctx_get_current` as cuCtxGetCurrent. The timed loops hold the functions themselves."""

    def __init__(self, module: object) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        own = re.sub(r"(?<=.)(?=[A-Z])", "_", name.removeprefix("cu")).lower()
        return getattr(self._module, own, None) or getattr(self._module, f"{own}_v2")


class PyCudaBindingsV2(thin.ThinBinding):
    name = "py-cuda-bindings-v2"
    path_summary = "the preview `cuda.bindings._v2.driver`, called as `py-pybind11` is"
    order = 45
    chart_colour = ("#c04100", "#ef6e2f")
    chart_marker = "d"
    module = "cuda.bindings"
    distribution = "cuda-bindings"
    lacks = thin.LAUNCHES_CONTEXTS_AND_EVENTS_ONLY

    def __init__(self, baseline: Baseline) -> None:
        if not (importlib.util.find_spec(_PREVIEW) and importlib.util.find_spec(f"{_PREVIEW}.driver")):
            raise Unsupported("this cuda.bindings has no preview of its next interface")
        if not importlib.util.find_spec("numpy"):
            raise Unsupported("the preview needs NumPy, which cuda.bindings does not install")
        super().__init__(baseline, _ByCNames(importlib.import_module(f"{_PREVIEW}.driver")))

    def _text(self, text: str) -> bytes:
        return text.encode()

    def _ask(self, function: Any, *arguments: object) -> Loop:
        # It raises unless the work is done.
        listed, names = spread(arguments)
        return timed(f"function({listed})", "True", function=function, **names)

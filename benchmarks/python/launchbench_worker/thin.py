"""The bindings that mirror the C API with ints for handles, return results, and raise on failure."""

import importlib
import importlib.machinery
import importlib.util
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from launchbench_worker import c_inputs
from launchbench_worker.baseline import Unsupported
from launchbench_worker.binding import Loop
from launchbench_worker.c_api import CApiBinding
from launchbench_worker.loops import spread, timed

LAUNCHES_CONTEXTS_AND_EVENTS_ONLY = ("memory.*", "module.*", "nvrtc.*", "graph.*")
"""The `lacks` of a binding that has only those functions, and the streams'."""


class ThinBinding(CApiBinding):
    def _text(self, text: str) -> str | bytes:
        return text

    def _do(self, function: Any, *arguments: object) -> Loop:
        listed, names = spread(arguments)
        return timed(f"result = function({listed})", "result", function=function, **names)

    def _pair(self, make: Any, arguments: Sequence[object], release: Any, *, on_stream: bool = False) -> Loop:
        listed, names = spread(arguments)
        others, more_names = spread([self.stream] if on_stream else [], "b")
        return timed(f"release(make({listed}), {others})", make=make, release=release, **names, **more_names)

    def device_get_attribute(self) -> Loop:
        return self._do(self.driver.cuDeviceGetAttribute, c_inputs.COMPUTE_CAPABILITY_MAJOR, 0)

    def device_primary_ctx_retain(self) -> Loop:
        retain, release = self.driver.cuDevicePrimaryCtxRetain, self.driver.cuDevicePrimaryCtxRelease
        return timed("context = retain(0)\nrelease(0)", "context", retain=retain, release=release)


def load_compiled(part: str, name: str, tool: str) -> ModuleType:
    """Import the one that was built beside this interpreter's culite, and so for this interpreter."""
    beside = Path(str(importlib.import_module("culite._core").__file__)).parents[1]
    for folder in (beside, beside / "launchbench" / "_native"):
        if (file := folder / f"liblaunchbench_{part}.so").exists():
            loader = importlib.machinery.ExtensionFileLoader(name, str(file))
            module = importlib.util.module_from_spec(
                importlib.machinery.ModuleSpec(name, loader, origin=str(file))
            )
            loader.exec_module(module)
            return module
    raise Unsupported(
        f"{tool} was not installed when launchbench was built: `scripts/setup thin-bindings` adds it"
    )

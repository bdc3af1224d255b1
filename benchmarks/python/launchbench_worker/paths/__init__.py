"""The Python paths, a file each."""

import importlib
import pkgutil

from launchbench_worker.binding import Binding


def find_all() -> dict[str, type[Binding]]:
    """Return every path by its name, in column order. Imports none of the bindings themselves."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return {kind.name: kind for kind in sorted(Binding.__subclasses__(), key=lambda kind: kind.order)}

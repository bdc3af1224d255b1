"""Entry point: `python -P __main__.py JOB_FILE [MODULE...]`. The interpreter need not have this package."""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
    from types import CodeType
else:  # Without an import, which would then be free for a binding whose import is timed.
    PathFinder = next(each for each in sys.meta_path if getattr(each, "__name__", "") == "PathFinder")
    SourceFileLoader = type(__loader__)


class _OwnCulite:
    """Finds culite in one build alone. sys.path would not do: an editable install's finder comes first."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def find_spec(
        self, name: str, path: "Sequence[str] | None", _target: object = None
    ) -> "ModuleSpec | None":
        if name.partition(".")[0] != "culite":
            return None
        if spec := PathFinder.find_spec(name, path or [self._folder]):
            return spec
        raise ModuleNotFoundError(f"this build has no {name} for this interpreter", name=name)


class _KeptBytecode(SourceFileLoader):
    """For installed modules that have no bytecode, as in many containers.

    Python compiles those at each import. That takes seconds for torch, and would count towards the start of
    some libraries and not of others.
    """

    _usual = sys.pycache_prefix, sys.dont_write_bytecode

    @classmethod
    def find_spec(
        cls, name: str, path: "Sequence[str] | None", _target: object = None
    ) -> "ModuleSpec | None":
        spec = PathFinder.find_spec(name, path)
        is_installed = spec and type(spec.loader) is SourceFileLoader and "-packages/" in str(spec.origin)
        if spec and is_installed and not os.access(str(spec.cached), os.R_OK):
            spec.loader = cls(name, str(spec.origin))
        return spec

    def path_stats(self, path: str) -> dict[str, float]:
        """The cache outlives a reinstall, and an image may give all its files one time of modification."""
        status = os.stat(path)  # noqa: PTH116, as pathlib may not be imported yet
        return {"mtime": status.st_ctime, "size": status.st_size}

    def get_code(self, fullname: str) -> "CodeType | None":
        sys.pycache_prefix, sys.dont_write_bytecode = os.environ["LAUNCHBENCH_BYTECODE_DIR"], False
        try:
            return super().get_code(fullname)
        finally:
            sys.pycache_prefix, sys.dont_write_bytecode = self._usual


def _time_imports() -> int:
    """First of all, since whatever the worker imports would be free for the binding."""
    start = time.monotonic_ns()
    try:
        for module in sys.argv[2:]:
            __import__(module)
    except Exception:  # The path imports it again, where a failure is reported.
        return -1
    return time.monotonic_ns() - start


def _run(import_time: int) -> None:
    import importlib.util
    from pathlib import Path

    # The package is loaded from this folder alone. Putting its parent on sys.path would also expose
    # the harness's packages, and the binding under test could then come from the wrong place.
    spec = importlib.util.spec_from_file_location(
        "launchbench_worker", Path(__file__).with_name("__init__.py")
    )
    assert spec is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module("launchbench_worker.main").main(Path(sys.argv[1]), import_time)


if os.environ.get("LAUNCHBENCH_BYTECODE_DIR"):
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _KeptBytecode)
if _folder := os.environ.get("LAUNCHBENCH_OWN_DIR"):
    sys.meta_path.insert(0, _OwnCulite(_folder))
_run(_time_imports())

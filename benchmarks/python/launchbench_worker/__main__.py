"""Entry point: `python -P __main__.py JOB_FILE [MODULE...]`. The interpreter need not have this package."""

import sys
import time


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


_run(_time_imports())

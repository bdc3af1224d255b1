"""Entry point: `python -P __main__.py JOB_FILE`, in an interpreter that need not have this package."""

import importlib
import importlib.util
import sys
from pathlib import Path

# The package is loaded from this folder alone. Putting its parent on sys.path would also expose
# the harness's packages, and the binding under test could then come from the wrong place.
_spec = importlib.util.spec_from_file_location("launchbench_worker", Path(__file__).with_name("__init__.py"))
assert _spec is not None
sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
importlib.import_module("launchbench_worker.main").main(Path(sys.argv[1]))

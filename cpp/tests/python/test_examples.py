import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
BUILD = ROOT / (os.environ.get("LAUNCHBENCH_CMAKE_DIR") or "build/dev")
EXAMPLES = sorted(file.name for file in (ROOT / "cpp/examples").iterdir() if file.suffix in (".py", ".cpp"))
RUN_NO_KERNEL = ("system_info", "strided_view_cpu")
NEEDS = {
    "adopt_cupy_kernel": ["cupy"],
    "strided_view_cpu": ["cffi"],
    "strided_view_gpu": ["cupy"],
    "torch_cupy_interop": ["cupy", "torch"],
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_checks_its_own_result(name, on_gpu, driver_environment, device):
    stem = Path(name).stem
    needs = NEEDS.get(stem, [])
    if missing := [module for module in needs if not importlib.util.find_spec(module)]:
        pytest.skip(f"{missing[0]} is not installed")
    if "cupy" in needs and not on_gpu:
        pytest.skip("the CUDA runtime does not start on the null driver")
    if stem == "tensor_map" and not device.properties.tensor_maps:
        pytest.skip("the device has no tensor maps")
    in_python = name.endswith(".py")
    command = [sys.executable, ROOT / "cpp/examples" / name] if in_python else [BUILD / "cpp/examples" / stem]
    done = subprocess.run(
        command, env=driver_environment, capture_output=True, text=True, timeout=200, check=False
    )
    if on_gpu or stem in RUN_NO_KERNEL:
        assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["ok"]), done.stderr
    else:
        # No kernel ran: the example must get as far as its check, and the check must notice.
        assert done.returncode == 1
        assert (done.stdout + done.stderr).endswith("wrong result\n")

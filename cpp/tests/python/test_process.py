"""Starting, forking and ending, each in an interpreter of its own."""

import ctypes.util
import re
import shutil
from pathlib import Path

import pytest
from sanitizer import unless_sanitized

ATTEMPT = """
import culite
try:
    {}
except culite.Error as error:
    print(type(error).__name__, error)
"""


@unless_sanitized("loads the driver into every process")
def test_importing_loads_no_cuda(run_python):
    code = "import culite; culite.driver, culite.nvrtc; maps = open('/proc/self/maps').read()"
    assert run_python(code + "; print('libcuda' in maps, 'libnvrtc' in maps)") == "False False"


def test_no_driver_is_a_clear_error(run_python):
    if ctypes.util.find_library("cuda") == "libcuda.so.1" and run_python(
        "import ctypes\ntry: ctypes.CDLL('libcuda.so.1'); print('found')\nexcept OSError: pass",
        LD_LIBRARY_PATH="",
    ):
        pytest.skip("this machine has a driver")
    message = run_python(ATTEMPT.format("culite.Device(0)"), LD_LIBRARY_PATH="")
    assert message.startswith("LibraryError no NVIDIA driver was found")


@unless_sanitized("gives no such error where the devices are hidden")
def test_hidden_devices_are_a_clear_error(run_python):
    message = run_python(ATTEMPT.format("culite.Device(0)"), CUDA_VISIBLE_DEVICES="")
    assert "cuInit failed with CUDA_ERROR_NO_DEVICE" in message
    assert "CUDA_VISIBLE_DEVICES" in message


@pytest.mark.usefixtures("null_driver")
def test_an_old_driver_is_told_the_function_and_version(run_python):
    action = """culite.compile('extern "C" __global__ void k() {}', culite.Device(0)).kernel("k")"""
    message = run_python(ATTEMPT.format(action), NULL_DRIVER_VERSION="12020")
    assert message.startswith("LibraryError cuFuncGetParamInfo needs a driver for CUDA 12.4 or later")
    assert message.endswith("is for CUDA 12.2")


@pytest.mark.usefixtures("null_driver")
@pytest.mark.parametrize(
    ("action", "what", "needed"),
    [
        ("d.stream().copy_batch([(d.allocate(4), d.allocate(4))])", "cuMemcpyBatchAsync", "12.8"),
        ("culite.GreenContext.split(d, 8)", "cuDeviceGetDevResource", "12.4"),
        ("g.condition()", "cuGraphConditionalHandleCreate", "12.3"),
        ("g.add_switch(g.condition(), 2)", "a switch node", "12.8"),
        ("g.add_if_else(g.condition())", "an if node with an else", "12.8"),
    ],
)
def test_a_newer_feature_names_the_driver_that_it_needs(run_python, action, what, needed):
    code = ATTEMPT.format(f"d = culite.Device(0); g = culite.Graph(d); {action}")
    message = run_python(code, NULL_DRIVER_VERSION="12040" if needed == "12.8" else "12020")
    assert message.startswith(f"LibraryError {what} needs a driver for CUDA {needed} or later")


def test_a_missing_nvrtc_lists_the_places_searched(run_python, tmp_path):
    action = "culite.compile_image('', architecture='sm_90')"
    message = run_python(ATTEMPT.format(action), CULITE_LIBRARY_PATH=str(tmp_path))
    assert message.startswith("LibraryError libnvrtc was not found")
    assert re.search(r"`pip install 'nvidia-cuda-nvrtc(-cu12|==13\.\*)'`", message)
    assert f"{tmp_path}/libnvrtc.so.12" in message


def test_a_forked_child_is_pointed_to_spawn(run_python):
    message = run_python("""
import os, culite
buffer = culite.Device(0).allocate(8)
if os.fork():
    assert os.wait()[1] == 0
    buffer.fill(0)
else:
    try:
        buffer.fill(0)
    except culite.ForkError as error:
        print(error)
""")
    assert "spawn" in message


def test_exit_is_clean_with_live_objects_and_a_launching_daemon(run_python):
    assert (
        run_python("""
import threading, culite
device = culite.Device(0)
kept = [device.stream(), device.allocate(8), device.event(), device.retain_primary_context()]
kept.append(kept)
launch = culite.compile('extern "C" __global__ void k() {}', device).kernel("k").configure(1, 1, kept[0])
started = threading.Event()
def forever():
    while True:
        launch()
        started.set()
threading.Thread(target=forever, daemon=True).start()
print(started.wait())
""")
        == "True"
    )


@pytest.mark.parametrize("place", ["wheel", "CONDA_PREFIX", "CUDA_HOME"])
def test_the_compilers_are_found_in(place, run_python, tmp_path):
    show = """
import culite
culite.link([culite.compile_image("", architecture="sm_90")], architecture="sm_90")
files = {line.split()[-1] for line in open("/proc/self/maps")}
print(*sorted(file for file in files if "libnvrtc.so" in file or "libnvJitLink.so" in file))
"""
    expected = []
    for library in map(Path, run_python(show).split()):
        stem, _, version = library.name.partition(".so.")
        major = version.split(".")[0]
        wheel = "cu13" if major == "13" else "cuda_nvrtc" if stem == "libnvrtc" else "nvjitlink"
        folder = tmp_path / (f"nvidia/{wheel}/lib" if place == "wheel" else "lib")
        folder.mkdir(parents=True, exist_ok=True)
        for part in library.parent.glob(f"{stem}-builtins.so.{major}*"):
            (folder / part.name).symlink_to(part)
        expected.append(shutil.copy(library, folder / f"{stem}.so.{major}"))
    # Installed wheels would come first, so culite is not told of them.
    hide = (
        f"import os; is_dir = os.path.isdir; os.path.isdir = lambda p: {tmp_path.name!r} in p and is_dir(p)"
    )
    variables = {
        "VIRTUAL_ENV": "",
        "CONDA_PREFIX": "",
        "PYTHONPATH" if place == "wheel" else place: str(tmp_path),
    }
    assert run_python(hide + show, **variables).split() == sorted(map(str, expected))
    shutil.rmtree(tmp_path)

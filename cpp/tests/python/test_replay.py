"""Replayed launches from Python, and kernels that another library loaded."""

import ctypes
import gc
import runpy
import weakref
from pathlib import Path

import pytest
from array_libraries import current, needs_a_stream
from gates import eventually, holding, value_of
from sanitizer import unless_sanitized

import culite
from culite import driver


@pytest.mark.parametrize("form", ["subscript", "stream", "configured", "bound"])
def test_every_form_of_launch_is_replayed(device, image, null_driver, form):
    kernel, x = culite.Module(device, image).kernel("mix").replayed(), device.allocate(4)
    stream = device.stream()
    launch = {
        "subscript": lambda: kernel[1, 1](x, x, 1),
        "stream": lambda: kernel[1, 1, stream](x, x, 1),
        "configured": lambda: kernel.configure(1, 1, stream)(x, x, 1),
        "bound": kernel[1, 1].bind(x, x, 1),
    }[form]
    null_driver.nullDriverResetCalls()
    for _ in range(20):
        launch()
    assert [null_driver.nullDriverCalls(name) for name in (b"cuLaunchKernel", b"cuGraphLaunch")] == [8, 12]


def test_a_replayed_launch_follows_the_librarys_current_stream(library, gates, mix):
    needs_a_stream(library)
    replayed, x, zero = mix.replayed(), library.array(0), library.array(0)
    with library.side_stream():
        for _ in range(10):
            replayed[1, 1](x, zero, 0)
        gates.hold(library.stream)
        library.fill(x, 2)
        replayed[1, 1](x, zero, 1)
        gates.open_soon()
        assert library.read(x) == 7


def test_a_graph_holds_no_argument_and_the_checks_stay(device, mix):
    replayed, x = mix.replayed(), holding(device, 0)
    for _ in range(20):
        replayed[1, 1](x, x, 0)
    with pytest.raises(culite.ArgumentError, match="argument 3"):
        replayed[1, 1](x, x, 1.5)
    address = x.address
    del x
    assert eventually(lambda: culite.pointer_attributes(address) is None)


@unless_sanitized("hangs with this program, which forks")
def test_a_process_ends_quietly_with_graphs_in_live_threads(run_python):
    code = """
import os, threading, time, culite
kernel = culite.compile('extern "C" __global__ void k(int) {}', culite.Device(0)).kernel("k").replayed()
def launch(then):
    for i in range(20):
        kernel[1, 1](i)
    then()
ready = threading.Event()
threading.Thread(target=launch, args=[lambda: (ready.set(), time.sleep(60))], daemon=True).start()
launch(ready.wait)
if os.fork() != 0:
    print(os.wait()[1])
"""
    assert run_python(code) == "0"


class Lender:
    def __init__(self, module):
        self.module = module


SIGNATURE = "unsigned*, const unsigned*, unsigned"


def test_a_borrowed_kernel_is_launched_checked_and_keeps_its_lender(device, image, mix):
    lender = Lender(culite.Module(device, image))
    borrowed = culite.Kernel.borrow(lender.module.kernel("mix").handle, SIGNATURE, lender).replayed()
    alive, x = weakref.ref(lender), holding(device, 0)
    del lender
    for _ in range(12):
        borrowed[1, 1](x, x, 3)
    assert (borrowed.name, value_of(x)) == ("mix", 4**12 - 1)
    with pytest.raises(culite.ArgumentRangeError):
        borrowed[1, 1](x, x, -1)
    assert alive() is not None
    del borrowed
    gc.collect()
    assert eventually(lambda: alive() is None)


def test_a_librarys_kernel_can_be_borrowed_too(device, image, driver_library, mix):
    library, handle, x = culite.Library(image), ctypes.c_void_p(), holding(device, 1)
    assert (
        driver_library.cuLibraryGetKernel(ctypes.byref(handle), ctypes.c_void_p(library.handle), b"mix") == 0
    )
    culite.Kernel.borrow(handle.value, SIGNATURE, library, device)[1, 1](x, x, 3)
    assert value_of(x) == 7


def test_a_borrowed_kernels_signature_must_agree_with_what_is_known(device, module):
    with pytest.raises(culite.ArgumentError, match="3 "):
        culite.Kernel.borrow(module.kernel("mix").handle, "unsigned*, unsigned")
    with pytest.raises(culite.ArgumentError, match="null"):
        culite.Kernel.borrow(0, "")
    scale = culite.compile("__global__ void scale(float, float*) {}", device).kernel("scale")
    with current(device):
        assert driver.cuFuncGetName(scale.handle) == "_Z5scalefPf"
    assert culite.Kernel.borrow(scale.handle, "float, float*").name == "scale"
    with pytest.raises(culite.ArgumentError, match="scale"):
        culite.Kernel.borrow(scale.handle, "int, float*")


def test_the_benchmark_of_many_replays_checks_its_sums(mix):
    script = runpy.run_path(str(Path(__file__).parents[3] / "scripts/bench_replay.py"))
    result = script["measure"](2000)
    assert (result["replayed_launches"], result["sums_are_right"]) == (2000, True)

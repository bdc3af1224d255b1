"""One suite for both drivers: `--driver null` (the default) or `--driver gpu`."""

import ctypes
import gc
import struct
from functools import partial
from pathlib import Path

import pytest
from array_libraries import LIBRARIES, STAND_INS
from gates import Gates

import culite
from culite import driver

SOURCE = (Path(__file__).parents[1] / "kernels.cu").read_text()


@pytest.fixture(scope="session")
def device(driver_library):
    return culite.Device(0)


@pytest.fixture(scope="session")
def image(device):
    return culite.compile_image(SOURCE, architecture=device.architecture)


@pytest.fixture(scope="session")
def module(device, image):
    return culite.Module(device, image)


@pytest.fixture(scope="session")
def echo(device, module, driver_library, on_gpu):
    """Return the bytes that a kernel receives: its output on a GPU, else the null driver's record."""

    def launch(name, value, size=None, kernels=module):
        size = size or struct.calcsize(name)
        out = device.allocate(size)
        kernels.kernel(f"echo_{name}").configure(1, 1)(value, out)
        received = ctypes.create_string_buffer(size)
        if on_gpu:
            out.copy_to(received)
        else:
            driver_library.nullDriverLastArguments(received, ctypes.c_long(size))
        return received.raw

    return launch


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def _mix_on_the_host(arguments):
    to, source, step = struct.unpack("PPI", ctypes.string_at(arguments, 20))
    target = ctypes.c_uint.from_address(to)
    target.value = target.value * 3 + ctypes.c_uint.from_address(source).value + step


@pytest.fixture
def mix(device, module, driver_library, on_gpu):
    """The kernel `*to = *to * 3 + *from + step`, which the null driver runs too."""
    if not on_gpu:
        driver_library.nullDriverKernelBody(b"mix", _mix_on_the_host)
    yield module.kernel("mix")
    device.synchronize()
    if not on_gpu:
        driver_library.nullDriverKernelBody(b"mix", None)


def _replayed(mix, stream, *arguments):
    """Launched often enough to have its graph, on the named stream or else on the legacy default one."""
    replayed, spare = mix.replayed(), culite.Device(0).allocate(4)
    for _ in range(10):
        replayed[1, 1, stream](spare, spare, 0)
    # `spare` is kept, as freeing it would wait for a gate.
    return lambda _kept=spare: replayed[1, 1, stream](*arguments)


FORMS = {
    "subscript": lambda mix, stream, *arguments: lambda: mix[1, 1, stream](*arguments),
    "configured": lambda mix, stream, *arguments: partial(mix.configure(1, 1, stream), *arguments),
    "bound": lambda mix, stream, *arguments: mix.configure(1, 1, stream).bind(*arguments),
    "replayed": _replayed,
}


@pytest.fixture(params=FORMS)
def prepare(request, mix):
    return lambda stream, *arguments: FORMS[request.param](mix, stream, *arguments)


@pytest.fixture
def gates(device, mix):
    """Gates that hold streams busy. All are opened when the test ends."""
    made = Gates(device)
    # Freeing device memory waits for every stream, so an earlier test's garbage must not go at a closed gate.
    gc.disable()
    yield made
    made.open()
    gc.enable()
    device.synchronize()
    assert not made.timed_out, "the host waited for a gate that was still closed"


@pytest.fixture
def open_library(device, on_gpu):
    """Start an array library by its name: a stand-in, or on a GPU the real one."""

    def start(name):
        if name not in STAND_INS:
            if not on_gpu:
                pytest.skip(f"{name} needs a GPU")
            pytest.importorskip(name)
        return LIBRARIES[name](device)

    yield start
    # The CUDA runtime makes its context current.
    driver.cuCtxSetCurrent(None)


@pytest.fixture(params=LIBRARIES)
def library(request, open_library):
    return open_library(request.param)


@pytest.fixture(autouse=True)
def _leaves_no_context(device):
    yield
    assert culite.Context.current() is None

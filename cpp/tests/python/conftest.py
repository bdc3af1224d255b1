"""One suite for both drivers: `--driver null` (the default) or `--driver gpu`."""

import ctypes
import struct
from pathlib import Path

import pytest

import culite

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


@pytest.fixture(autouse=True)
def _leaves_no_context(device):
    yield
    assert culite.Context.current() is None

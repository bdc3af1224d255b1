"""One suite for both drivers: `--driver null` (the default) or `--driver gpu`."""

import ctypes
import struct

import pytest

import culite

SOURCE = """
struct Pair { short a; double b; };
struct alignas(64) Wide { int values[32]; };
extern "C" {
__global__ void nothing() {}
__global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void mixed(char c, double d, Pair p, bool b, const __grid_constant__ Wide w, short s,
                      double* out) {
  out[0] = c; out[1] = d; out[2] = p.a; out[3] = p.b; out[4] = b; out[5] = w.values[31]; out[6] = s;
}
__global__ void shape(unsigned* out) {
  out[0] = gridDim.x; out[1] = gridDim.y; out[2] = gridDim.z;
  out[3] = blockDim.x; out[4] = blockDim.y; out[5] = blockDim.z;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[6]));
}
#define ECHO(name, T) __global__ void name(T value, T* out) { *out = value; }
ECHO(echo_b, signed char) ECHO(echo_h, short) ECHO(echo_i, int) ECHO(echo_q, long long)
ECHO(echo_f, float) ECHO(echo_d, double) ECHO(echo_pair, Pair)
}
"""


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

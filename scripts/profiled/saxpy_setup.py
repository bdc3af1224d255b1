"""The set-up of a user who launches saxpy through culite, CuPy and Triton, with the suite's sizes."""

import cupy
import torch
import triton
import triton.language as tl

import culite

SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
a, n, blocks, threads = 2.0, 1024, 4, 256
float32, int32 = cupy.float32, cupy.int32

# As in the suite, the current stream is not the default one.
torch.cuda.set_stream(torch.cuda.Stream())
cupy.cuda.Stream(non_blocking=True).use()
x, y = torch.zeros(n, device="cuda"), torch.zeros(n, device="cuda")
cupy_x, cupy_y = cupy.zeros(n, "float32"), cupy.zeros(n, "float32")

with_culite = culite.compile(SOURCE, culite.Device(0)).kernel("saxpy")
with_cupy = cupy.RawModule(code=SOURCE).get_function("saxpy")


def _saxpy(a: tl.tensor, x: tl.tensor, y: tl.tensor, n: tl.tensor, BLOCK_SIZE: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK_SIZE + tl.arange(0, BLOCK_SIZE)
    tl.store(y + i, tl.load(y + i, mask=i < n) + a * tl.load(x + i, mask=i < n), mask=i < n)


with_triton = triton.jit(_saxpy)

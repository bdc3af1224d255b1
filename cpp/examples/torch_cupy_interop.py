"""Launches on torch's stream with a torch tensor and a CuPy array, and lends a buffer to both."""

import cupy
import torch

import culite

SOURCE = """
__global__ void add(const float* a, const float* b, float* sum) {
  sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}"""
device = culite.Device(0)
a = torch.arange(4, dtype=torch.float32, device="cuda")
b = cupy.full(4, 10, dtype="float32")
# A launch orders nothing. On torch's stream it follows torch's work; CuPy's must be waited for.
cupy.cuda.get_current_stream().synchronize()
stream = culite.Stream.borrow(torch.cuda.current_stream().cuda_stream, device)

total = device.allocate(16)
culite.compile(SOURCE, device).kernel("add").configure(1, 4, stream)(a, b, total)

view = total.view("float32", stream=stream)
as_tensor, as_array = torch.from_dlpack(view), cupy.asarray(view)
assert as_tensor.data_ptr() == as_array.data.ptr == total.address, "wrong result"
assert as_tensor.tolist() == as_array.tolist() == [10, 11, 12, 13], "wrong result"
print("ok")

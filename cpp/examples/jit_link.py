"""Links a kernel with a function that is chosen at run time, and optimizes across the two."""

import ctypes

import culite

KERNEL = """
__device__ int operation(int);
extern "C" __global__ void apply(int* value) { *value = operation(*value); }
"""
SQUARE = "__device__ int operation(int x) { return x * x; }"

device = culite.Device(0)
images = [
    culite.compile_image(source, architecture=device.architecture, format=culite.ImageFormat.LTO_IR)
    for source in (KERNEL, SQUARE)
]
linked = culite.Module(device, culite.link(images, architecture=device.architecture))

number = ctypes.c_int(12)
value = device.allocate(4)
value.copy_from(number)
linked.kernel("apply").configure(1, 1)(value)
value.copy_to(number)
assert number.value == 144, "wrong result"
print("ok")

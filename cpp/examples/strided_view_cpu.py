"""Hands a column of any CPU array to a C function, through cffi and without a copy."""

import cffi
import numpy as np

import culite

ffi = cffi.FFI()
ffi.cdef("void* memset(void* address, int value, size_t size);")
libc = ffi.dlopen(None)


def clear(array: object) -> None:
    view = culite.StridedView(array)
    if view.device is not None or view.readonly or len(view.shape) != 1:
        raise ValueError("a writable, one-dimensional CPU array is needed")
    for index in range(view.shape[0]):
        libc.memset(ffi.cast("void*", view.address + index * view.strides[0]), 0, view.itemsize)


matrix = np.ones((3, 2))
clear(matrix[:, 1])
assert matrix.tolist() == [[1, 0]] * 3, "wrong result"
print("ok")

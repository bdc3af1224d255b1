"""Loads one tile of a matrix with the bulk copy engine. Needs compute capability 9.0."""

from pathlib import Path

import numpy as np

import culite
from culite.driver import CUtensorMapDataType

device = culite.Device(0)
values = np.arange(32 * 32, dtype=np.float32).reshape(32, 32)
matrix = device.allocate(values.nbytes)
matrix.copy_from(values.data)
layout = culite.TensorLayout(CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32, sizes=(32, 32))
tensor_map = culite.TensorMap.tiled(matrix, layout, box=(8, 8))

out = device.allocate_pinned(8 * 8 * 4)
out.fill(0)
module = culite.compile(Path(__file__).with_suffix(".cu").read_text(), device)
module.kernel("load_tile").configure(1, 1)(8, 16, tensor_map, out)
device.synchronize()
assert (np.from_dlpack(out.view("float32", (8, 8))) == values[16:24, 8:16]).all(), "wrong result"
print("ok")

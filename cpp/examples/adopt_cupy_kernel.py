"""Launches a kernel that CuPy compiled through culite, and prints the time of a launch before and after."""

import time
from collections.abc import Callable

import cupy

import culite

SOURCE = """
extern "C" __global__ void add(float a, float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] += a;
}"""
ROUNDS, BATCH = 200, 64

theirs = cupy.RawKernel(SOURCE, "add")
y = cupy.zeros(32, dtype="float32")
# `theirs` is kept, because it keeps the code loaded.
adopted = culite.Kernel.borrow(theirs.kernel.ptr, "float, float*, int", lender=theirs)
replayed = adopted.replayed()
one, count = cupy.float32(1), cupy.int32(32)
launches: dict[str, Callable[[], object]] = {
    "CuPy": lambda: theirs((1,), (32,), (one, y, count)),
    "culite": lambda: adopted[1, 32](1.0, y, 32),
    "culite, replayed": lambda: replayed[1, 32](1.0, y, 32),
}

times: dict[str, list[float]] = {name: [] for name in launches}
for _ in range(ROUNDS):
    for name, launch in launches.items():
        start = time.perf_counter_ns()
        for _ in range(BATCH):
            launch()
        times[name].append((time.perf_counter_ns() - start) / BATCH)
        cupy.cuda.get_current_stream().synchronize()
for name, each in times.items():
    print(f"{name}: {sorted(each)[ROUNDS // 2]:,.0f} ns a launch")
assert y.tolist() == [len(launches) * ROUNDS * BATCH] * 32, "wrong result"
print("ok")

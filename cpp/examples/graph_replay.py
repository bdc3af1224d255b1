"""Captures launches into a graph, replays it, and changes an argument."""

import numpy as np

import culite

device = culite.Device(0)
stream = device.stream()
total = device.allocate_pinned(4)
total.fill(0)
module = culite.compile("__global__ void add(int* total, int n) { *total += n; }", device)
add = module.kernel("add").configure(1, 1, stream)

graph = stream.capture(lambda: add(total, 1))
replay = graph.instantiate()
for _ in range(5):
    replay.launch(stream)
replay.update(graph.nodes()[0], add.bind(total, 100))
replay.launch(stream)

# Given the stream, the view makes NumPy wait for it.
assert np.from_dlpack(total.view("int32", stream=stream)).tolist() == [105], "wrong result"
print("ok")

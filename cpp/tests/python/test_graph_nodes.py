"""Conditional nodes, and changing the nodes of an executable graph."""

import ctypes
import struct

import numpy as np
import pytest
from gates import eventually, holding, value_of
from sanitizer import unless_sanitized

import culite

SOURCE = """
extern "C" __device__ void cudaGraphSetConditional(unsigned long long, unsigned);
extern "C" __global__ void count_down(unsigned long long condition, unsigned* left) {
  cudaGraphSetConditional(condition, *left);
  if (*left != 0) --*left;
}"""


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def _count_down_on_the_host(arguments):
    condition, left = map(ctypes.c_uint.from_address, struct.unpack("PP", ctypes.string_at(arguments, 16)))
    condition.value, left.value = left.value, max(left.value - 1, 0)


@pytest.fixture
def count_down(device, driver_library, on_gpu, mix):
    """The kernel that sets a condition to `*left`, and then lowers that as far as 0."""
    if not on_gpu:
        driver_library.nullDriverKernelBody(b"count_down", _count_down_on_the_host)
    yield culite.compile(SOURCE, device).kernel("count_down")[1, 1]
    device.synchronize()
    if not on_gpu:
        driver_library.nullDriverKernelBody(b"count_down", None)


@pytest.mark.parametrize(
    ("kind", "cases", "by_condition"),
    [("add_if", (), [0, 1, 1]), ("add_if_else", (), [2, 1, 1]), ("add_switch", (3,), [1, 2, 3, 0])],
)
def test_a_kernel_chooses_the_body_at_each_launch(device, count_down, kind, cases, by_condition):
    graph, stream, left, out = culite.Graph(device), device.stream(), holding(device, 0), holding(device, 0)
    condition = graph.condition()
    branch = getattr(graph, kind)(
        condition, *cases, [graph.add_kernel(count_down.bind(condition.handle, left))]
    )
    for number, body in enumerate(branch.bodies, 1):
        body.add_fill(out, np.uint32(number))
    executable = graph.instantiate()
    for value, expected in enumerate(by_condition):
        left.fill(np.uint32(value))
        out.fill(0)
        executable.launch(stream)
        assert value_of(out) == expected


@unless_sanitized("faults in the body of a while node, as it does in a plain CUDA program")
def test_a_loop_is_ordered_and_keeps_what_its_body_uses(device, count_down, gates, mix):
    graph, stream, left, x = culite.Graph(device), device.stream(), holding(device, 0), holding(device, 0)
    condition, one = graph.condition(1), [holding(device, 1)]
    (body,) = graph.add_while(condition).bodies
    captured = stream.capture(lambda: mix[1, 1](x, one[0], 0))
    body.add_kernel(count_down.bind(condition.handle, left), [body.add_graph(captured)])
    executable, address = graph.instantiate(), one.pop().address
    captured.close()
    graph.close()
    body.close()
    # The second launch starts from the condition's initial value again.
    for more, expected in ((2, 13), (0, 40)):
        left.fill(np.uint32(more))
        gates.hold(stream)
        executable.launch(stream)
        gates.open_soon()
        assert value_of(x) == expected
    executable.close()
    assert eventually(lambda: culite.pointer_attributes(address) is None)


def test_a_switch_needs_a_case(device):
    graph = culite.Graph(device)
    with pytest.raises(culite.ArgumentError, match="at least one case"):
        graph.add_switch(graph.condition(), 0)


def child_that_fills(device, buffer, value):
    child = culite.Graph(device)
    child.add_fill(buffer, np.uint32(value))
    return child


GIVEN = {
    "copy": lambda device, out, value: (out, holding(device, value)),
    "fill": lambda _device, out, value: (out, np.uint32(value)),
    "graph": lambda device, out, value: (child_that_fills(device, out, value),),
}


@pytest.mark.parametrize("kind", GIVEN)
def test_an_updated_node_uses_its_new_memory_in_order_and_lets_go_of_the_last(device, gates, kind):
    graph, stream = culite.Graph(device), device.stream()
    first, second, third = (holding(device, 0) for _ in range(3))
    node = getattr(graph, f"add_{kind}")(*GIVEN[kind](device, first, 1))
    executable = graph.instantiate()
    executable.upload(stream)
    update, last = getattr(executable, f"update_{kind}"), GIVEN[kind](device, third, 3)
    update(node, *GIVEN[kind](device, second, 2))
    executable.launch(stream)
    assert (value_of(first), value_of(second)) == (0, 2)
    gates.hold(stream)
    executable.launch(stream)
    update(node, *last)
    executable.launch(stream)
    address = second.address
    del second
    assert culite.pointer_attributes(address) is not None
    gates.open_soon()
    assert value_of(third) == 3
    assert eventually(lambda: culite.pointer_attributes(address) is None)


def test_a_queued_launch_keeps_the_callback_that_it_had(device, gates):
    graph, stream, seen = culite.Graph(device), device.stream(), []
    node = graph.add_callback(lambda: seen.append(1))
    executable = graph.instantiate()
    executable.update_callback(node, lambda: seen.append(2))
    gates.hold(stream)
    executable.launch(stream)
    gates.open_soon()
    executable.update_callback(node, lambda: seen.append(3))
    executable.launch(stream)
    stream.synchronize()
    assert seen == [2, 3]


def test_a_disabled_node_is_skipped_until_it_is_enabled(device, mix):
    graph, stream, x, y = culite.Graph(device), device.stream(), holding(device, 0), holding(device, 0)
    fill = graph.add_fill(x, np.uint32(1))
    kernel = graph.add_kernel(mix[1, 1].bind(x, x, 1), [fill])
    copy = graph.add_copy(y, x, [kernel])
    executable = graph.instantiate()
    for disabled, expected in ((fill, (1, 1)), (kernel, (1, 1)), (copy, (5, 0)), (None, (5, 5))):
        x.fill(0)
        y.fill(0)
        for node in (fill, kernel, copy):
            executable.set_enabled(node, node != disabled)
            assert executable.enabled(node) == (node != disabled)
        executable.launch(stream)
        assert (value_of(x), value_of(y)) == expected


def test_a_change_that_a_node_cannot_take_says_why(device):
    graph, stream, x = culite.Graph(device), device.stream(), device.allocate(4)
    callback, fill = graph.add_callback(print), graph.add_fill(x, 0)
    executable = graph.instantiate()
    with pytest.raises(culite.DriverError, match="a kernel, a copy or a fill"):
        executable.set_enabled(callback, False)
    with pytest.raises(culite.DriverError, match="and a copy"):
        executable.update_copy(fill, x, device.allocate(4))
    with pytest.raises(culite.ArgumentError, match="Disable the node"):
        executable.update_fill(fill, x.slice(0, 0), 0)
    with pytest.raises(culite.ArgumentError, match="cannot be captured"):
        stream.capture(lambda: executable.upload(stream))

import sys
import weakref

import numpy as np
import pytest

import culite


def test_a_callback_behind_a_full_queue_does_not_deadlock(run_python):
    assert (
        run_python("""
import time, culite
device = culite.Device(0)
stream, calls = device.stream(), []
launch = culite.compile("__global__ void k() {}", device).kernel("k").configure(1, 1, stream)
for round in range(3):
    doomed = [device.allocate(8)]
    stream.add_callback(lambda doomed=doomed: (time.sleep(0.1), doomed.clear(), calls.append(1)))
    for _ in range(3000):
        launch()
    stream.add_callback(lambda: calls.append(2))
    device.allocate(8).close()
stream.synchronize()
print(calls)
""")
        == "[1, 2, 1, 2, 1, 2]"
    )


def test_exit_is_clean_with_callbacks_pending(run_python):
    assert (
        run_python("""
import time, culite
device = culite.Device(0)
stream, buffer = device.stream(), device.allocate(8)
for _ in range(50):
    stream.add_callback(lambda: time.sleep(0.05))
graph = stream.capture(lambda: stream.add_callback(lambda: None)).instantiate()
graph.launch(stream)
print("leaving")
""")
        == "leaving"
    )


def test_a_callbacks_error_is_reported_and_the_stream_goes_on(device, monkeypatch):
    reports, stream = [], device.stream()
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_type))
    stream.add_callback(lambda: 1 / 0)
    stream.add_callback(lambda: reports.append("next"))
    stream.synchronize()
    assert reports == [ZeroDivisionError, "next"]


def test_a_captured_graph_keeps_its_arguments(device, module):
    stream, buffer = device.stream(), device.allocate(8)
    view, source = device.allocate(8).view("float32"), np.float32([1, 2])
    address, watched = buffer.address, [weakref.ref(view), weakref.ref(source)]
    saxpy = module.kernel("saxpy").configure(1, 2, stream)

    def submit(source=source, view=view):
        buffer.copy_from(source, stream)
        saxpy(1, buffer, view, 2)

    executable = stream.capture(submit).instantiate()
    buffer.close()
    del view, source, submit
    executable.launch(stream)
    stream.synchronize()
    assert all(reference() is not None for reference in watched)
    assert culite.pointer_attributes(address) is not None
    executable.close()
    assert [reference() for reference in watched] == [None, None]
    assert culite.pointer_attributes(address) is None


def test_an_exception_ends_a_capture(device):
    stream = device.stream()
    with pytest.raises(ZeroDivisionError):
        stream.capture(lambda: 1 / 0)
    assert not stream.capturing()


def test_a_graph_of_nodes(device, module):
    stream, seen = device.stream(), []
    first, second = device.allocate(4), device.allocate_pinned(4)
    values = np.from_dlpack(second)
    graph = culite.Graph(device)
    nodes = [graph.add_fill(first, 3), graph.add_kernel(module.kernel("nothing").configure(1, 1).bind())]
    copied = graph.add_copy(second, first, after=[graph.add_empty(nodes)])
    graph.add_callback(lambda: seen.append(values.tolist()), after=[copied])
    assert set(nodes) < set(graph.nodes())
    graph.instantiate().launch(stream)
    stream.synchronize()
    assert seen == [[3] * 4]


def test_exit_is_clean_with_a_daemon_inside_a_capture(run_python):
    code = """
import threading, time, culite
stream, inside = culite.Device(0).stream(), threading.Event()
def submit():
    while True:
        inside.set()
        time.sleep(0)
threading.Thread(target=stream.capture, args=[submit], daemon=True).start()
print(inside.wait())
"""
    assert run_python(code) == "True"


def test_a_callback_may_drop_a_primary_context_reference(device):
    stream, held = device.stream(), [device.retain_primary_context()]
    stream.add_callback(held.clear)
    stream.synchronize()
    assert held == []

"""Values in a stream, batches of copies, and the streams of green contexts."""

import ctypes
import gc
import threading
import time

import numpy as np
import pytest
from gates import LIMIT, eventually, holding, value_of
from sanitizer import unless_sanitized

import culite
from culite import Until

OVERTAKES = unless_sanitized("lets no stream overtake another")


@pytest.fixture
def flag(device):
    """Eight pinned bytes of 0. A test fails if the host has to end a wait for them."""
    # Freeing an earlier test's device memory during the wait would wait for the whole context.
    gc.collect()
    device.synchronize()
    word, rescued = device.allocate_pinned(8), []
    on_host = ctypes.c_uint64.from_address(word.address)
    on_host.value = 0

    def rescue():
        rescued.append(True)
        on_host.value = 6

    timer = threading.Timer(LIMIT, rescue)
    timer.start()
    yield word
    device.synchronize()
    timer.cancel()
    assert not rescued


@OVERTAKES
@pytest.mark.parametrize("size", [4, 8])
@pytest.mark.parametrize(
    ("until", "wanted", "too_early"), [(None, 5, 4), (Until.EQUAL, 6, 7), (Until.ANY_BIT, 2, 5)]
)
def test_a_stream_waits_for_the_value_that_another_writes(device, flag, size, until, wanted, too_early):
    word, waiting, writing = flag.slice(0, size), device.stream(), device.stream()
    writing.write_value(word, too_early)
    writing.synchronize()
    waiting.wait_value(word, wanted, until)
    time.sleep(0.02)
    assert not waiting.done()
    writing.write_value(word, 6)
    waiting.synchronize()
    assert value_of(flag.slice(0, 4)) == 6


@OVERTAKES
@pytest.mark.parametrize("reset_on_the_stream", [False, True])
def test_a_call_with_no_stream_can_end_a_wait(device, flag, gates, reset_on_the_stream):
    word, stream = flag.slice(0, 4), device.stream()
    if reset_on_the_stream:
        gates.hold(stream)
        stream.write_value(word, 0)
    stream.wait_value(word, 6)
    gates.open_soon()
    # It must still follow the reset.
    word.fill(np.uint32(6))
    stream.synchronize()
    assert value_of(word) == 6


@OVERTAKES
def test_a_wait_sees_an_earlier_launch_with_no_stream(device, flag, gates, mix):
    word, stream, zero = flag.slice(0, 4), device.stream(), holding(device, 0)
    word.fill(np.uint32(6))
    gates.hold(0)
    mix[1, 1](word, zero, 0)
    stream.wait_value(word, 6, Until.EQUAL)
    gates.open_soon()
    assert value_of(word) == 18
    assert not stream.done()
    word.fill(np.uint32(6))


def test_a_wait_keeps_its_word(device, gates):
    stream, word = device.stream(), [holding(device, 1)]
    gates.hold(stream)
    stream.wait_value(word[0], 1)
    address = word.pop().address
    assert culite.pointer_attributes(address) is not None
    gates.open()
    assert eventually(lambda: culite.pointer_attributes(address) is None)


def test_a_write_is_captured_and_a_wait_is_not(device):
    stream, word = device.stream(), holding(device, 0)
    executable = stream.capture(lambda: stream.write_value(word, 7)).instantiate()
    assert value_of(word) == 0
    executable.launch(stream)
    assert value_of(word) == 7
    with pytest.raises(culite.ArgumentError, match="cannot be captured"):
        stream.capture(lambda: stream.wait_value(word, 7))


def test_a_wait_that_no_call_could_end_is_refused(device, library):
    exported = holding(device, 0)
    view = exported.__dlpack__(stream=1)
    for word in (exported, library.array(0)):
        with pytest.raises(culite.ArgumentError, match="Use a word that culite allocated"):
            device.stream().wait_value(word, 0)
    del view


def test_what_is_no_word_is_refused(device):
    stream, memory = device.stream(), device.allocate(16)
    for word, value, cause in (
        (memory, 0, "4 or 8 bytes, not 16"),
        (memory.slice(4, 8), 0, "multiple of its size"),
        (device.allocate_managed(4), 0, "managed"),
        (stream.allocate(4), 0, "from a pool"),
        (memory.slice(0, 4), 2**32, "does not fit"),
    ):
        for call in (stream.write_value, stream.wait_value):
            with pytest.raises(culite.ArgumentError, match=cause):
                call(word, value)


@pytest.mark.parametrize("where", ["stream", "legacy", "capture"])
def test_a_batch_copies_each_pair_and_keeps_its_sources(device, gates, where):
    stream = culite.Stream.borrow(0, device) if where == "legacy" else device.stream()
    targets = [holding(device, 0), device.allocate_pinned(4), holding(device, 0)]
    copies = [(target, holding(stream, value)) for value, target in enumerate(targets, 1)]
    copies.append((targets[0].slice(0, 0), targets[1].slice(0, 0)))
    if where == "capture":
        executable = stream.capture(lambda: stream.copy_batch(copies)).instantiate()
    gates.hold(stream)
    executable.launch(stream) if where == "capture" else stream.copy_batch(copies)
    copies.clear()
    gates.open_soon()
    assert [value_of(target) for target in targets] == [1, 2, 3]


def test_a_batch_is_one_call(device, null_driver):
    stream, source = device.stream(), device.allocate(4)
    copies = [(device.allocate(4), source) for _ in range(5)]
    null_driver.nullDriverResetCalls()
    stream.copy_batch(copies)
    assert [null_driver.nullDriverCalls(name) for name in (b"cuMemcpyBatchAsync", b"cuMemcpyAsync")] == [1, 0]


@pytest.mark.parametrize(
    "starts", [[(0, 4), (4, 8)], [(4, 8), (0, 4)], [(0, 8), (2, 12)], [(0, 2)], [(0, 0), (0, 8)]]
)
def test_copies_that_depend_on_each_other_are_refused(device, starts):
    memory = device.allocate(16)
    with pytest.raises(culite.ArgumentError, match="overlaps"):
        device.stream().copy_batch([(memory.slice(to, 4), memory.slice(source, 4)) for to, source in starts])


def test_green_contexts_share_out_the_multiprocessors(device):
    sizes = [each.multiprocessors for each in culite.GreenContext.split(device, 7, 2, with_rest=True)]
    assert sizes[0] == sizes[1] >= 7
    assert sum(sizes) == device.properties.multiprocessors
    for multiprocessors, count in ((0, 1), (8, 0), (100_000, 1), (1, device.properties.multiprocessors)):
        with pytest.raises(culite.ArgumentError, match="cannot be split"):
            culite.GreenContext.split(device, multiprocessors, count)


def test_a_green_stream_follows_the_rules_and_outlives_its_maker(device, library, gates, mix):
    stream, x, array = culite.GreenContext.split(device, 8)[0].stream(), holding(device, 0), library.array(1)
    assert culite.Stream.borrow(stream.handle).context == stream.context == device.context()
    gates.hold(stream)
    for _ in range(12):
        mix.replayed()[1, 1, stream](x, array, 1)
    gates.open_soon()
    assert value_of(x) == 3**12 - 1


@pytest.mark.parametrize("how", ["plain", "replayed", "captured"])
def test_a_kernel_keeps_to_the_multiprocessors_of_its_streams_green_context(device, module, needs_gpu, how):
    kernel, used = module.kernel("multiprocessor_of_block"), []
    for green in culite.GreenContext.split(device, 8, 2):
        stream, out = green.stream(), device.allocate(4 * 4096)
        launch = (kernel.replayed() if how == "replayed" else kernel)[4096, 256, stream].bind(out)
        if how == "captured":
            stream.capture(launch).instantiate().launch(stream)
        else:
            for _ in range(12):
                launch()
        out.copy_to(found := np.zeros(4096, np.uint32))
        used.append(set(found))
        assert len(used[-1]) <= green.multiprocessors
    assert not used[0] & used[1]


def test_a_graph_keeps_the_green_context_that_it_was_captured_in(device, module, null_driver):
    stream = culite.GreenContext.split(device, 8)[0].stream()
    graph = stream.capture(module.kernel("nothing")[1, 1])
    null_driver.nullDriverResetCalls()
    stream.close()
    assert null_driver.nullDriverCalls(b"cuGreenCtxDestroy") == 0
    graph.close()
    assert null_driver.nullDriverCalls(b"cuGreenCtxDestroy") == 1

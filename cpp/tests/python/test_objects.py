import ctypes
import sys
import weakref

import numpy as np
import pytest

import culite
from culite import driver


def test_a_device_describes_itself(device):
    major, minor = device.compute_capability
    assert device.architecture == f"sm_{major}{minor}"
    assert device.attribute(driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_WARP_SIZE) == 32
    assert {device, culite.Device(), culite.Device(ordinal=0)} == {device}
    assert device.context().device == device
    assert device != "device"


@pytest.mark.parametrize(
    ("ordinal", "error"),
    [(99, culite.DriverError), (2**32, OverflowError), ("0", TypeError), (0.0, TypeError)],
)
def test_a_bad_ordinal_is_refused(ordinal, error):
    with pytest.raises(error):
        culite.Device(ordinal)


def test_the_current_context_is_read_afresh(device):
    device.context().make_current()
    try:
        culite.Context.current().close()
        assert culite.Context.current() == device.context()
        assert culite.Device.current() == device
        with device.retain_primary_context() as retained:
            assert retained.handle == driver.cuCtxGetCurrent()
    finally:
        driver.cuCtxSetCurrent(None)


def test_copies_fills_and_slices(device):
    buffer, other, result = device.allocate(8), device.allocate(8), bytearray(8)
    buffer.copy_from(b"abcdefgh")
    buffer.slice(0, 2).fill(ord("x"))
    buffer.slice(4, 4).fill(np.uint16(0x7A79))
    buffer.copy_to(other)
    other.copy_to(result)
    assert result == b"xxcdyzyz"


def test_bad_copies_are_refused(device):
    buffer = device.allocate(8)
    with pytest.raises(culite.ArgumentError, match="cannot copy 3 bytes into 8"):
        buffer.copy_from(b"abc")
    with pytest.raises(BufferError):
        buffer.copy_to(bytes(8))
    with pytest.raises(ValueError, match="contiguous"):
        buffer.copy_from(np.zeros(4, np.int32)[::2])
    with pytest.raises(culite.ArgumentRangeError, match="from 0 to 255"):
        buffer.fill(256)


def test_events_order_and_time_streams(device):
    first, second = device.stream(), device.stream(priority=-1)
    start, end = device.event(timing=True), device.event(timing=True)
    start.record(first)
    second.wait(start)
    end.record(second)
    end.synchronize()
    assert end.done()
    assert end.milliseconds_since(start) >= 0


def test_a_borrowed_stream_keeps_its_lender(device):
    class Lender:
        def __init__(self):
            self.stream = device.stream()

        def __cuda_stream__(self):
            return self.stream.__cuda_stream__()

    lender = Lender()
    alive, borrowed = weakref.ref(lender), culite.Stream.borrow(lender)
    device.event().record(lender)
    del lender
    assert borrowed.handle == alive().stream.handle
    borrowed.close()
    assert alive() is None


@pytest.mark.parametrize("make", ["stream", "event", "context", "retain_primary_context"])
def test_use_after_close_raises(device, make):
    with getattr(device, make)() as thing:
        assert not thing.closed
    thing.close()
    assert thing.closed
    with pytest.raises(culite.ClosedError):
        _ = thing.handle


@pytest.mark.parametrize("kind", [culite.Buffer, culite.Stream, culite.Kernel, culite.Launcher])
def test_no_object_is_made_without_its_resource(kind):
    with pytest.raises(TypeError):
        kind()
    with pytest.raises(TypeError):
        object.__new__(kind)


def test_a_compile_error_carries_the_log(device):
    with pytest.raises(culite.CompileError) as raised:
        culite.compile("__global__ void k() { undeclared = 1; }", device, name="mine.cu")
    assert 'mine.cu(1): error: identifier "undeclared"' in raised.value.log


def test_dropping_releases(device, image, null_driver):
    live = null_driver.nullDriverLiveObjects()
    things = [device.stream(), device.event(), device.allocate(8), culite.Module(device, image)]
    assert null_driver.nullDriverLiveObjects() == live + len(things)
    things.clear()
    assert null_driver.nullDriverLiveObjects() == live


def test_close_raises_where_dropping_reports(device, null_driver, monkeypatch):
    reports = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reports.append(report.exc_value.status))
    null_driver.nullDriverFail(b"cuEventDestroy", ctypes.c_long(0), 999)
    with pytest.raises(culite.DriverError, match="cuEventDestroy failed"):
        device.event().close()
    null_driver.nullDriverFail(b"cuEventDestroy", ctypes.c_long(0), 999)
    device.event()
    assert reports == [999]


def test_the_plain_bindings_return_outputs_and_raise(device):
    name = bytearray(256)
    driver.cuDeviceGetName(name, len(name), device=driver.cuDeviceGet(0))
    assert name.rstrip(b"\0").decode() == device.name
    assert driver.cuGetErrorName(driver.CUresult.CUDA_ERROR_NOT_READY) == "CUDA_ERROR_NOT_READY"
    with pytest.raises(culite.DriverError, match="cuMemAlloc failed with CUDA_ERROR_INVALID_CONTEXT"):
        driver.cuMemAlloc(8)


@pytest.mark.parametrize("handle", [0, 1, 2])
def test_a_default_stream_needs_no_current_context(device, module, handle):
    class Default:
        __cuda_stream__ = (0, handle)

    module.kernel("nothing").configure(1, 1, Default())()
    device.stream().wait(Default())
    assert culite.Stream.borrow(handle).context == device.context()
    with culite.Context.create(device) as other:
        assert culite.Stream.borrow(handle, other).context == other

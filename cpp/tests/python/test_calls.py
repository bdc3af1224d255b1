"""How the methods take their arguments, and keep their objects."""

import inspect
import threading

import pytest

import culite


def test_arguments_go_by_position_or_name(device):
    buffer = device.allocate(size=8)
    built = "".join(["off", "set"])
    for part in (buffer.slice(2, 4), buffer.slice(size=4, offset=2), buffer.slice(size=4, **{built: 2})):
        assert (part.address, part.size) == (buffer.address + 2, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda device: device.allocate(), "allocate() needs 'size'"),
        (lambda device: device.allocate(1, 2), "allocate() takes at most 1 by position, not 2"),
        (lambda device: device.allocate(1, size=2), "allocate() was given 'size' twice"),
        (lambda device: device.allocate(bytes=2), "allocate() has no parameter 'bytes'"),
        (lambda device: device.allocate(-1), "allocate() does not take -1 for 'size'"),
        (lambda device: device.allocate(1.0), "allocate() does not take this float for 'size'"),
        (lambda device: device.event(True), "event() takes at most 0 by position"),
        (lambda device: device.event().record(0), "a stream must be a culite.Stream"),
        (lambda device: culite.Module(device, None), "Module() does not take this NoneType for 'image'"),
        (lambda device: culite.compile("", device, format=1), "compile() does not take 1 for 'format'"),
    ],
)
def test_a_wrong_call_is_explained(device, call, message):
    with pytest.raises(culite.ArgumentError) as raised:
        call(device)
    assert message in str(raised.value)


def test_a_method_has_a_signature(device):
    assert str(inspect.signature(device.stream)) == "(*, blocking=False, priority=0)"
    assert (
        str(inspect.signature(culite.Buffer.copy_to)) == "(self, /, destination, stream=None, *, rows=None)"
    )


def test_an_object_that_is_closed_during_a_call_lasts_until_it_returns(device, null_driver):
    stream = device.stream()
    live = null_driver.nullDriverLiveObjects()

    def close():
        stream.close()
        with pytest.raises(culite.ClosedError):
            stream.done()
        assert null_driver.nullDriverLiveObjects() > live

    stream.capture(close).close()
    assert null_driver.nullDriverLiveObjects() == live - 1


def test_closing_releases_an_object_that_was_used(device, null_driver):
    stream, event = device.stream(), device.event()
    event.record(stream)
    live = null_driver.nullDriverLiveObjects()
    stream.close()
    event.close()
    assert null_driver.nullDriverLiveObjects() == live - 2


def test_another_thread_may_close_a_stream_that_is_waited_for(device):
    stream, opened, outcomes = device.stream(), threading.Event(), []
    stream.add_callback(opened.wait)

    def wait():
        try:
            outcomes.append(stream.synchronize())
        except culite.ClosedError:
            outcomes.append(None)

    waiter = threading.Thread(target=wait)
    waiter.start()
    opener = threading.Timer(0.05, opened.set)
    opener.start()
    stream.close()
    waiter.join()
    opener.join()
    assert outcomes == [None]


def test_a_default_stream_is_that_of_the_consumers_context(device):
    class Default:
        __cuda_stream__ = (0, 0)

    with culite.Context.create(device) as other:
        assert culite.MemoryPool(other).allocate(8, Default()).context == other
        other.stream().capture(lambda: None).instantiate().launch(Default())


def test_importing_leaves_enum_for_later(run_python):
    code = "import sys, culite; print('culite.enums' in sys.modules, culite.MemoryKind.PINNED.value)"
    assert run_python(code) == "False 1"


def test_polling_lets_a_callback_run(run_python):
    code = """
import itertools, culite
stream = culite.Device(0).stream()
stream.add_callback(lambda: print("ran"))
# No bytecode runs here, so only done() itself can give the GIL up.
print(any(itertools.starmap(stream.done, itertools.repeat((), 10**7))))
"""
    assert run_python(code).split() == ["ran", "True"]

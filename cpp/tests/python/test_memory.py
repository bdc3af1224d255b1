import ctypes

import numpy as np
import pytest

import culite
from culite import driver, nvrtc


def test_rows(device):
    grid, result = device.allocate(6), bytearray(4)
    grid.fill(ord("."))
    grid.copy_from(b"ab", rows=culite.Rows(1, 2, destination_pitch=3))
    grid.slice(1, 5).fill(ord("x"), rows=culite.Rows(1, 2, destination_pitch=3))
    grid.copy_to(result, rows=culite.Rows(2, 2, source_pitch=3))
    assert result == b"axbx"


def test_python_objects_and_plain_floats_are_not_bytes(device):
    with pytest.raises(culite.ArgumentError, match="Python objects"):
        device.allocate(8).copy_to(np.zeros(1, [("a", "O")]))
    with pytest.raises(culite.ArgumentError, match=r"numpy.float32\(1\), not 1.0"):
        device.allocate(8).fill(1.0)


def test_pools_ranges_and_advice(device):
    stream, pool = device.stream(), culite.MemoryPool(device, release_threshold=64)
    buffer = pool.allocate(512, stream)
    assert (pool.used_bytes(), pool.release_threshold(), buffer.size) == (512, 64, 512)
    unit = culite.AddressRange.granularity(device)
    addresses = culite.AddressRange(device, 2 * unit)
    assert addresses.map(unit, unit).address == addresses.address + unit
    managed = device.allocate_managed(4096)
    managed.advise(driver.CUmem_advise.CU_MEM_ADVISE_SET_READ_MOSTLY)
    managed.prefetch(device, stream)
    stream.synchronize()
    assert culite.pointer_attributes(managed.address).kind is managed.kind is culite.MemoryKind.MANAGED


def test_another_process_opens_a_slice_and_an_event(device, run_python):
    buffer, event, result = device.allocate(8), device.event(interprocess=True), bytearray(8)
    buffer.copy_from(b"abcdefgh")
    event.record(device.stream())
    printed = run_python(f"""
import culite
device, seen = culite.Device(0), bytearray(4)
culite.Event.open_ipc(device, {event.ipc_handle()}).synchronize()
with culite.Buffer.open_ipc(device, {buffer.slice(2, 4).ipc_handle()}) as shared:
    shared.copy_to(seen)
    shared.copy_from(b"CDEF")
print(seen.decode())
""")
    buffer.copy_to(result)
    assert (printed, result) == ("cdef", b"abCDEFgh")
    with pytest.raises(culite.ArgumentError, match="not 3"):
        culite.Buffer.open_ipc(device, b"abc")
    with pytest.raises(culite.DriverError, match="another, running process"):
        culite.Buffer.open_ipc(device, buffer.ipc_handle())


def test_the_plain_bindings_take_structs(device):
    source, target = ctypes.create_string_buffer(b"a.b."), device.allocate(2)
    copy = driver.CUDA_MEMCPY2D()
    copy.srcMemoryType, copy.srcHost = driver.CUmemorytype.CU_MEMORYTYPE_HOST, ctypes.addressof(source)
    copy.dstMemoryType, copy.dstDevice = driver.CUmemorytype.CU_MEMORYTYPE_DEVICE, target.address
    copy.srcPitch, copy.dstPitch, copy.WidthInBytes, copy.Height = 2, 1, 1, 2
    driver.cuCtxPushCurrent(device.context().handle)
    try:
        driver.cuMemcpy2DUnaligned(copy)
    finally:
        driver.cuCtxPopCurrent()
    target.copy_to(result := bytearray(2))
    assert result == b"ab"
    assert bytes(driver.cuDeviceGetUuid(0)).hex() == device.uuid.removeprefix("GPU").replace("-", "")


def test_the_plain_nvrtc_bindings_compile():
    program = nvrtc.nvrtcCreateProgram("__global__ void k() {}", "k.cu", 0, None, None)
    nvrtc.nvrtcCompileProgram(program, 0, None)
    nvrtc.nvrtcGetPTX(program, ptx := bytearray(nvrtc.nvrtcGetPTXSize(program)))
    nvrtc.nvrtcDestroyProgram(ctypes.c_void_p(program))
    assert b".entry _Z1kv" in ptx
    with pytest.raises(culite.CompileError, match="NVRTC_ERROR_INVALID_PROGRAM"):
        nvrtc.nvrtcCompileProgram(0, 0, None)


def test_a_staged_copy_is_seen_by_the_default_stream(device):
    first, second, result = device.allocate(4), device.allocate(4), np.zeros(4, np.uint8)
    first.stage_from(b"abcd")
    second.stage_from(first)
    second.copy_to(result)
    assert result.tobytes() == b"abcd"


def test_an_address_tells_its_type_and_pointers(device):
    pinned, ordinary = device.allocate_pinned(8), np.zeros(1)
    assert culite.memory_type(pinned.address) == driver.CUmemorytype.CU_MEMORYTYPE_HOST
    assert culite.memory_type(ordinary.ctypes.data) is None
    info = culite.pointer_info(pinned.address)
    assert (info.memory_type, info.host_pointer) == (driver.CUmemorytype.CU_MEMORYTYPE_HOST, pinned.address)
    assert info.buffer_id == culite.pointer_attributes(pinned.address).buffer_id


def test_an_encoder_gives_the_same_map_and_keeps_its_buffer(device):
    if not device.properties.tensor_maps:
        pytest.skip("needs tensor maps")
    layout = culite.TensorLayout(driver.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32, [32, 8])
    encoder, buffer = culite.TensorMapEncoder.tiled(layout, [8, 8]), device.allocate(1024)
    encoded, address = encoder.encode(buffer), buffer.address
    assert bytes(encoded) == bytes(culite.TensorMap.tiled(buffer, layout, [8, 8]))
    with pytest.raises(culite.ArgumentError, match="does not fit its buffer of 16 bytes"):
        encoder.encode(buffer.slice(0, 16))
    buffer.close()
    assert culite.memory_type(address) is not None

"""An array that is not what a call takes it for is refused."""

import ctypes
from types import SimpleNamespace

import numpy as np
import pytest

import culite
from culite import driver

POINTERS = {
    "const float*": {"float32"},
    "double*": {"float64"},
    "long double*": {"float64"},
    "unsigned*": {"int32", "uint32"},
    "long long*": {"int64", "uint64"},
    "bool*": {"bool"},
    "__half*": {"float16"},
    "const float4*": {"float32"},
    "float2*": {"float32", "complex64"},
    "uchar4*": {"int8", "uint8"},
    "__half2*": {"float16"},
    "float**": {"int64", "uint64"},
    "Row*": {"float32"},
    "void*": None,
    "const char*": None,
    "unsigned char*": None,
    "Pair*": None,
    "uv2*": None,
    "float16*": None,
}
TYPES = [
    "bool",
    "int8",
    "uint8",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
]


@pytest.fixture(scope="module")
def taking(device):
    kernels = [
        f'extern "C" __global__ void k{i}({each}) {{}}' for i, each in enumerate([*POINTERS, "size_t"])
    ]
    head = """#include <cuda_fp16.h>
    struct Pair { int a, b; };
    struct uv2 { float u, v; };
    struct float16 { float lanes[16]; };
    using Row = float[4];
    """
    loaded = culite.compile(head + "\n".join(kernels), device)
    return {each: loaded.kernel(f"k{i}")[1, 1] for i, each in enumerate([*POINTERS, "size_t"])}


@pytest.fixture
def described(device):
    """Make a GPU array that is described as a NumPy array is."""
    memory = device.allocate(256)

    def describe(like, readonly=False, **more):
        told = like.__array_interface__ | {"data": (memory.address, readonly)} | more
        return SimpleNamespace(__cuda_array_interface__=told)

    return describe


@pytest.fixture(params=["interface", "dlpack", "torch", "cupy"])
def zeros(request, described, open_library):
    """Make a GPU array of each kind, and take a part of it."""

    def make(shape, dtype, part=lambda whole: whole):
        if request.param == "torch":
            return part(library.torch.zeros(shape, dtype=getattr(library.torch, dtype), device="cuda"))
        if request.param == "cupy":
            return part(library.cupy.zeros(shape, dtype))
        array = described(part(np.zeros(shape, dtype)))
        if request.param == "interface":
            return array
        view = culite.StridedView(array)
        return SimpleNamespace(__dlpack__=view.__dlpack__, __dlpack_device__=view.__dlpack_device__)

    library = open_library(request.param)
    return make


def test_a_pointer_takes_arrays_of_its_elements(taking, zeros):
    for pointer, allowed in POINTERS.items():
        for dtype in TYPES:
            if allowed is None or dtype in allowed:
                taking[pointer](zeros(4, dtype))
            else:
                with pytest.raises(culite.ArgumentError, match=f"argument 1 is an? {dtype} array, but its"):
                    taking[pointer](zeros(4, dtype))


@pytest.mark.parametrize(
    ("source", "name", "more"),
    [
        ("struct int8 { int v[8]; }; __global__ void k(double*, int8) {}", "k", [bytes(32)]),
        ('__device__ void k(float*) {} namespace n { extern "C" __global__ void k(double*) {} }', "k", []),
        ("template <class T> __global__ void k(decltype(T() + 1.0)*) {}", "k<float>", []),
    ],
    ids=["a struct with an alias's name", "a namesake outside its namespace", "decltype"],
)
def test_a_kernel_has_its_own_types(device, described, source, name, more):
    launch = culite.compile(source, device, name_expressions=[name] * ("<" in name)).kernel(name)[1, 1]
    launch(described(np.zeros(1, "float64")), *more)
    with pytest.raises(culite.ArgumentError, match=r"float32 array, but its parameter is double\*"):
        launch(described(np.zeros(1, "float32")), *more)


def test_a_signature_may_use_aliases(device, described):
    source = 'extern "C" __global__ void k(float2*, int) {}'
    bare = culite.Image(culite.compile_image(source, architecture=device.architecture).code)
    launch = culite.Module(device, bare).kernel("k", "complex64* x, int half")[1, 1]
    launch(described(np.zeros(1, "complex64")), -1)
    with pytest.raises(culite.ArgumentError, match="complex128 array"):
        launch(described(np.zeros(1, "complex128")), -1)


def test_a_refusal_names_both_types_and_the_way_out(taking, zeros):
    wrong = zeros(4, "float64")
    with pytest.raises(culite.ArgumentError) as raised:
        taking["const float*"](wrong)
    assert str(raised.value) == (
        "k0: argument 1 is a float64 array, but its parameter is const float*. "
        "Convert it, or pass its address to skip this check"
    )
    taking["const float*"](culite.StridedView(wrong))
    taking["const float*"](culite.StridedView(wrong).address)


def test_a_buffer_that_was_given_a_type_is_checked_like_any_array(device, taking):
    buffer = device.allocate(16)
    doubles, floats = buffer.view("float64"), device.allocate(16).view("float32")
    with pytest.raises(culite.ArgumentError, match="argument 1 is a float64 array"):
        taking["const float*"](doubles)
    with pytest.raises(culite.ArgumentError, match="float64"):
        culite.Graph(device).add_copy(floats, doubles)
    for fitting in (floats, buffer, culite.StridedView(doubles)):
        assert taking["const float*"](fitting) is None


@pytest.mark.parametrize("part", [lambda m: m[:, 0], lambda m: m.T, lambda m: m[:, :2]], ids=range(3))
def test_an_array_must_be_row_major_with_no_gaps(device, taking, zeros, part):
    gapped = zeros((4, 4), "float32", part)
    buffer = device.allocate(4 * int(np.prod(culite.StridedView(gapped).shape)))
    for call in (
        taking["const float*"],
        taking["void*"],
        taking["void*"].bind,
        buffer.copy_from,
        buffer.copy_to,
    ):
        with pytest.raises(culite.ArgumentError, match="not contiguous in row-major order"):
            call(gapped)
    taking["const float*"](culite.StridedView(gapped))


def test_the_stride_of_a_single_row_does_not_count(taking, zeros):
    for part in (lambda m: m[1:2, :2], lambda m: m[:0, :2], lambda m: m[1]):
        assert taking["const float*"](zeros((4, 4), "float32", part)) is None


def test_an_array_is_no_count(device, image, taking, zeros):
    scalar = zeros((), "int64")
    with pytest.raises(culite.ArgumentError, match="is an array, which its 64-bit unsigned integer"):
        taking["size_t"](scalar)
    with pytest.raises(culite.ArgumentError, match="no dimensions"):
        culite.Module(device, culite.Image(image.code)).kernel("echo_q")[1, 1](scalar, None)
    taking["long long*"](scalar)


def test_a_templates_dependent_type_and_numpys_names_are_checked(device, image, described):
    source = """
    template <class T> struct Traits { using type = T; };
    template <class T> __global__ void k(typename Traits<T>::type* x) {}"""
    dependent = culite.compile(source, device, name_expressions=["k<float>"]).kernel("k<float>")[1, 1]
    declared = culite.Module(device, culite.Image(image.code)).kernel("echo_q", "uint64*, float32*")[1, 1]
    for call, right in [
        (dependent, "f4"),
        (lambda array: declared.bind(array, None), "u8"),
        (lambda array: declared.bind(None, array), "f4"),
    ]:
        call(described(np.zeros(1, right)))
        with pytest.raises(culite.ArgumentError, match="is a uint32 array"):
            call(described(np.zeros(1, "u4")))


def test_a_read_only_array_is_never_written(device, taking, described):
    frozen, graph = described(np.zeros(2), readonly=True), culite.Graph(device)
    buffer = device.allocate(16)
    for write in (
        taking["double*"],
        buffer.copy_to,
        lambda array: graph.add_copy(array, buffer),
        lambda array: graph.add_fill(array, 0),
    ):
        with pytest.raises(culite.ArgumentError, match="read-only"):
            write(frozen)
    taking["const char*"](frozen)
    buffer.copy_from(frozen)


def test_bytes_that_are_not_the_values_are_refused(device, taking, described):
    buffer, record = device.allocate(8), np.zeros(1, "<i4,>i4")
    for array, flaw in [
        (described(np.zeros(2, ">f4")), "big-endian"),
        (described(record), "big-endian"),
        (described(np.zeros(2, "f4"), mask=object()), "masked"),
        (described(np.zeros(1, object)), "Python objects"),
    ]:
        for call in (taking["void*"], buffer.copy_from, buffer.copy_to):
            with pytest.raises(culite.ArgumentError, match=flaw):
                call(array)
    swapped = (ctypes.c_int.__ctype_be__ * 2)()
    for array, flaw in [
        (np.zeros(2, ">f4"), "big"),
        (record, "big"),
        (swapped, "big"),
        (np.ma.zeros(1), "masked"),
    ]:
        for call in (buffer.copy_from, buffer.copy_to):
            with pytest.raises(culite.ArgumentError, match=flaw):
                call(array)
    with pytest.raises(culite.ArgumentError, match="big-endian"):
        buffer.fill(np.array(1, ">f4"))


def test_graph_nodes_and_tensor_maps_check_element_types(device, zeros):
    graph, floats = culite.Graph(device), zeros(16, "float32")
    for add in (
        lambda: graph.add_copy(floats, zeros(16, "int32")),
        lambda: graph.add_fill(floats, np.int32(1)),
        lambda: graph.add_fill(floats, 1),
        lambda: graph.add_fill(zeros(2, "float64"), np.float32(1)),
        lambda: culite.TensorMap.tiled(
            floats, culite.TensorLayout(driver.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_INT32, [16]), [4]
        ),
    ):
        with pytest.raises(culite.ArgumentError, match="array, but the"):
            add()
    graph.add_fill(floats, np.float32(1))
    graph.add_fill(floats, 0)
    graph.add_copy(device.allocate(64), floats)
    assert len(graph.nodes()) == 3


@pytest.mark.usefixtures("null_driver")
def test_memory_of_another_gpu_needs_peer_access(taking):
    far = culite.Device(1).allocate(4)
    told = {"shape": (1,), "typestr": "<f4", "data": (far.address, False)}
    pooled = culite.MemoryPool(culite.Device(1)).allocate(4, culite.Device(0).stream())
    variable = culite.compile("__device__ float v;", culite.Device(1)).variable("v")
    for given in (far, pooled, variable, far.view("float32"), SimpleNamespace(__cuda_array_interface__=told)):
        with pytest.raises(culite.ArgumentError, match="argument 1 is in the memory of device 1"):
            taking["const float*"](given)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
def test_what_torch_says_of_its_bytes(device, taking, open_library):
    torch = open_library("torch").torch
    plain, numbers = torch.ones(2, device="cuda"), torch.ones(1, dtype=torch.complex64, device="cuda")
    emptied = torch.ones(4, device="cuda")[2:]
    emptied.untyped_storage().resize_(0)
    with torch._subclasses.FakeTensorMode():
        fake = torch.ones(2, device="cuda")
    for tensor, flaw in [
        (numbers.conj(), "conjugated"),
        (numbers.conj().imag, "negated"),
        (plain._neg_view(), "negated"),
        (plain.to_sparse(), "sparse"),
        (torch.quantize_per_tensor(plain, 1, 0, torch.qint32), "quantized"),
        (plain[:1].expand(2), "not contiguous"),
        (emptied, "storage has been emptied"),
        (torch.ones(2, device="meta"), "no memory"),
        (fake, "argument 1 is|the source of the copy is"),
    ]:
        for call in (taking["void*"], device.allocate(8).copy_from):
            with pytest.raises(culite.ArgumentError, match=flaw):
                call(tensor)
    shrunk = torch.ones(2)
    shrunk.untyped_storage().resize_(4)
    with pytest.raises(culite.ArgumentError, match="shrunk"):
        device.allocate(8).copy_to(shrunk)
    for tensor in (torch.nn.Parameter(plain), plain.as_subclass(type("Subclass", (torch.Tensor,), {}))):
        taking["const float*"](tensor)
    with pytest.raises(culite.ArgumentError, match="bfloat16 array"):
        taking["__half*"](plain.bfloat16())


@pytest.mark.usefixtures("needs_gpu")
def test_a_jax_array_is_read_after_its_work_and_never_written(run_python):
    pytest.importorskip("jax")
    code = """
import culite, jax.numpy as jnp, numpy, pytest
device = culite.Device(0)
first = culite.compile("__global__ void k(float* to, const float* from) { *to = *from; }", device).kernel("k")
out, found, ones = device.allocate(4), numpy.zeros(1, "f"), jnp.ones((4096, 4096))
for _ in range(2):
    first[1, 1, device.stream()](out, ones @ ones @ ones)
out.copy_to(found)
with pytest.raises(culite.ArgumentError, match="read-only"):
    first[1, 1](ones, ones)
print(found[0] == 4096**2)
"""
    assert run_python(code, XLA_PYTHON_CLIENT_PREALLOCATE="false", TF_CPP_MIN_LOG_LEVEL="3") == "True"

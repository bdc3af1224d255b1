// Pools, virtual memory, pointer attributes and tensor maps.
#include "types.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

TensorLayout make_layout(unsigned type, std::vector<std::uint64_t> sizes, std::vector<std::uint64_t> strides,
                         std::vector<std::uint32_t> element_strides, unsigned interleave, unsigned swizzle,
                         unsigned l2_promotion, unsigned fill) {
  return {static_cast<CUtensorMapDataType>(type),
          std::move(sizes),
          std::move(strides),
          std::move(element_strides),
          static_cast<CUtensorMapInterleave>(interleave),
          static_cast<CUtensorMapSwizzle>(swizzle),
          static_cast<CUtensorMapL2promotion>(l2_promotion),
          static_cast<CUtensorMapFloatOOBfill>(fill)};
}

void bind_tensor_map(py::module_& scope) {
  py::class_<TensorLayout>(scope, "TensorLayout", "A tensor in a buffer, innermost dimension first.",
                           py::module_local())
      .def(py::init(&make_layout), "type"_a, "sizes"_a, py::kw_only(), "strides"_a = py::tuple(),
           "element_strides"_a = py::tuple(), "interleave"_a = 0, "swizzle"_a = 0, "l2_promotion"_a = 0,
           "fill"_a = 0);
  py::class_<Im2colBox>(scope, "Im2colBox", "What an im2col copy reads.", py::module_local())
      .def(py::init<std::vector<int>, std::vector<int>, std::uint32_t, std::uint32_t>(), "lower_corner"_a,
           "upper_corner"_a, "channels"_a, "pixels"_a);
  // A launch takes it as it takes any struct: through the buffer protocol.
  py::class_<TensorMap>(scope, "TensorMap",
                        "The argument for a CUtensorMap parameter. It keeps its buffer alive.",
                        py::module_local(), py::buffer_protocol())
      .def_static("tiled", &TensorMap::tiled, "buffer"_a, "layout"_a, "box"_a, Blocking())
      .def_static("im2col", &TensorMap::im2col, "buffer"_a, "layout"_a, "box"_a, Blocking())
      .def_static("im2col_wide", &TensorMap::im2col_wide, "buffer"_a, "layout"_a, "box"_a, "w128"_a = false,
                  Blocking())
      .def_buffer([](const TensorMap& self) {
        return py::buffer_info(reinterpret_cast<const unsigned char*>(&self.get()), sizeof(CUtensorMap));
      });
}

}  // namespace

void bind_memory(py::module_& scope) {
  NativeClass<MemoryPool>(scope, "Device memory that is allocated and freed in the order of a stream.")
      .init([](const Context& context, std::uint64_t threshold) { return MemoryPool(context, threshold); },
            "context"_a, "release_threshold"_a = 0, Blocking())
      .def_static("default_of", &MemoryPool::default_of, "context"_a, Blocking(), "The device's own pool.")
      .property("handle", [](const MemoryPool& self) { return as_integer(self.get()); })
      .def("allocate", &MemoryPool::allocate, "size"_a, "stream"_a, Blocking(),
           "Allocate in the stream's order. The buffer is freed in that order too.")
      .def("used_bytes", &MemoryPool::used_bytes, Blocking())
      .def("reserved_bytes", &MemoryPool::reserved_bytes, Blocking())
      .def("release_threshold", &MemoryPool::release_threshold, Blocking())
      .def("set_release_threshold", &MemoryPool::set_release_threshold, "size"_a, Blocking())
      .def("trim", &MemoryPool::trim, "keep"_a = 0, Blocking(),
           "Give unused memory back, down to `keep` bytes.")
      .closable()
      .finish();

  NativeClass<AddressRange>(scope, "Reserved device addresses, to which memory is mapped piece by piece.")
      .init([](const Context& context, std::size_t size) { return AddressRange(context, size); }, "context"_a,
            "size"_a, Blocking())
      .def_static("granularity", &AddressRange::granularity, "device"_a,
                  "What sizes and offsets are multiples of.")
      .property("address", &AddressRange::address)
      .property("size", &AddressRange::size)
      .def("map", &AddressRange::map, "offset"_a, "size"_a, Blocking(),
           "Map new memory, until the buffer is dropped.")
      .def("span", &AddressRange::span, "offset"_a, "size"_a, Blocking(),
           "One buffer over adjacent mappings.")
      .closable()
      .finish();

  py::class_<PointerAttributes>(scope, "PointerAttributes", py::module_local())
      .def_readonly("kind", &PointerAttributes::kind)
      .def_readonly("device", &PointerAttributes::device)
      .def_readonly("base", &PointerAttributes::base)
      .def_readonly("size", &PointerAttributes::size)
      .def_readonly("buffer_id", &PointerAttributes::buffer_id);
  scope.def("pointer_attributes", pointer_attributes, "address"_a, Blocking(),
            "What the driver knows of an address; None for ordinary host memory.");

  bind_tensor_map(scope);
}

}  // namespace culite::python

#include <cstring>

#include "types.hpp"

namespace culite::python {
namespace {

/// A TensorMap without the alignment that only encoding needs, and that Python's objects lack.
struct EncodedMap {
  explicit EncodedMap(const TensorMap& map) : owner(map.owner()) {
    std::memcpy(bytes.data(), &map.get(), bytes.size());
  }

  std::array<std::byte, sizeof(CUtensorMap)> bytes{};
  Owner owner;
};

}  // namespace

CULITE_NATIVE(EncodedMap, "TensorMap");

namespace {

using namespace py::literals;
using Box = std::vector<std::uint32_t>;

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

/// A launch takes a map as it takes any struct: through the buffer protocol.
int export_bytes(PyObject* self, Py_buffer* view, int flags) {
  return PyBuffer_FillInfo(view, self, Native<EncodedMap>::value(self).bytes.data(), sizeof(CUtensorMap), 1,
                           flags);
}

}  // namespace

void bind_tensor_map(py::module_& scope) {
  NativeClass<TensorLayout>(scope, "A tensor in a buffer, innermost dimension first.")
      .init(make_layout, "type"_a, "sizes"_a, py::kw_only(), "strides"_a = py::tuple(),
            "element_strides"_a = py::tuple(), "interleave"_a = 0, "swizzle"_a = 0, "l2_promotion"_a = 0,
            "fill"_a = 0)
      .finish();

  NativeClass<Im2colBox>(scope, "What an im2col copy reads.")
      .init([](const std::vector<int>& lower, const std::vector<int>& upper, std::uint32_t channels,
               std::uint32_t pixels) { return Im2colBox{lower, upper, channels, pixels}; },
            "lower_corner"_a, "upper_corner"_a, "channels"_a, "pixels"_a)
      .finish();

  NativeClass<TensorMapEncoder>(
      scope, "A layout and a box, checked once, from which maps of any number of buffers are encoded.")
      .def_static<"tiled">(&TensorMapEncoder::tiled, "layout"_a, "box"_a)
      .def_static<"im2col">(&TensorMapEncoder::im2col, "layout"_a, "box"_a)
      .def_static<"im2col_wide">(&TensorMapEncoder::im2col_wide, "layout"_a, "box"_a, "w128"_a = false)
      .def<"encode">(
          [](const TensorMapEncoder& self, const Buffer& buffer) { return EncodedMap(self.encode(buffer)); },
          "buffer"_a, Brief())
      .finish();

  NativeClass<EncodedMap>(scope, "The argument for a CUtensorMap parameter. It keeps its buffer alive.",
                          nullptr, {{Py_bf_getbuffer, reinterpret_cast<void*>(export_bytes)}})
      .def_static<"tiled">([](const Buffer& buffer, const TensorLayout& layout,
                              const Box& box) { return EncodedMap(TensorMap::tiled(buffer, layout, box)); },
                           "buffer"_a, "layout"_a, "box"_a, Blocking())
      .def_static<"im2col">(
          [](const Buffer& buffer, const TensorLayout& layout, const Im2colBox& box) {
            return EncodedMap(TensorMap::im2col(buffer, layout, box));
          },
          "buffer"_a, "layout"_a, "box"_a, Blocking())
      .def_static<"im2col_wide">(
          [](const Buffer& buffer, const TensorLayout& layout, const Im2colBox& box, bool w128) {
            return EncodedMap(TensorMap::im2col_wide(buffer, layout, box, w128));
          },
          "buffer"_a, "layout"_a, "box"_a, "w128"_a = false, Blocking())
      .finish();
}

}  // namespace culite::python

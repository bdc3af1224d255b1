#include "arrays/strided_view.hpp"

#include <array>

#include "arrays/lenders.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

struct Family {
  std::uint8_t code;
  const char* name;
  /// NumPy's letter; it has none for bfloat.
  char letter;
  std::int64_t least_size;
  std::int64_t greatest_size;
};

constexpr std::array<Family, 6> families{{{kDLInt, "int", 'i', 1, 8},
                                          {kDLUInt, "uint", 'u', 1, 8},
                                          {kDLFloat, "float", 'f', 2, 8},
                                          {kDLComplex, "complex", 'c', 8, 16},
                                          {kDLBool, "bool", 'b', 1, 1},
                                          {kDLBfloat, "bfloat", 'V', 2, 2}}};

const Family* family_of(const ElementType& type) {
  for (const Family& family : families) {
    if (family.code == type.code) return &family;
  }
  return nullptr;
}

py::tuple as_tuple(const std::vector<std::int64_t>& values) { return {py::cast(values)}; }

StridedView make_view(const py::object& array, const std::optional<Stream>& stream) {
  try {
    StridedView view = view_of(array);
    view.unchecked = true;
    if (stream && is_device_accessible(view.device)) {
      hand_on(view, stream->get(), stream->view().context);
      view.stream = stream;
    }
    return view;
  } catch (const Refusal& refusal) {
    refusal.raise("the array of a StridedView");
  }
}

}  // namespace

std::optional<ElementType> ElementType::named(const std::string& name) {
  for (const Family& family : families) {
    for (std::int64_t size = family.least_size; size <= family.greatest_size; size *= 2) {
      const ElementType type{family.code, size};
      if (name == type.name() || (family.letter != 'V' && name == type.typestr())) return type;
    }
  }
  return std::nullopt;
}

ElementType ElementType::of_format(std::string_view format, std::int64_t size) {
  if (format.find_first_of("<=@") == 0) format.remove_prefix(1);
  if (format == "Zf" || format == "Zd") return {kDLComplex, size};
  if (format.size() != 1) return {kDLOpaqueHandle, size};
  if (format == "?") return {kDLBool, size};
  if (format.find_first_of("bhilqnc") == 0) return {kDLInt, size};
  if (format.find_first_of("BHILQN") == 0) return {kDLUInt, size};
  if (format.find_first_of("efd") == 0) return {kDLFloat, size};
  return {kDLOpaqueHandle, size};
}

std::string ElementType::name() const {
  const Family* family = family_of(*this);
  if (family == nullptr) return std::string("V").append(std::to_string(size));
  return code == kDLBool ? "bool" : family->name + std::to_string(8 * size);
}

std::string ElementType::typestr() const {
  const Family* family = family_of(*this);
  const char letter = family == nullptr ? 'V' : family->letter;
  return std::string{size == 1 || letter == 'V' ? '|' : '<', letter}.append(std::to_string(size));
}

void StridedView::make_dense() {
  strides.assign(shape.size(), type.size);
  for (std::size_t i = shape.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * shape[i - 1];
}

std::size_t StridedView::bytes() const {
  std::int64_t count = type.size;
  for (const std::int64_t extent : shape) count *= extent;
  return static_cast<std::size_t>(count);
}

bool StridedView::is_dense() const {
  std::int64_t dense = type.size;
  for (std::size_t i = shape.size(); i-- > 0; dense *= shape[i]) {
    if (shape[i] != 1 && strides[i] != dense) return bytes() == 0;
  }
  return true;
}

Owner StridedView::owner_in_call() const { return stream ? ordered_with(*stream, owner) : owner; }

Refusal refusal_of_gaps() {
  return {"an array that is not contiguous in row-major order", "Make a contiguous copy of it"};
}

Refusal refusal_of_flaw(const char* flaw) {
  if (std::string_view(flaw).starts_with("an array")) return {flaw, "Convert it to numbers"};
  return {std::string(flaw) + ", so that its bytes are not its values", "Make a plain copy of it"};
}

std::optional<Refusal> refusal_of(const StridedView& view) {
  if (view.flaw != nullptr) return refusal_of_flaw(view.flaw);
  return view.is_dense() ? std::nullopt : std::optional(refusal_of_gaps());
}

void bind_strided_view(py::module_& scope) {
  NativeClass<StridedView> type(
      scope, "Any CPU or GPU array, without a copy. It keeps the memory alive. A launch takes it unchecked.");
  add_exports(type, [](const StridedView& self) { return self; })
      .init(make_view, "array"_a, "stream"_a = py::none())
      .property("address", [](const StridedView& self) { return self.address; })
      .property("shape", [](const StridedView& self) { return as_tuple(self.shape); })
      .property(
          "strides", [](const StridedView& self) { return as_tuple(self.strides); }, "In bytes.")
      .property(
          "dtype", [](const StridedView& self) { return self.type.name(); }, "A name such as float32.")
      .property("itemsize", [](const StridedView& self) { return self.type.size; })
      .property("readonly", [](const StridedView& self) { return self.readonly; })
      .property("device_accessible",
                [](const StridedView& self) { return is_device_accessible(self.device); })
      .property(
          "device",
          [](const StridedView& self) {
            return self.device.device_type == kDLCUDA ? std::optional(self.device.device_id) : std::nullopt;
          },
          "The ordinal of the GPU that holds the array; None for CPU, pinned and managed memory.")
      .finish();
}

}  // namespace culite::python

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <dlpack.h>

#include "types.hpp"

namespace culite::python {

/// An element type. One that DLPack has no code for is opaque, and has only its size.
struct ElementType {
  std::uint8_t code = kDLUInt;
  std::int64_t size = 1;

  /// From a name such as "float32", or from NumPy's "<f4". Empty where it is neither.
  static std::optional<ElementType> named(const std::string& name);
  /// From a format of the buffer protocol.
  static ElementType of_format(std::string_view format, std::int64_t size);

  [[nodiscard]] std::string name() const;
  /// As __cuda_array_interface__ spells it.
  [[nodiscard]] std::string typestr() const;
};

/// Any array, in CPU or GPU memory, without a copy. Keeps the memory alive.
struct StridedView {
  std::uintptr_t address = 0;
  std::vector<std::int64_t> shape;
  /// In bytes.
  std::vector<std::int64_t> strides;
  ElementType type;
  DLDevice device{kDLCPU, 0};
  bool readonly = false;
  /// The stream whose work a consumer of the view must wait for.
  std::optional<Stream> stream;
  Owner owner;

  /// Sets the strides of a row-major array with no gaps.
  void make_dense();
};

CULITE_NATIVE(StridedView, "StridedView");

inline bool is_device_accessible(DLDevice device) {
  return device.device_type == kDLCUDA || device.device_type == kDLCUDAHost ||
         device.device_type == kDLCUDAManaged;
}

// array_import.cpp

StridedView view_of(const Buffer& buffer);

/// With a `stream`, the producer makes it wait for the array's data. Throws ArgumentError.
StridedView view_of(py::handle object, const std::optional<Stream>& stream);

/// What a launch needs of an array.
struct ArrayAddress {
  std::uintptr_t address;
  DLDevice device;
  /// Set where the address is valid only while this export lasts.
  Owner owner;
};

/// Through the C exchange table of DLPack, where the object's type has one. Orders no streams.
std::optional<ArrayAddress> exchanged_address(PyObject* object);

/// The address of a GPU array that can tell it without running Python code: one with DLPack's C
/// exchange table, or CuPy's. Empty for anything else. Orders no streams.
std::optional<std::uintptr_t> quick_address(PyObject* object);

/// Through the Python protocols for GPU arrays; empty for anything else. Orders no streams.
std::optional<ArrayAddress> protocol_address(py::handle object);

// array_export.cpp

py::object export_dlpack(const StridedView& view, const py::object& stream, const py::object& max_version,
                         const py::object& dl_device, const py::object& copy);
py::tuple dlpack_device(const StridedView& view);
py::dict cuda_array_interface(const StridedView& view);

/// Gives a type the export protocols, through `to_view(value)`.
template <class T, class ToView>
NativeClass<T>& add_exports(NativeClass<T>& type, ToView to_view) {
  using namespace py::literals;
  return type
      .template def<"__dlpack__">(
          [to_view](const T& self, const py::object& stream, const py::object& max_version,
                    const py::object& dl_device, const py::object& copy) {
            return export_dlpack(to_view(self), stream, max_version, dl_device, copy);
          },
          py::kw_only(), "stream"_a = py::none(), "max_version"_a = py::none(), "dl_device"_a = py::none(),
          "copy"_a = py::none())
      .template def<"__dlpack_device__">([to_view](const T& self) { return dlpack_device(to_view(self)); })
      .property("__cuda_array_interface__",
                [to_view](const T& self) { return cuda_array_interface(to_view(self)); });
}

}  // namespace culite::python

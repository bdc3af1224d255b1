#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arrays/array_library.hpp"
#include "calls/types.hpp"

namespace culite::python {

/// Any array, in CPU or GPU memory, without a copy. Keeps the memory alive.
struct StridedView {
  std::uintptr_t address = 0;
  std::vector<std::int64_t> shape;
  /// In bytes.
  std::vector<std::int64_t> strides;
  ElementType type;
  DLDevice device{kDLCPU, 0};
  bool readonly = false;
  /// Set by `StridedView(array)`, whose caller vouches for the type and the layout.
  bool unchecked = false;
  /// Why its bytes are not its values, as in "big-endian"; null where they are.
  const char* flaw = nullptr;
  /// The stream whose work a consumer of the view must wait for.
  std::optional<Stream> stream;
  /// For GPU memory, one that orders it too.
  Owner owner;
  /// Null for an array of any library but those of array_library.hpp.
  const ArrayLibrary* library = nullptr;
  /// What the library's hold() gave, or null. `owner` keeps it.
  PyObject* held = nullptr;

  /// Sets the strides of a row-major array with no gaps.
  void make_dense();
  [[nodiscard]] bool is_dense() const;
  /// Those of its elements.
  [[nodiscard]] std::size_t bytes() const;
  /// What orders and keeps GPU memory in a call.
  [[nodiscard]] Owner owner_in_call() const;
};

CULITE_NATIVE(StridedView, "StridedView");

inline bool is_device_accessible(DLDevice device) {
  return device.device_type == kDLCUDA || device.device_type == kDLCUDAHost ||
         device.device_type == kDLCUDAManaged;
}

/// Why the bytes of an array cannot be taken as its values in row-major order. Empty where they can.
std::optional<Refusal> refusal_of(const StridedView& view);
/// For a flaw of StridedView, or of flaw_of_format.
Refusal refusal_of_flaw(const char* flaw);
Refusal refusal_of_gaps();

// array_import.cpp

StridedView view_of(const Buffer& buffer);

/// Whether the object is a StridedView, or an array that DLPack or __cuda_array_interface__ may place on a
/// GPU.
bool may_be_on_gpu(py::handle object);

/// Orders nothing. Throws Refusal for what is no array, or has no bytes that could be addressed.
StridedView view_of(py::handle object);

/// A stream as DLPack and __cuda_array_interface__ spell it, where 0 is forbidden and 1 the legacy default
/// one.
inline py::object dlpack_stream(CUstream stream) {
  return py::int_(std::max<std::uintptr_t>(as_integer(stream), 1));
}

py::object dlpack_capsule(py::handle array, const py::object& stream);

// array_export.cpp

/// Makes `consumer` wait for the work that is queued on the view's memory, without blocking the host.
void hand_on(const StridedView& view, CUstream consumer, CUcontext context);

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

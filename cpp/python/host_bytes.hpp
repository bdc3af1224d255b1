#pragma once

#include <pybind11/pybind11.h>

#include <cstddef>
#include <cstring>
#include <span>

namespace culite::python {

/// Whether any field is a reference to a Python object. Needs PyBUF_FORMAT.
inline bool holds_objects(const Py_buffer& view) {
  if (view.format == nullptr || std::strchr(view.format, 'O') == nullptr) return false;
  // The names of fields stand between colons.
  bool in_name = false;
  for (const char* code = view.format; *code != '\0'; ++code) {
    in_name = in_name != (*code == ':');
    if (!in_name && *code == 'O') return true;
  }
  return false;
}

/// A hold on the memory of an object with the buffer protocol. Needs the GIL to begin and end.
class HostBytes {
 public:
  /// Throws the object's own error where it cannot give what `flags` ask for.
  explicit HostBytes(pybind11::handle object, int flags = PyBUF_C_CONTIGUOUS) {
    if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) throw pybind11::error_already_set();
  }
  HostBytes(const HostBytes&) = delete;
  HostBytes& operator=(const HostBytes&) = delete;
  ~HostBytes() { PyBuffer_Release(&view_); }

  [[nodiscard]] const Py_buffer& view() const { return view_; }
  [[nodiscard]] std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

}  // namespace culite::python

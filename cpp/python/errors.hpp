#pragma once

#include <pybind11/pybind11.h>

namespace culite::python {

/// Makes culite's exceptions arrive as the classes of culite.errors.
void register_errors();

/// For a catch block: sets the Python error for the exception in flight.
void set_python_error() noexcept;

/// Runs the body of a function that Python calls directly, not through pybind11.
template <class Body>
[[gnu::always_inline]] inline PyObject* guarded(const Body& body) noexcept {
  try {
    return body();
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

}  // namespace culite::python

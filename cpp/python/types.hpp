#pragma once

// The types that cross between C++ and Python, and the functions that define them.

#include <pybind11/stl.h>

#include "culite/culite.hpp"
#include "native.hpp"

namespace culite::python {

CULITE_NATIVE(Buffer, "Buffer");
CULITE_NATIVE(Context, "Context");
CULITE_NATIVE(Device, "Device");
CULITE_NATIVE(Event, "Event");
CULITE_NATIVE(Function, "Kernel");
CULITE_NATIVE(Module, "Module");
CULITE_NATIVE(PrimaryContext, "PrimaryContext");
CULITE_NATIVE(Stream, "Stream");

/// A stream parameter takes any object with `__cuda_stream__`.
template <>
struct ImplicitFrom<Stream> {
  static std::optional<Stream> convert(py::handle object);
};

/// A culite stream, or one borrowed through `__cuda_stream__`. Throws ArgumentError for anything else.
Stream to_stream(py::handle object);

/// A context parameter takes a device, for its primary context.
template <>
struct ImplicitFrom<Context> {
  static std::optional<Context> convert(py::handle object);
};

/// Keeps a Python object alive from C++. Its last copy may go on any thread.
Owner keep(py::handle object);

inline Ordering ordering(const std::optional<Stream>& stream) {
  return stream ? Ordering(*stream) : Ordering();
}

void bind_buffer(py::module_& scope);
void bind_device(py::module_& scope);
void bind_driver(py::module_ scope);
void bind_kernel(py::module_& scope);
void bind_module(py::module_& scope);
void bind_stream(py::module_& scope);

}  // namespace culite::python

#pragma once

// The types that cross between C++ and Python, and the functions that define them.

#include <pybind11/stl.h>

#include "culite/culite.hpp"
#include "interpreter.hpp"
#include "native.hpp"

namespace culite::python {

CULITE_NATIVE(AddressRange, "AddressRange");
CULITE_NATIVE(Buffer, "Buffer");
CULITE_NATIVE(Context, "Context");
CULITE_NATIVE(Device, "Device");
CULITE_NATIVE(Event, "Event");
CULITE_NATIVE(ExecutableGraph, "ExecutableGraph");
CULITE_NATIVE(Function, "Kernel");
CULITE_NATIVE(Graph, "Graph");
CULITE_NATIVE(GraphNode, "GraphNode");
CULITE_NATIVE(Library, "Library");
CULITE_NATIVE(MemoryPool, "MemoryPool");
CULITE_NATIVE(Module, "Module");
CULITE_NATIVE(PrimaryContext, "PrimaryContext");
CULITE_NATIVE(Stream, "Stream");

/// A stream parameter takes any object with `__cuda_stream__`.
template <>
struct ImplicitFrom<Stream> {
  static std::optional<Stream> convert(py::handle object);
};

/// A culite stream, or one borrowed through `__cuda_stream__`. Throws ArgumentError for anything else.
/// A default stream is taken to be that of `context`.
Stream to_stream(py::handle object, const Context& context);

/// A buffer parameter takes any dense GPU array, which the buffer then keeps alive.
template <>
struct ImplicitFrom<Buffer> {
  static std::optional<Buffer> convert(py::handle object);
};

/// A context parameter takes a device, for its primary context.
template <>
struct ImplicitFrom<Context> {
  static std::optional<Context> convert(py::handle object);
};

/// The bytes that a fill repeats. An int stands for one byte.
py::object fill_pattern(const py::object& value);

template <class Body>
auto without_gil(const Body& body) {
  const WithoutGil unlocked;
  return body();
}

/// IPC handles travel as bytes.
template <class Handle>
py::bytes to_bytes(const Handle& handle) {
  return {reinterpret_cast<const char*>(&handle), sizeof handle};
}

template <class Handle>
Handle from_bytes(const std::string& bytes) {
  Handle handle{};
  if (bytes.size() != sizeof handle) {
    throw ArgumentError("this IPC handle has " + std::to_string(sizeof handle) + " bytes, not " +
                        std::to_string(bytes.size()));
  }
  bytes.copy(reinterpret_cast<char*>(&handle), sizeof handle);
  return handle;
}

inline Ordering ordering(const std::optional<Stream>& stream) {
  return stream ? Ordering(*stream) : Ordering();
}

void bind_buffer(py::module_& scope);
void bind_device(py::module_& scope);
void bind_driver(py::module_ scope);
void bind_driver_structs(py::module_& scope);
void bind_graph(py::module_& scope);
void bind_kernel(py::module_& scope);
void bind_memory(py::module_& scope);
void bind_module(py::module_& scope);
void bind_nvrtc(py::module_ scope);
void bind_stream(py::module_& scope);
void bind_strided_view(py::module_& scope);

}  // namespace culite::python

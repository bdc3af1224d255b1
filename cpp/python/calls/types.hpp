#pragma once

// The types that cross between C++ and Python, and the functions that define them.

#include <pybind11/stl.h>

#include "calls/enums.hpp"
#include "calls/native_class.hpp"
#include "culite/culite.hpp"
#include "interpreter/interpreter.hpp"

namespace culite::python {

CULITE_NATIVE(AddressRange, "AddressRange");
CULITE_NATIVE(Buffer, "Buffer");
CULITE_NATIVE(Condition, "Condition");
CULITE_NATIVE(ConditionalNode, "ConditionalNode");
CULITE_NATIVE(Context, "Context");
CULITE_NATIVE(Device, "Device");
CULITE_NATIVE(DeviceProperties, "DeviceProperties");
CULITE_NATIVE(Event, "Event");
CULITE_NATIVE(ExecutableGraph, "ExecutableGraph");
CULITE_NATIVE(Function, "Kernel");
CULITE_NATIVE(Graph, "Graph");
CULITE_NATIVE(GraphNode, "GraphNode");
CULITE_NATIVE(GreenContext, "GreenContext");
CULITE_NATIVE(Im2colBox, "Im2colBox");
CULITE_NATIVE(Image, "Image");
CULITE_NATIVE(Library, "Library");
CULITE_NATIVE(MemoryPool, "MemoryPool");
CULITE_NATIVE(Module, "Module");
CULITE_NATIVE(Occupancy, "Occupancy");
CULITE_NATIVE(PointerAttributes, "PointerAttributes");
CULITE_NATIVE(PointerInfo, "PointerInfo");
CULITE_NATIVE(PrimaryContext, "PrimaryContext");
CULITE_NATIVE(Rows, "Rows");
CULITE_NATIVE(Stream, "Stream");
CULITE_NATIVE(TensorLayout, "TensorLayout");
CULITE_NATIVE(TensorMapEncoder, "TensorMapEncoder");

/// Through `__cuda_stream__`; throws ArgumentError for an object without it. A default stream is
/// taken to be that of `context`, unless that is null.
Stream borrow_stream(py::handle object, CUcontext context);

/// The rule of every stream parameter: it takes a culite stream or another library's, whose default
/// stream is that of `consumer`'s context.
template <class Consumer>
[[gnu::always_inline]] inline Stream to_stream(py::handle object, const Consumer& consumer) {
  if (Py_TYPE(object.ptr()) == Native<Stream>::type) [[likely]] {
    return Native<Stream>::snapshot(object.ptr());
  }
  if constexpr (std::is_same_v<Consumer, Context>) {
    return borrow_stream(object, consumer.view_or_empty().raw);
  } else if constexpr (std::is_same_v<Consumer, NoSelf>) {
    return borrow_stream(object, nullptr);
  } else {
    return borrow_stream(object, consumer.view().context);
  }
}

template <>
class Argument<std::optional<Stream>> {
 public:
  template <class Self>
  [[gnu::always_inline]] bool load(PyObject* object, const Self& self) {
    if (object != Py_None) stream_.emplace(to_stream(object, self));
    return true;
  }
  [[nodiscard]] const std::optional<Stream>& get() const { return stream_; }

 private:
  std::optional<Stream> stream_;
};

template <>
class Argument<Stream> {
 public:
  template <class Self>
  [[gnu::always_inline]] bool load(PyObject* object, const Self& self) {
    const bool is_own = Py_TYPE(object) == Native<Stream>::type;
    stream_ = is_own ? &use_.hold(object) : &borrowed_.emplace(to_stream(object, self));
    return true;
  }
  [[nodiscard]] const Stream& get() const { return *stream_; }

 private:
  InUse<Stream> use_;
  std::optional<Stream> borrowed_;
  const Stream* stream_ = nullptr;
};

/// A context parameter takes a device, for its primary context.
template <>
struct ImplicitFrom<Context> {
  static std::optional<Context> convert(py::handle object);
};

/// The ordinal of the device whose primary context this is, or -1. Needs the GIL.
int primary_device_of(CUcontext context);

template <detail::Literal Text>
[[gnu::always_inline]] inline PyObject* interned() {
  static constinit Lazy name;
  return name.get([] { return checked(PyUnicode_InternFromString(Text.text)); });
}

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
void bind_tensor_map(py::module_& scope);

}  // namespace culite::python

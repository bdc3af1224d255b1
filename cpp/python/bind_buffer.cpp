#include "host_bytes.hpp"
#include "types.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

void copy_from(const Buffer& self, const py::object& source, const std::optional<Stream>& stream) {
  if (Py_TYPE(source.ptr()) == Native<Buffer>::type) {
    const Buffer other = Native<Buffer>::value(source.ptr());
    const WithoutGil unlocked;
    return self.copy_from(other, ordering(stream));
  }
  const HostBytes host{source};
  const WithoutGil unlocked;
  self.copy_from(host.bytes(), ordering(stream));
}

void copy_to(const Buffer& self, const py::object& destination, const std::optional<Stream>& stream) {
  if (Py_TYPE(destination.ptr()) == Native<Buffer>::type) {
    return copy_from(Buffer(Native<Buffer>::value(destination.ptr())), py::cast(self), stream);
  }
  const HostBytes host{destination, PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE};
  const WithoutGil unlocked;
  self.copy_to(host.bytes(), ordering(stream));
}

/// An int stands for one byte.
py::object fill_pattern(const py::object& value) {
  if (!py::isinstance<py::int_>(value)) return value;
  if (value < py::int_(0) || value > py::int_(255)) {
    throw ArgumentRangeError("an int fills bytes, so it must lie from 0 to 255, not " +
                             std::string(py::str(value)) +
                             "; pass a typed value such as numpy.int32 for more");
  }
  return value.attr("to_bytes")(1, "little");
}

void fill(const Buffer& self, const py::object& value, const std::optional<Stream>& stream) {
  const HostBytes pattern{fill_pattern(value)};
  const WithoutGil unlocked;
  self.fill_bytes(pattern.bytes(), ordering(stream));
}

}  // namespace

void bind_buffer(py::module_& scope) {
  NativeClass<Buffer>(scope, "Untyped memory that kernels can address.")
      .property("address", &Buffer::address)
      .property("size", &Buffer::size, "In bytes.")
      .property("context", &Buffer::context)
      .def("slice", &Buffer::slice, "offset"_a, "size"_a,
           "A part of this buffer, which keeps the whole alive.")
      .def(
          "copy_from", copy_from, "source"_a, "stream"_a = py::none(),
          "Copy from a buffer or contiguous host memory of the same size. With no stream, wait for the copy.")
      .def("copy_to", copy_to, "destination"_a, "stream"_a = py::none(),
           "Copy to a buffer or contiguous host memory of the same size. With no stream, wait for the copy.")
      .def("fill", fill, "value"_a, "stream"_a = py::none(),
           "Repeat a byte given as an int, or a value of 1, 2 or 4 bytes such as numpy.float32(1).")
      .closable()
      .finish();
}

}  // namespace culite::python

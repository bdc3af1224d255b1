// Devices and contexts. The calls that take the driver a few nanoseconds keep the GIL: they never block once
// CUDA has started. The two that take an int are written by hand, as pybind11 reads one slowly.
#include "calls/integer.hpp"
#include "calls/types.hpp"

namespace culite::python {
namespace {

using namespace py::literals;

[[gnu::noinline]] int to_int_slowly(PyObject* number) {
  const long value = PyLong_AsLong(number);
  if (value == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (!std::in_range<int>(value))
    throw ArgumentRangeError(std::to_string(value) + " does not fit a 32-bit integer");
  return static_cast<int>(value);
}

[[gnu::always_inline]] inline int to_int(PyObject* number) {
  long long value = 0;
  const bool fits = PyLong_Check(number) && read_integer(number, value) && std::in_range<int>(value);
  return fits ? static_cast<int>(value) : to_int_slowly(number);
}

/// A device is a value, so one object serves for each ordinal.
PyObject* device_object(Device device) {
  static constinit std::array<Lazy, 64> objects{};
  const auto ordinal = static_cast<std::size_t>(device.ordinal());
  if (ordinal >= objects.size()) return to_python(device);
  return Py_NewRef(objects[ordinal].get([device] { return checked(to_python(device)); }));
}

PyObject* new_device(PyObject* type, PyObject* const* args, std::size_t flags, PyObject* keywords) {
  const Py_ssize_t count = PyVectorcall_NARGS(flags);
  const Py_ssize_t named = keywords == nullptr ? 0 : PyTuple_GET_SIZE(keywords);
  if (count + named > 1 ||
      (named == 1 && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), "ordinal") != 0)) {
    return PyErr_Format(PyExc_TypeError, "%R takes one argument, ordinal", type);
  }
  return guarded([&] { return device_object(Device(count + named == 0 ? 0 : to_int(args[0]))); });
}

PyObject* attribute(PyObject* self, PyObject* which) {
  return guarded([&] {
    // Read as an int: the value may lie outside the enum's range.
    const int code = to_int(which);
    if (code < 0) throw ArgumentRangeError(std::to_string(code) + " is not a device attribute");
    return PyLong_FromLong(Native<Device>::value(self).attribute(static_cast<CUdevice_attribute>(code)));
  });
}

/// What a device and a context both offer.
template <class T>
NativeClass<T>& add_factories(NativeClass<T>& type) {
  return type
      .template def<"stream">(
          [](const T& self, bool blocking, int priority) { return self.stream({blocking, priority}); },
          py::kw_only(), "blocking"_a = false, "priority"_a = 0, Blocking(),
          "Create a stream. A blocking one orders its work with the legacy default stream.")
      .template def<"event">([](const T& self, bool timing, bool blocking,
                                bool interprocess) { return self.event({timing, blocking, interprocess}); },
                             py::kw_only(), "timing"_a = false, "blocking"_a = false,
                             "interprocess"_a = false, Brief(), "Create an event.")
      .template def<"allocate">(&T::allocate, "size"_a, Blocking(), "Allocate `size` bytes of device memory.")
      .template def<"allocate_pinned">(&T::allocate_pinned, "size"_a, Blocking(),
                                       "Allocate page-locked host memory.")
      .template def<"allocate_managed">(&T::allocate_managed, "size"_a, Blocking(),
                                        "Allocate memory that migrates.")
      .template def<"synchronize">(&T::synchronize, Blocking(), "Wait for all the context's work.");
}

void bind_device_type(py::module_& scope) {
  NativeClass<DeviceProperties> properties(
      scope, "The attributes most often needed. A feature is 1 where supported.");
#define CULITE_FIELD(field, attribute) properties.property(#field, &DeviceProperties::field);
  CULITE_DEVICE_PROPERTIES(CULITE_FIELD)
#undef CULITE_FIELD
  properties.finish();

  static std::array<PyMethodDef, 2> written{{
      {"attribute", attribute, METH_O, "The value of a culite.driver.CUdevice_attribute."},
  }};
  NativeClass<Device> type(scope, "One GPU. What it creates lives in its primary context.", written.data());
  Native<Device>::type->tp_vectorcall = new_device;
  add_factories(type)
      .def_static<"count">(&Device::count, "The number of visible devices.")
      .def_static<"current">([] { return checked(device_object(Device::current())); },
                             "The device of the current context.")
      .def<"retain_primary_context">([](const Device& self) { return PrimaryContext(self); },
                                     "Take one counted reference to the primary context, given back when the "
                                     "result is closed or dropped.")
      .def<"context">(&Device::context, Blocking(), "The primary context, kept until the process ends.")
      .property("ordinal", &Device::ordinal)
      .property("name", &Device::name)
      .property("uuid", &Device::uuid)
      .property("pci_bus_id", &Device::pci_bus_id)
      .property("properties", &Device::properties)
      .def<"can_access_peer">(&Device::can_access_peer, "peer"_a)
      .property("architecture", &Device::architecture, "As NVRTC spells it, such as sm_90.")
      .property("total_memory", &Device::total_memory, "In bytes.")
      .property("compute_capability",
                [](const Device& self) {
                  const auto [major, minor] = self.compute_capability();
                  return std::pair{major, minor};
                })
      .def<"__repr__">(
          [](const Device& self) { return "culite.Device(" + std::to_string(self.ordinal()) + ")"; })
      .identified_by([](const Device& self) { return self.ordinal(); })
      .finish();
}

void bind_context_types(py::module_& scope) {
  NativeClass<Context> type(scope, "A CUDA context.");
  add_factories(type)
      .def_static<"current">(
          [] {
            Context context = Context::current();
            return context ? std::optional(std::move(context)) : std::nullopt;
          },
          "This thread's current context, or None.")
      .def<"make_current">(
          [](const Context& self) { self.make_current(); },
          "Make this the thread's context. Never needed, but it saves later calls from switching.")
      .def_static<"borrow">(
          [](std::uintptr_t handle) { return Context::borrow(reinterpret_cast<CUcontext>(handle)); },
          "handle"_a, "Wrap another library's context.")
      .property("handle", [](const Context& self) { return as_integer(self.get()); })
      .def_static<"create">(
          &Context::create, "device"_a, "flags"_a = 0, Blocking(),
          "Make a context of its own, with culite.driver.CUctx_flags. It is not made current.")
      .property("device", &Context::device)
      .property("priority_range", &Context::priority_range, "The lowest and the highest stream priority.")
      .def<"free_memory">(&Context::free_memory, Blocking(), "The device's free memory, in bytes.")
      .def<"enable_peer_access">(&Context::enable_peer_access, "peer"_a, Blocking())
      .def<"disable_peer_access">(&Context::disable_peer_access, "peer"_a, Blocking())
      .identified_by([](const Context& self) { return as_integer(self.view_or_empty().raw); })
      .closable()
      .finish();

  NativeClass<PrimaryContext>(scope, "One counted reference to a device's primary context.")
      .property("handle", [](const PrimaryContext& self) { return as_integer(self.get()); })
      .closable()
      .finish();
}

}  // namespace

std::optional<Context> ImplicitFrom<Context>::convert(py::handle object) {
  if (Py_TYPE(object.ptr()) != Native<Device>::type) return std::nullopt;
  const Device device = Native<Device>::value(object.ptr());
  const BrieflyWithoutGil unlocked;
  return device.context();
}

int primary_device_of(CUcontext context) {
  const WithoutGil unlocked;
  const Context given = Context::borrow(context);
  if (given.owner()) return -1;
  const Device device = given.device();
  return device.context() == given ? device.ordinal() : -1;
}

void bind_device(py::module_& scope) {
  bind_device_type(scope);
  bind_context_types(scope);
}

}  // namespace culite::python

#include "launch/argument_checks.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "arrays/lenders.hpp"
#include "arrays/strided_view.hpp"
#include "calls/integer.hpp"
#include "interpreter/host_bytes.hpp"
#include "launch/tensor_map_object.hpp"

namespace culite::python {
namespace {

using Kind = ParameterKind;

bool is_scalar_sized(const Parameter& parameter) {
  return std::has_single_bit(parameter.size) && parameter.size <= 8;
}

/// The type of a NumPy or ctypes scalar, from its format in the buffer protocol.
Kind kind_of_format(std::string_view format) {
  if (format.starts_with('&') || format.ends_with('P')) return Kind::pointer;
  switch (ElementType::of_format(format, 1).code) {
    case kDLBool: return Kind::boolean;
    case kDLInt: return Kind::signed_integer;
    case kDLUInt: return Kind::unsigned_integer;
    case kDLFloat: return Kind::floating;
    default: return Kind::aggregate;
  }
}

/// One argument on its way to its slot.
struct Placement {
  const Function& function;
  const Signature& signature;
  std::size_t index;
  const Parameter& parameter;
  std::byte* slot;
  std::vector<Owner>* owners;

  [[nodiscard]] bool place(PyObject* object) const {
    if (PyLong_Check(object)) {
      store_integer(object);
    } else if (PyFloat_Check(object)) {
      // numpy.float64 is a float too, but one that tells its type.
      const bool tells_type = parameter.kind == Kind::unknown && PyObject_CheckBuffer(object) != 0;
      tells_type ? store_bytes(object) : store_float(PyFloat_AS_DOUBLE(object));
    } else if (object == Py_None) {
      store_address(0, "None");
    } else if (Py_TYPE(object) == Native<Buffer>::type || Py_TYPE(object) == Native<EncodedMap>::type ||
               may_be_on_gpu(object)) {
      if (owners == nullptr) return false;
      owners->push_back(store_memory(object));
      if (const detail::Usage* usage = detail::usage_of(owners->back());
          usage->facts.context != function.view().context) {
        without_gil([this] { function.check_reach(index, owners->back()); });
      }
    } else if (PyObject_CheckBuffer(object) != 0) {
      store_bytes(object);
    } else {
      signature.refuse(index, std::string("of type ") + Py_TYPE(object)->tp_name);
    }
    return true;
  }

  [[nodiscard]] Owner store_memory(PyObject* object) const {
    if (Py_TYPE(object) == Native<Buffer>::type) {
      const NoClosing<Buffer> lock{object};
      const Buffer& buffer = Native<Buffer>::value(object);
      if (!buffer) signature.refuse_closed(index);
      store_address(buffer.address(), "a buffer");
      return buffer.owner();
    }
    if (Py_TYPE(object) == Native<EncodedMap>::type) {
      store_bytes(object);
      return Native<EncodedMap>::value(object).owner;
    }
    try {
      return store_array(object);
    } catch (const Refusal& refusal) {
      refuse(refusal);
    }
  }

  /// For what is wrong with the value itself, whatever its parameter.
  [[noreturn]] void refuse(const Refusal& refusal) const {
    const bool is_named = index < signature.types.size();
    Refusal{refusal.what + ", but its parameter is " +
                (is_named ? signature.types[index] : with_article(parameter.describe())),
            refusal.advice}
        .raise(signature.name + ": argument " + std::to_string(index + 1));
  }

  void store_address(CUdeviceptr address, const char* what) const {
    if (!takes_address(parameter)) {
      signature.refuse(index, what,
                       parameter.size == 8 && parameter.kind != Kind::floating
                           ? "Pass a number, which may be an address"
                           : "");
    }
    store(slot, address);
  }

  [[nodiscard]] Owner store_array(PyObject* object) const {
    const ArrayType type = array_type(Py_TYPE(object));
    Glance quick{};
    if (type.glances && takes_address(parameter) &&
        type.library->glance(object, parameter.kind != Kind::pointer, quick) &&
        elements_serve(quick.element, parameter.element)) {
      if (const py::object held = type.library->hold(object)) {
        store(slot, quick.address);
        return lent_by_library(*type.library, {quick.address, {kDLCUDA, quick.device}}, held, keep(held));
      }
    }
    const StridedView view = view_of(object);
    if (!is_device_accessible(view.device)) {
      signature.refuse(index, view.device.device_type == kDLCPU ? "an array in CPU memory"
                                                                : "an array on another kind of device");
    }
    store_address(view.address, "an array");
    if (!view.unchecked) check_array(view);
    if (Py_TYPE(object) == Native<StridedView>::type) owners->push_back(keep(object));
    return view.owner_in_call();
  }

  void check_array(const StridedView& view) const {
    if (const auto refusal = refusal_of(view))
      refuse({refusal->what, refusal->advice + ", or pass a StridedView of it to skip this check"});
    if (!view.type.serves_as(parameter.element))
      refuse(
          {with_article(view.type.name()) + " array", "Convert it, or pass its address to skip this check"});
    if (view.readonly && !parameter.to_const) {
      refuse(
          {"a read-only array",
           "Make the parameter a pointer to const, or pass a StridedView of the array to skip this check"});
    }
    if (view.shape.empty() && parameter.kind != Kind::pointer) {
      signature.refuse(index, "an array with no dimensions",
                       "Pass its value as a number, or give the kernel's signature if this is a pointer");
    }
  }

  /// With only a size to go by, a plain number could be stored in several ways.
  void require_type(const std::string& what) const {
    if (parameter.kind != Kind::unknown) return;
    signature.refuse(index, what,
                     "The parameter's type is not known. Pass a typed value such as numpy.float32(1) or "
                     "ctypes.c_int(1), or give the signature, as in module.kernel(name, \"float, int*\")");
  }

  [[nodiscard]] bool is_short_float() const {
    return parameter.size == 2 && (parameter.kind == Kind::floating || parameter.kind == Kind::bfloat);
  }

  void store_float(double value) const {
    require_type("a plain float");
    if (is_short_float())
      return store(slot, detail::to_16_bit_float(value, parameter.kind, signature, index));
    if (takes_float(parameter, sizeof(double))) return store(slot, value);
    if (!takes_float(parameter, sizeof(float)))
      signature.refuse(index, "the float " + detail::describe_number(value));
    const auto single = static_cast<float>(value);
    if (std::isinf(single) && !std::isinf(value))
      signature.refuse_range(index, detail::describe_number(value));
    store(slot, single);
  }

  void store_integer(PyObject* number) const {
    require_type("a plain int");
    if (parameter.kind == Kind::floating || parameter.kind == Kind::bfloat) {
      const double value = PyLong_AsDouble(number);
      if (PyErr_Occurred() != nullptr) refuse_integer(number);
      return store_float(value);
    }
    if (parameter.kind == Kind::pointer && PyBool_Check(number)) signature.refuse(index, "a bool");
    const auto [low, high] = range_of(parameter);
    if (low > high) signature.refuse(index, "an int");
    if (long long value = 0; read_integer(number, value)) {
      if (value < low || value > high) refuse_integer(number);
      return store(slot, value);
    }
    const unsigned long long value = PyLong_AsUnsignedLongLong(number);
    if (PyErr_Occurred() != nullptr || parameter.size != 8 || parameter.kind == Kind::signed_integer ||
        parameter.kind == Kind::integer) {
      refuse_integer(number);
    }
    store(slot, value);
  }

  [[noreturn]] void refuse_integer(PyObject* number) const {
    PyErr_Clear();
    const auto bits = py::handle(number).attr("bit_length")().cast<std::size_t>();
    signature.refuse_range(index, bits > 128
                                      ? "an int of " + std::to_string(bits) + " bits"
                                      : std::string(py::str(py::int_(py::handle(number).attr("real")))));
  }

  /// A NumPy or ctypes value has a type of its own, which must be the parameter's. A struct takes
  /// any bytes of its size.
  void store_bytes(PyObject* object) const {
    const ArrayType type = array_type(Py_TYPE(object));
    if (type.masked) refuse(refusal_of_flaw("masked"));
    const HostBytes host{object, PyBUF_RECORDS_RO};
    const Py_buffer& view = host.view();
    const std::string_view format = view.format == nullptr ? "B" : view.format;
    const auto size = static_cast<std::uint32_t>(std::min<Py_ssize_t>(view.len, UINT32_MAX));
    const bool is_struct = parameter.kind == Kind::aggregate || !is_scalar_sized(parameter);
    if (const char* flaw = flaw_of_format(view.format)) {
      const Refusal refusal = refusal_of_flaw(flaw);
      signature.refuse(index, refusal.what, refusal.advice);
    }
    if (is_short_float() && store_short_float(object, view)) return;
    // The value of a zero-dimensional array must not pass for an address.
    const bool is_array =
        view.ndim > 0 || (takes_address(parameter) && !type.scalar && py::hasattr(object, "__dlpack__"));
    if (is_array && (!is_struct || PyBuffer_IsContiguous(&view, 'C') == 0)) {
      signature.refuse(index, is_struct ? "an array that is not contiguous" : "an array in CPU memory");
    }
    Parameter given{.size = size, .kind = is_struct ? Kind::aggregate : kind_of_format(format)};
    if (size == parameter.size && means_the_same_with_any_sign(given, host.bytes()))
      given.kind = parameter.kind;
    if (!accepts(parameter, given))
      signature.refuse(index, "a value of type " + given.describe(),
                       is_struct ? "" : "Convert it to the parameter's type, or pass a plain number");
    const ElementType element = ElementType::of_format(format, view.itemsize);
    if (is_struct && element.code != kDLOpaqueHandle && !element.is_bytes() &&
        !element.serves_as(parameter.element))
      refuse({with_article(element.name()) + " array", "Convert it, or pass its bytes to skip this check"});
    std::memcpy(slot, view.buf, size);
    if (format.starts_with('&')) check_typed_pointer();
  }

  [[nodiscard]] bool means_the_same_with_any_sign(const Parameter& given,
                                                  std::span<const std::byte> bytes) const {
    return Element{parameter.kind}.is_integer() &&
           (Element{given.kind}.is_integer() || given.kind == Kind::boolean) &&
           bytes.back() < std::byte{0x80};
  }

  /// NumPy has no bfloat16, so a float of any type is converted. Two bytes are taken as they are.
  [[nodiscard]] bool store_short_float(PyObject* object, const Py_buffer& view) const {
    if (PyBytes_Check(object) && view.len == 2) {
      std::memcpy(slot, view.buf, 2);
      return true;
    }
    // A ctypes float has its value in an attribute.
    if (view.ndim == 0 && view.format != nullptr && kind_of_format(view.format) == Kind::floating &&
        py::hasattr(object, "value")) {
      store_float(py::handle(object).attr("value").cast<double>());
      return true;
    }
    const PyNumberMethods* const number = Py_TYPE(object)->tp_as_number;
    if (number == nullptr || number->nb_float == nullptr || number->nb_index != nullptr ||
        (view.format != nullptr && std::strpbrk(view.format, "ZT") != nullptr)) {
      return false;
    }
    store_float(PyFloat_AS_DOUBLE(checked(PyNumber_Float(object)).ptr()));
    return true;
  }

  /// A typed ctypes pointer usually comes from a ctypes value on the host.
  void check_typed_pointer() const {
    CUdeviceptr address = 0;
    std::memcpy(&address, slot, sizeof address);
    if (address != 0 && !without_gil([address] { return pointer_attributes(address); })) {
      signature.refuse(index, "a pointer to CPU memory");
    }
  }
};

}  // namespace

IntegerRange range_of(const Parameter& parameter) {
  constexpr IntegerRange none{0, -1};
  if (!is_scalar_sized(parameter)) return none;
  const long long most = std::numeric_limits<long long>::max() >> (64 - 8 * parameter.size);
  const long long most_unsigned = parameter.size == 8 ? most : 2 * most + 1;
  switch (parameter.kind) {
    case Kind::signed_integer: return {-most - 1, most};
    case Kind::unsigned_integer:
    case Kind::pointer: return {0, most_unsigned};
    // Only these mean the same with and without a sign.
    case Kind::integer: return {0, most};
    case Kind::boolean: return {0, 1};
    default: return none;
  }
}

bool takes_address(const Parameter& parameter) {
  return accepts(parameter, {.size = sizeof(CUdeviceptr), .kind = Kind::pointer});
}

bool takes_float(const Parameter& parameter, std::uint32_t size) {
  return accepts(parameter, {.size = size, .kind = Kind::floating});
}

[[gnu::noinline]] bool place_argument(const Function& function, std::size_t index, PyObject* object,
                                      std::byte* slot, std::vector<Owner>* owners) {
  const Signature& signature = function.signature();
  return Placement{function, signature, index, signature.parameters[index], slot, owners}.place(object);
}

}  // namespace culite::python

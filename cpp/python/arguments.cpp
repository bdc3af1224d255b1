#include "arguments.hpp"

#include <cmath>
#include <limits>

#include "host_bytes.hpp"
#include "integer.hpp"
#include "strided_view.hpp"

namespace culite::python {
namespace {

[[gnu::always_inline]] inline bool store_in_range(PyObject* number, IntegerRange range, std::byte* slot) {
  if (long long small = 0; read_small(number, small) && small <= range.high) [[likely]] {
    store(slot, small);
    return true;
  }
  long long value = 0;
  if (!read_integer(number, value) || value < range.low || value > range.high) [[unlikely]] {
    return false;
  }
  store(slot, value);
  return true;
}

[[gnu::noinline]] bool store_array_address(PyObject* object, std::byte* slot) {
  const std::optional<std::uintptr_t> address = quick_address(object);
  if (address) store(slot, *address);
  return address.has_value();
}

bool store_bytes(PyObject* object, std::byte* slot, std::size_t size) {
  const StructBytes given{object, size};
  if (given.data() != nullptr) std::memcpy(slot, given.data(), size);
  return given.data() != nullptr;
}

}  // namespace

StructBytes::StructBytes(PyObject* object, std::size_t size) {
  if (PyObject_CheckBuffer(object) == 0) return;
  if (PyObject_GetBuffer(object, &view_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
  } else if (std::cmp_equal(view_.len, size) && !holds_objects(view_)) {
    data_ = view_.buf;
  }
}

ArgumentPacker::Route ArgumentPacker::route_of(const Parameter& parameter) {
  if (parameter.size > sizeof(std::int64_t)) return Route::bytes;
  if (takes_address(parameter)) return Route::address;
  if (parameter.kind != ParameterKind::floating) return Route::integer;
  if (parameter.size == sizeof(double)) return Route::real;
  return parameter.size == sizeof(float) ? Route::single : Route::integer;
}

ArgumentPacker::ArgumentPacker(const Signature& signature)
    : signature_(&signature), count_(signature.parameters.size()), bytes_(signature.bytes()) {
  const Parameter* previous = nullptr;
  for (const Parameter& parameter : signature.parameters) {
    if (previous != nullptr && previous->kind == parameter.kind && previous->size == parameter.size &&
        previous->offset + previous->size == parameter.offset) {
      ++runs_.back().count;
    } else {
      // No kernel has more than 32,764 bytes of parameters.
      runs_.push_back({range_of(parameter), static_cast<std::uint16_t>(parameter.offset),
                       static_cast<std::uint16_t>(parameter.size), 1, route_of(parameter)});
    }
    previous = &parameter;
  }
  lone_struct_ = count_ == 1 && runs_[0].route == Route::bytes && runs_[0].offset == 0;
}

void ArgumentPacker::pack_each(PyObject* const* arguments, std::byte* packed,
                               std::vector<Owner>* lent) const {
  PyObject* const* next = arguments;
  for (const Run& run : runs_) {
    // Locals, because a store through std::byte* could change any member as far as the compiler knows.
    const IntegerRange range = run.range;
    const std::size_t size = run.size;
    const auto each = [&](const auto& quickly) __attribute__((always_inline)) {
      PyObject* const* const end = next + run.count;
      for (std::byte* slot = packed + run.offset; next != end; ++next, slot += size) {
        if (!quickly(*next, Py_TYPE(*next), slot)) [[unlikely]] {
          place_argument(*signature_, static_cast<std::size_t>(next - arguments), *next, slot, lent);
        }
      }
    };
    switch (run.route) {
      case Route::address:
        each([range, buffer_type = Native<Buffer>::type](PyObject* object, PyTypeObject* type,
                                                         std::byte* slot) {
          if (type != buffer_type)
            return type == &PyLong_Type ? store_in_range(object, range, slot)
                                        : store_array_address(object, slot);
          // A closed buffer's address is zero.
          const CUdeviceptr address = Native<Buffer>::value(object).view_or_empty().address;
          store(slot, address);
          return address != 0;
        });
        break;
      case Route::integer:
        each([range](PyObject* object, PyTypeObject* type, std::byte* slot) {
          return (type == &PyLong_Type || type == &PyBool_Type) && store_in_range(object, range, slot);
        });
        break;
      case Route::real:
        each([](PyObject* object, PyTypeObject* type, std::byte* slot) {
          if (type == &PyFloat_Type) store(slot, PyFloat_AS_DOUBLE(object));
          return type == &PyFloat_Type;
        });
        break;
      case Route::single:
        each([](PyObject* object, PyTypeObject* type, std::byte* slot) {
          const bool fits = type == &PyFloat_Type &&
                            std::abs(PyFloat_AS_DOUBLE(object)) <= std::numeric_limits<float>::max();
          if (fits) store(slot, static_cast<float>(PyFloat_AS_DOUBLE(object)));
          return fits;
        });
        break;
      case Route::bytes:
        each([size](PyObject* object, PyTypeObject* /*type*/, std::byte* slot) {
          return store_bytes(object, slot, size);
        });
        break;
    }
  }
}

}  // namespace culite::python

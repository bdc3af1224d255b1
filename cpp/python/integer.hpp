#pragma once

#include <Python.h>

#include <cstdint>

namespace culite::python {

// The C API's call costs 17 ns for a 64-bit value, more than all else that a launch does with an
// argument. So where the layout of an int is known, its digits are read in place.

/// Reads an int, or an instance of a subclass, of one digit and no sign. False for any other.
[[gnu::always_inline]] inline bool read_small(PyObject* number, long long& value) {
#if PY_VERSION_HEX < 0x030C0000
  // A zero has no digits, but room for one.
  if (static_cast<std::size_t>(Py_SIZE(number)) > 1) return false;
  value = Py_SIZE(number) * reinterpret_cast<const PyLongObject*>(number)->ob_digit[0];
  return true;
#else
  const auto* const object = reinterpret_cast<const PyLongObject*>(number);
  if (PyUnstable_Long_IsCompact(object) == 0) return false;
  value = PyUnstable_Long_CompactValue(object);
  return value >= 0;
#endif
}

/// Reads an int, or an instance of a subclass. False where it needs more than 64 signed bits.
[[gnu::always_inline]] inline bool read_integer(PyObject* number, long long& value) {
#if PY_VERSION_HEX < 0x030F0000 && PYLONG_BITS_IN_DIGIT == 30
  const auto* const object = reinterpret_cast<const PyLongObject*>(number);
#if PY_VERSION_HEX < 0x030C0000
  const digit* const digits = object->ob_digit;
  const bool negative = Py_SIZE(number) < 0;
  const auto count = static_cast<std::size_t>(negative ? -Py_SIZE(number) : Py_SIZE(number));
#else
  const digit* const digits = object->long_value.ob_digit;
  const std::uintptr_t tag = object->long_value.lv_tag;
  const bool negative = (tag & _PyLong_SIGN_MASK) == 2;
  const std::size_t count = tag >> _PyLong_NON_SIZE_BITS;
#endif
  // Three digits fit while the top one has three bits. A zero has no digits, but room for one.
  if (count <= 2 || (count == 3 && digits[2] < 8)) [[likely]] {
    std::uint64_t magnitude = digits[0] & -static_cast<digit>(count != 0);
    if (count > 1) magnitude |= std::uint64_t{digits[1]} << 30U;
    if (count > 2) magnitude |= std::uint64_t{digits[2]} << 60U;
    value = negative ? -static_cast<long long>(magnitude) : static_cast<long long>(magnitude);
    return true;
  }
#endif
  int overflow = 0;
  value = PyLong_AsLongLongAndOverflow(number, &overflow);
  return overflow == 0;
}

}  // namespace culite::python

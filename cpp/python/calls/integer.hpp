#pragma once

#include <Python.h>

#include <cstdint>

namespace culite::python {

/// Reads the magnitude of an int, or of an instance of a subclass. False unless it has the sign
/// `Negative` and fits 63 bits, and always where the layout of an int is not known.
///
/// The C API's call costs 17 ns for a 64-bit value, more than all else that a launch does with an argument.
template <bool Negative = false>
[[gnu::always_inline]] inline bool read_digits([[maybe_unused]] PyObject* number,
                                               [[maybe_unused]] long long& magnitude) {
#if PY_VERSION_HEX < 0x03100000 && PYLONG_BITS_IN_DIGIT == 30
  const auto* const object = reinterpret_cast<const PyLongObject*>(number);
#if PY_VERSION_HEX < 0x030C0000
  const digit* const digits = object->ob_digit;
  // Of the other sign, it is huge.
  const auto count = static_cast<std::size_t>(Negative ? -Py_SIZE(number) : Py_SIZE(number));
#else
  const digit* const digits = object->long_value.ob_digit;
  if (((object->long_value.lv_tag & 2U) != 0) != Negative) return false;
  const std::size_t count = object->long_value.lv_tag >> _PyLong_NON_SIZE_BITS;
#endif
  if (count <= 1) [[likely]] {
    // A zero has no digits, but room for one.
    magnitude = static_cast<long long>(count) * digits[0];
    return true;
  }
  // The same twice. Each compiler takes several jumps a number with the other's spelling.
#ifdef __clang__
  if (count == 3) {
    magnitude =
        static_cast<long long>(digits[0] | std::uint64_t{digits[1]} << 30U | std::uint64_t{digits[2]} << 60U);
    return digits[2] < 8;
  }
  if (count == 2) {
    magnitude = static_cast<long long>(digits[0] | std::uint64_t{digits[1]} << 30U);
    return true;
  }
#else
  const std::uint64_t lower = count > 3 ? 0 : digits[0] | std::uint64_t{digits[1]} << 30U;
  if (count == 2 || (count == 3 && digits[2] < 8)) {
    magnitude = static_cast<long long>(count == 2 ? lower : lower | std::uint64_t{digits[2]} << 60U);
    return true;
  }
#endif
#endif
  return false;
}

/// Reads an int, or an instance of a subclass. False where it needs more than 64 signed bits.
[[gnu::always_inline]] inline bool read_integer(PyObject* number, long long& value) {
  if (read_digits(number, value)) [[likely]] {
    return true;
  }
  int overflow = 0;
  value = read_digits<true>(number, value) ? -value : PyLong_AsLongLongAndOverflow(number, &overflow);
  return overflow == 0;
}

}  // namespace culite::python

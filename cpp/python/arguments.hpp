#pragma once

#include <Python.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "culite/detail/resource.hpp"
#include "culite/parameter.hpp"

namespace culite::python {

/// Checks Python objects against a kernel's parameters and writes them to a packed buffer.
class ArgumentPacker {
 public:
  /// `signature` must outlive the packer.
  explicit ArgumentPacker(const Signature& signature);

  /// The size of the packed arguments.
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
  /// The room that pack() needs. Every integer is written as 8 bytes, which the next one overlaps.
  [[nodiscard]] std::size_t capacity() const noexcept { return bytes_ + sizeof(std::int64_t); }

  /// `lent`, unless null, receives the exports that arrays' addresses came from.
  /// Needs the GIL. Throws ArgumentError, ArgumentRangeError or ClosedError.
  void pack(std::span<PyObject* const> arguments, std::byte* packed, std::vector<Owner>* lent) const {
    if (arguments.size() != slots_.size()) [[unlikely]] {
      signature_->refuse_count(arguments.size());
    }
    if (!arguments.empty()) pack_each(arguments.data(), packed, lent);
  }

 private:
  /// What the common arguments need to know of a parameter, in few enough bytes to stay in cache.
  struct Slot {
    std::uint16_t offset;
    /// Index of the range of Python ints that it takes as they are.
    std::uint8_t range;
    bool takes_address : 1;
    bool takes_double : 1;
    bool takes_single : 1;
  };

  void pack_each(PyObject* const* arguments, std::byte* packed, std::vector<Owner>* lent) const;

  const Signature* signature_;
  std::vector<Slot> slots_;
  std::size_t bytes_;
};

}  // namespace culite::python

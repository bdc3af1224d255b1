#pragma once

#include <Python.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "argument_checks.hpp"

namespace culite::python {

/// A hold on the bytes of a struct argument, larger than any scalar. Needs the GIL to begin and end.
class StructBytes {
 public:
  StructBytes(PyObject* object, std::size_t size);
  StructBytes(const StructBytes&) = delete;
  StructBytes& operator=(const StructBytes&) = delete;
  ~StructBytes() { PyBuffer_Release(&view_); }

  /// Null unless the object is `size` plain, contiguous bytes.
  [[nodiscard]] const void* data() const noexcept { return data_; }

 private:
  Py_buffer view_{};
  const void* data_ = nullptr;
};

/// Checks Python objects against a kernel's parameters and writes them to a packed buffer.
class ArgumentPacker {
 public:
  /// `signature` must outlive the packer.
  explicit ArgumentPacker(const Signature& signature);

  /// The size of the packed arguments.
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
  /// The room that pack() needs. Every integer is written as 8 bytes, which the next one overlaps.
  [[nodiscard]] std::size_t capacity() const noexcept { return bytes_ + sizeof(std::int64_t); }

  /// Whether the only parameter is a struct, whose own bytes are then the packed arguments.
  [[nodiscard]] bool lone_struct() const noexcept { return lone_struct_; }

  /// `lent`, unless null, receives the exports that arrays' addresses came from.
  /// Needs the GIL. Throws ArgumentError, ArgumentRangeError or ClosedError.
  void pack(std::span<PyObject* const> arguments, std::byte* packed, std::vector<Owner>* lent) const {
    if (arguments.size() != count_) [[unlikely]] {
      signature_->refuse_count(arguments.size());
    }
    if (!arguments.empty()) pack_each(arguments.data(), packed, lent);
  }

 private:
  /// What a parameter usually gets. Anything else goes to place_argument.
  enum class Route : std::uint8_t { address, integer, real, single, bytes };

  /// Adjacent parameters of one type, which one tight loop serves.
  struct Run {
    IntegerRange range;
    std::uint16_t offset;
    std::uint16_t size;
    std::uint16_t count;
    Route route;
  };

  static Route route_of(const Parameter& parameter);
  void pack_each(PyObject* const* arguments, std::byte* packed, std::vector<Owner>* lent) const;

  const Signature* signature_;
  std::size_t count_;
  std::size_t bytes_;
  bool lone_struct_ = false;
  std::vector<Run> runs_;
};

}  // namespace culite::python

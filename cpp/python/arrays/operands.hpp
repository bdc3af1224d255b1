#pragma once

// Arrays as the memory of copies, fills and tensor maps, with the checks of each. All need the GIL, and throw
// ArgumentError. A `role` names the argument, as in "the source of the copy".

#include <optional>
#include <span>

#include "arrays/lenders.hpp"
#include "arrays/strided_view.hpp"
#include "interpreter/host_bytes.hpp"

namespace culite::python {

/// Memory that kernels can address: a buffer, or any GPU array that is row-major with no gaps.
class GpuOperand {
 public:
  GpuOperand(py::handle object, const char* role, bool written);

  [[nodiscard]] const Buffer& buffer() const { return *buffer_; }

  /// Refuses an array unless its elements will do for `wanted`, which `what` describes as in "float32".
  void require(Element wanted, const std::string& what) const;
  /// Empty for a buffer, an unchecked view or an array of bytes, which may hold anything.
  [[nodiscard]] const std::optional<ElementType>& type() const { return type_; }

 private:
  const char* role_;
  InUse<Buffer> use_;
  std::optional<Buffer> lent_;
  const Buffer* buffer_ = nullptr;
  std::optional<ElementType> type_;
};

/// The two sides of a copy within GPU memory, whose element types agree.
Copy gpu_copy(py::handle destination, py::handle source);

/// The other side of a buffer's copy: GPU memory, or host memory of any library.
class CopySide {
 public:
  CopySide(const Buffer& self, py::handle object, bool written, const std::optional<Stream>& stream);

  /// Calls `copy` with a Buffer, or with a span of host memory that no other work can be using.
  template <class Visit>
  void visit(const Visit& copy) const {
    buffer_ ? copy(*buffer_) : copy(host_);
  }

 private:
  /// Makes a buffer of host memory that this copy may outlast the call on, or that other work may be using.
  void lend_if_queued(CUcontext context, py::handle object, const std::optional<Stream>& stream);

  std::optional<Buffer> buffer_;
  std::span<std::byte> host_;
  std::optional<HostBytes> held_;
  HostMemory memory_;
};

/// The bytes that a fill repeats. An int stands for one byte.
class FillPattern {
 public:
  explicit FillPattern(const py::object& value);

  [[nodiscard]] std::span<const std::byte> bytes() const { return held_.bytes(); }
  /// Refuses a value that would not be the value of each of the target's elements.
  void check_against(const GpuOperand& target) const;

 private:
  bool is_int_;
  HostBytes held_;
};

}  // namespace culite::python

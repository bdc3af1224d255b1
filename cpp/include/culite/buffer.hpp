#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

#include "culite/stream.hpp"

namespace culite {

struct BufferView {
  static constexpr const char* noun = "buffer";
  CUdeviceptr address;
  std::size_t size;
  CUcontext context;
  [[nodiscard]] bool empty() const noexcept { return context == nullptr; }
};

/// Host memory that can be copied as bytes: a vector, an array, a span.
template <class Range>
concept HostRange = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                    std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

/// Where a copy or fill runs. With a stream it is queued there. With none it has finished when the
/// call returns, and does not wait for the work of non-blocking streams.
using Ordering = std::optional<StreamRef>;

/// Untyped memory that kernels can address. Keeps its context alive.
/// Members throw DriverError, and ArgumentError where sizes disagree.
class Buffer : public Handle<BufferView> {
 public:
  Buffer() = default;
  /// Allocates device memory. Zero bytes give the address 0.
  Buffer(const Context& context, std::size_t bytes);

  [[nodiscard]] CUdeviceptr address() const { return view().address; }
  /// In bytes.
  [[nodiscard]] std::size_t size() const { return view().size; }
  [[nodiscard]] Context context() const { return Context::borrow(view().context); }

  template <class T = void>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(address());
  }

  /// A part of this buffer, which keeps the whole alive.
  [[nodiscard]] Buffer slice(std::size_t offset, std::size_t bytes) const;

  /// The other side must have this buffer's size; slice() selects a part.
  void copy_from(const Buffer& source, Ordering stream = {}) const;
  template <HostRange Range>
  void copy_from(const Range& source, Ordering stream = {}) const {
    upload(std::as_bytes(std::span(source)), stream);
  }
  template <HostRange Range>
  void copy_to(Range&& destination, Ordering stream = {}) const {
    download(std::as_writable_bytes(std::span(destination)), stream);
  }

  /// Repeats a value of 1, 2 or 4 bytes.
  template <class T>
    requires std::is_trivially_copyable_v<T> && (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4)
  void fill(const T& value, Ordering stream = {}) const {
    fill_bytes(std::as_bytes(std::span(&value, 1)), stream);
  }
  void fill_bytes(std::span<const std::byte> pattern, Ordering stream = {}) const;

 private:
  using Handle::Handle;
  void upload(std::span<const std::byte> source, Ordering stream) const;
  void download(std::span<std::byte> destination, Ordering stream) const;
};

}  // namespace culite

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

#include "culite/detail/usage.hpp"
#include "culite/stream.hpp"

namespace culite {

enum class MemoryKind : std::uint8_t { device, pinned, managed };

struct BufferView {
  static constexpr const char* noun = "buffer";
  CUdeviceptr address;
  detail::Usage* usage;
  std::size_t size;
  CUcontext context;
  MemoryKind kind;
  [[nodiscard]] bool empty() const noexcept { return context == nullptr; }
};

/// Host memory that can be copied as bytes: a vector, an array, a span.
template <class Range>
concept HostRange = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                    std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

/// Where a copy or fill runs. With a stream it is queued there. With none it waits for the work that is
/// queued on its buffers, and has finished when the call returns.
using Ordering = std::optional<StreamRef>;

/// `height` rows of `width` bytes. A pitch is the distance between rows; 0 means `width`.
struct Rows {
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t source_pitch = 0;
  std::size_t destination_pitch = 0;
};

/// What another process needs to open a buffer. Plain bytes, to be sent in any way.
struct IpcBufferHandle {
  CUipcMemHandle allocation;
  std::size_t offset;
  std::size_t size;
};

/// A value that a fill can repeat.
template <class T>
concept FillValue = std::is_trivially_copyable_v<T> && (sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4);

/// Untyped memory that kernels can address. Keeps its context alive.
/// Members throw DriverError, and ArgumentError where sizes disagree.
class Buffer : public Handle<BufferView> {
 public:
  Buffer() = default;
  /// Allocates. Zero bytes give the address 0.
  Buffer(const Context& context, std::size_t bytes, MemoryKind kind = MemoryKind::device);

  /// Wraps memory that culite does not free. `lender` is kept alive with it, and until the work that culite
  /// has queued on it is done. Its owner may use it on any stream, so a call with no stream waits for them
  /// all.
  static Buffer borrow(const Context& context, CUdeviceptr address, std::size_t bytes, Owner lender = nullptr,
                       MemoryKind kind = MemoryKind::device);
  /// For culite's own allocators and bindings. `memory` must keep the context alive.
  Buffer(CUcontext context, CUdeviceptr address, std::size_t bytes, MemoryKind kind, detail::Tracked memory)
      : Handle({address, memory.usage, bytes, context, kind}, std::move(memory.owner)) {}

  [[nodiscard]] MemoryKind kind() const { return view().kind; }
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
  void copy_from(const Buffer& source, Ordering stream = {}) const { copy(side(), source.side(), stream); }
  template <HostRange Range>
  void copy_from(const Range& source, Ordering stream = {}) const {
    copy(side(), side_of(std::as_bytes(std::span(source))), stream);
  }
  template <HostRange Range>
  void copy_to(Range&& destination, Ordering stream = {}) const {
    copy(side_of(std::as_writable_bytes(std::span(destination))), side(), stream);
  }

  /// The driver's own synchronous copy, on the legacy default stream. It returns once a host source may be
  /// used again. Later calls on the buffer wait for the rest.
  void stage_from(const Buffer& source) const { stage(source.side()); }
  template <HostRange Range>
  void stage_from(const Range& source) const {
    stage(side_of(std::as_bytes(std::span(source))));
  }

  /// The rows start at the beginning of each side, and must lie within it.
  void copy_from_2d(const Buffer& source, Rows rows, Ordering stream = {}) const {
    copy_rows(side(), source.side(), rows, stream);
  }
  template <HostRange Range>
  void copy_from_2d(const Range& source, Rows rows, Ordering stream = {}) const {
    copy_rows(side(), side_of(std::as_bytes(std::span(source))), rows, stream);
  }
  template <HostRange Range>
  void copy_to_2d(Range&& destination, Rows rows, Ordering stream = {}) const {
    copy_rows(side_of(std::as_writable_bytes(std::span(destination))), side(), rows, stream);
  }

  template <FillValue T>
  void fill(const T& value, Ordering stream = {}) const {
    fill_bytes(std::as_bytes(std::span(&value, 1)), stream);
  }
  template <FillValue T>
  void fill_2d(const T& value, Rows rows, Ordering stream = {}) const {
    fill_bytes(std::as_bytes(std::span(&value, 1)), stream, rows);
  }
  void fill_bytes(std::span<const std::byte> pattern, Ordering stream = {},
                  std::optional<Rows> rows = {}) const;

  /// For managed memory. No device means the host.
  void prefetch(std::optional<Device> device, StreamRef stream) const;
  void advise(CUmem_advise advice, std::optional<Device> device = {}) const;

  /// For device memory from allocate(), which must outlive its use in the other process.
  /// It waits for the work that is queued on the buffer.
  [[nodiscard]] IpcBufferHandle ipc_handle() const;
  static Buffer open_ipc(const Context& context, const IpcBufferHandle& handle);

 private:
  using Handle::Handle;

  /// One side of a copy.
  struct Side {
    CUdeviceptr address;
    std::size_t size;
    /// Null for a range of host memory.
    const Buffer* buffer;
  };
  [[nodiscard]] Side side() const { return {address(), size(), this}; }
  static Side side_of(std::span<const std::byte> host) {
    return {reinterpret_cast<CUdeviceptr>(host.data()), host.size(), nullptr};
  }
  void copy(const Side& to, const Side& from, const Ordering& stream) const;
  void copy_rows(const Side& to, const Side& from, const Rows& rows, const Ordering& stream) const;
  void stage(const Side& from) const;
  /// Returns whether the copy is known to have finished.
  static bool copy_synchronously(const Side& to, const Side& from);
};

/// One of the copies of Stream::copy_batch. Both sides have one size.
struct Copy {
  Buffer destination;
  Buffer source;
};

}  // namespace culite

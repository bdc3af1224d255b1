#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "culite/context.hpp"
#include "culite/context_scope.hpp"

namespace culite {

class Graph;
class GreenContext;
struct Copy;

/// When a wait for a value in memory ends.
enum class Until : std::uint8_t {
  at_least,  ///< The memory's value minus the given one is not negative, so that a counter may wrap around.
  equal,
  any_bit,  ///< The two have a set bit in common.
};

/// A queue of work on one context. Members throw DriverError.
class Stream : public Handle<detail::InContext<CUstream, "stream">> {
 public:
  Stream() = default;
  explicit Stream(const Context& context, StreamOptions options = {}) : Stream(create(context, options)) {}

  /// Wraps another library's stream, which culite never destroys. `lender` is kept alive with it.
  /// A default stream's handle means that of `context`, else of the current one, else of device 0.
  static Stream borrow(CUstream stream, Owner lender = nullptr, const Context& context = {});

  [[nodiscard]] CUstream get() const { return view().raw; }
  [[nodiscard]] Context context() const { return Context::borrow(view().context); }

  /// Waits for all work submitted so far.
  void synchronize() const {
    detail::ByHandle{view().context, get()}(driver::cuStreamSynchronize, get());
    detail::release_finished();
  }
  /// Whether all work submitted so far has finished.
  [[nodiscard]] bool done() const {
    return detail::ByHandle{view().context, get()}(driver::cuStreamQuery, get());
  }
  /// Makes later work wait for the event's latest recording. Does not block the host.
  void wait(const Event& event) const;
  /// Makes later work wait for what `other` has been given so far.
  void wait(const Stream& other) const;
  [[nodiscard]] int priority() const;

  /// Queues a store to `word`, which is 4 or 8 bytes of device or pinned memory.
  void write_value(const Buffer& word, std::uint64_t value) const;
  /// Makes later work wait for a value in such a word. Does not block the host. No other call is ordered
  /// behind the wait on account of `word`, so that one can write the value. So `word` must be culite's own,
  /// and not exported. Cannot be captured.
  void wait_value(const Buffer& word, std::uint64_t value, Until until = Until::at_least) const;

  /// Queues many copies with one call of the driver, from CUDA 12.8 on. They run in any order, so no
  /// destination may overlap another side.
  void copy_batch(std::span<const Copy> copies) const;

  /// Calls `function` on a thread of the driver once the work before it is done. It must not use
  /// CUDA, but may drop culite objects. What it throws goes to the release error handler.
  void add_callback(std::function<void()> function) const;

  /// Allocates from the device's current pool, in this stream's order. See MemoryPool::allocate.
  [[nodiscard]] Buffer allocate(std::size_t bytes) const;

  /// Returns the graph of the work that `submit` gives this stream, and the streams that come to
  /// wait for it, instead of running that work. A launch with no stream on this thread is taken too.
  /// However it fails, the stream is usable afterwards.
  [[nodiscard]] Graph capture(const std::function<void()>& submit) const;
  [[nodiscard]] bool capturing() const;

 private:
  friend class GreenContext;
  using Handle::Handle;
  static Stream create(const Context& context, StreamOptions options);
};

/// Names a stream for one call and owns nothing. The default, like a null handle, is no stream: the call
/// then runs on the legacy default stream, in order with all other work on its buffers.
class StreamRef {
 public:
  StreamRef() = default;
  StreamRef(CUstream stream) noexcept : stream_(stream) {}
  StreamRef(const Stream& stream) : stream_(stream.get() == nullptr ? CU_STREAM_LEGACY : stream.get()) {}

  [[nodiscard]] CUstream get() const noexcept { return stream_; }
  [[nodiscard]] bool is_named() const noexcept { return stream_ != nullptr; }

 private:
  CUstream stream_ = nullptr;
};

}  // namespace culite

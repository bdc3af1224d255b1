#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "culite/device.hpp"
#include "culite/handle.hpp"

namespace culite {

struct ContextView {
  static constexpr const char* noun = "context";
  CUcontext raw;
  [[nodiscard]] bool empty() const noexcept { return raw == nullptr; }
};

/// A CUDA context. Only make_current() changes which one is current: every other call in culite
/// switches to its object's context if it must, and back. Members throw DriverError.
class Context : public Handle<ContextView> {
 public:
  Context() = default;

  /// Makes a context of its own on `device`, with the driver's CU_CTX_ flags. It is not made current.
  static Context create(Device device, unsigned flags = 0);

  /// Wraps a raw context. One that create() made is shared; any other stays its owner's.
  static Context borrow(CUcontext context) {
    return {{context}, created_.load(std::memory_order_relaxed) == 0 ? nullptr : find_owner(context)};
  }

  /// This thread's current context; empty if there is none.
  static Context current() {
    CUcontext context = nullptr;
    driver::cuCtxGetCurrent(&context);
    return borrow(context);
  }

  [[nodiscard]] CUcontext get() const { return view().raw; }

  /// Never needed, but it saves later calls on this thread from switching.
  void make_current() const { driver::cuCtxSetCurrent(get()); }

  [[nodiscard]] Device device() const;
  [[nodiscard]] Stream stream(StreamOptions options = {}) const;
  [[nodiscard]] Event event(EventOptions options = {}) const;
  [[nodiscard]] Buffer allocate(std::size_t bytes) const;
  /// Page-locked host memory, which kernels can address too.
  [[nodiscard]] Buffer allocate_pinned(std::size_t bytes) const;
  /// Memory that migrates between host and device.
  [[nodiscard]] Buffer allocate_managed(std::size_t bytes) const;
  void synchronize() const;

  /// The device's free memory, in bytes.
  [[nodiscard]] std::size_t free_memory() const;
  /// The lowest and the highest stream priority, in that order.
  [[nodiscard]] std::pair<int, int> priority_range() const;

  /// Lets this context's kernels address `peer`'s memory, or stops that. Repeating either is fine.
  void enable_peer_access(const Context& peer) const;
  void disable_peer_access(const Context& peer) const;

  bool operator==(const Context& other) const noexcept {
    return view_or_empty().raw == other.view_or_empty().raw;
  }

 private:
  using Handle::Handle;
  static Owner find_owner(CUcontext context);

  static inline constinit std::atomic<int> created_{0};
};

}  // namespace culite

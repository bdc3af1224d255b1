#pragma once

#include <cstddef>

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

  /// Wraps a context without owning it.
  static Context borrow(CUcontext context) { return {{context}, nullptr}; }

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
  void synchronize() const;

  bool operator==(const Context& other) const noexcept {
    return view_or_empty().raw == other.view_or_empty().raw;
  }

 private:
  using Handle::Handle;
};

}  // namespace culite

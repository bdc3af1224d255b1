#pragma once

#include "culite/detail/resource.hpp"
#include "culite/driver.hpp"

namespace culite {

/// Makes a context current until the end of the scope, then restores what was current, even
/// nothing. Where the context is current already, it costs one cuCtxGetCurrent.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) { enter(context); }

  /// Before a release: a failure to switch is reported, not thrown, so the release is still tried.
  static constexpr struct ForRelease {
  } for_release{};
  ContextScope(CUcontext context, ForRelease /*tag*/) noexcept {
    try {
      enter(context);
    } catch (...) {
      detail::report_release_failure();
    }
  }

  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    if (pushed_) [[unlikely]] {
      pop();
    }
  }

 private:
  void enter(CUcontext context) {
    CUcontext current = nullptr;
    driver::cuCtxGetCurrent(&current);
    if (current != context) [[unlikely]] {
      driver::cuCtxPushCurrent(context);
      pushed_ = true;
    }
  }
  static void pop() noexcept;

  bool pushed_ = false;
};

}  // namespace culite

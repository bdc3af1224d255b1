#pragma once

#include "culite/driver.hpp"

namespace culite {

/// Makes a context current until the end of the scope, then restores what was current, even
/// nothing. Where the context is current already, it costs one cuCtxGetCurrent.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) {
    CUcontext current = nullptr;
    driver::cuCtxGetCurrent(&current);
    if (current != context) [[unlikely]] {
      driver::cuCtxPushCurrent(context);
      pushed_ = true;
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
  static void pop() noexcept;

  bool pushed_ = false;
};

}  // namespace culite

#pragma once

#include <string>

#include "culite/context.hpp"
#include "culite/context_scope.hpp"

namespace culite::detail {

/// The scope of a call that allocates or frees. Such a call would ruin another library's stream
/// capture, in any thread, unless this thread is in the relaxed capture mode.
class AllocationScope {
 public:
  explicit AllocationScope(CUcontext context) : context_(context) {
    release_deferred();
    driver::cuThreadExchangeStreamCaptureMode(&mode_);
    exchanged_ = true;
  }
  AllocationScope(CUcontext context, ContextScope::ForRelease tag) noexcept : context_(context, tag) {
    exchanged_ = exchange();
  }
  AllocationScope(const AllocationScope&) = delete;
  AllocationScope& operator=(const AllocationScope&) = delete;
  ~AllocationScope() {
    if (exchanged_) exchange();
  }

 private:
  bool exchange() noexcept {
    try {
      driver::cuThreadExchangeStreamCaptureMode(&mode_);
      return true;
    } catch (...) {
      report_release_failure();
      return false;
    }
  }

  ContextScope context_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool exchanged_ = false;
};

/// Returns an owner that calls `release` in an AllocationScope of `context`, which it keeps alive.
template <class Release>
Owner own_allocation(const Context& context, Release release) {
  return own([context, release = std::move(release)] {
    const AllocationScope scope{context.get(), ContextScope::for_release};
    release();
  });
}

inline std::string describe_allocation(std::size_t bytes) {
  return "allocating " + std::to_string(bytes) + " bytes";
}

}  // namespace culite::detail

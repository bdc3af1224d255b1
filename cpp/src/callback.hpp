#pragma once

#include <functional>

#include "culite/detail/resource.hpp"
#include "culite/detail/stall.hpp"

namespace culite::detail {

/// Marks the thread, so that the objects which the callback drops are released later.
template <class Body>
void as_host_callback(const Body& body) noexcept {
  ++running_callbacks;
  in_host_callback() = true;
  try {
    body();
  } catch (...) {
    report_release_failure();
  }
  in_host_callback() = false;
  --running_callbacks;
}

struct Callback {
  explicit Callback(std::function<void()> given) : function(std::move(given)) {}

  /// First, as it must outlast what the function has captured.
  Stall stall;
  std::function<void()> function;
};

/// The CUhostFn for a Callback that is kept by its graph.
void run_kept_callback(void* callback) noexcept;

}  // namespace culite::detail

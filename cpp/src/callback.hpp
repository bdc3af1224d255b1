#pragma once

#include <cuda.h>

#include <functional>

#include "culite/detail/resource.hpp"

namespace culite::detail {

using Callback = std::function<void()>;

/// The CUhostFn for a Callback that is kept by its graph.
void run_kept_callback(void* callback) noexcept;

/// Returns false unless `stream` is capturing. Another library's graph lives for an unknown time,
/// so for it the callback is kept until the process ends.
bool keep_callback_if_captured(CUstream stream, const Owner& callback);

}  // namespace culite::detail

#pragma once

#include <cuda.h>

#include <span>

#include "culite/detail/resource.hpp"

namespace culite::detail {

/// Whether any thread is inside Stream::capture. All that a launch pays for captures otherwise.
inline bool any_capture() noexcept { return open_captures.load(std::memory_order_relaxed) != 0; }

/// If `stream` is part of one of culite's captures, hands `owners` to its graph.
void keep_if_captured(CUcontext context, CUstream stream, std::span<const Owner> owners);

}  // namespace culite::detail

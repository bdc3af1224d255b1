#pragma once

#include <cuda.h>

#include <span>
#include <vector>

#include "culite/detail/resource.hpp"

namespace culite::detail {

/// Whether both keep the same thing alive, whatever they point to.
inline bool same_owner(const Owner& a, const Owner& b) noexcept {
  return !a.owner_before(b) && !b.owner_before(a);
}

/// Adds `owner`, unless it is among the latest: the same kernel and buffers tend to come again and again.
void keep_once(std::vector<Owner>& kept, const Owner& owner);

/// Whether any thread is inside Stream::capture. All that a launch pays for captures otherwise.
inline bool any_capture() noexcept { return open_captures.load(std::memory_order_relaxed) != 0; }

/// If `stream` is part of one of culite's captures, hands `owners` to its graph.
void keep_if_captured(CUcontext context, CUstream stream, std::span<const Owner> owners);

}  // namespace culite::detail

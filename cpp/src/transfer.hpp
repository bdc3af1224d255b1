#pragma once

#include "culite/buffer.hpp"

namespace culite::detail {

// The checks that copies and fills share between streams and graphs. They throw ArgumentError.

void check_same_size(std::size_t destination, std::size_t source);

/// `rows` must not be empty, and has both pitches.
void check_apart(CUdeviceptr destination, CUdeviceptr source, const Rows& rows);

CUDA_MEMCPY3D plan_copy_node(const Buffer& destination, const Buffer& source);

/// The whole buffer where there are no `rows`.
CUDA_MEMSET_NODE_PARAMS plan_fill(const Buffer& buffer, std::span<const std::byte> pattern,
                                  const std::optional<Rows>& rows);

}  // namespace culite::detail

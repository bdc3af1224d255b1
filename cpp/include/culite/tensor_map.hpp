#pragma once

#include <cstdint>
#include <vector>

#include "culite/buffer.hpp"

namespace culite {

/// A tensor in a buffer. As in the driver, every list runs from the innermost dimension outwards.
struct TensorLayout {
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  /// In elements.
  std::vector<std::uint64_t> sizes;
  /// In bytes, for all dimensions but the innermost. Empty for a dense tensor.
  std::vector<std::uint64_t> strides;
  /// The step between the elements that are copied. Empty for all of them.
  std::vector<std::uint32_t> element_strides;
  CUtensorMapInterleave interleave = CU_TENSOR_MAP_INTERLEAVE_NONE;
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapL2promotion l2_promotion = CU_TENSOR_MAP_L2_PROMOTION_NONE;
  CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
};

/// What an im2col copy reads. A corner has an offset for each spatial dimension, or for the wide
/// form one, for the width.
struct Im2colBox {
  std::vector<int> lower_corner;
  std::vector<int> upper_corner;
  std::uint32_t channels = 0;
  std::uint32_t pixels = 0;
};

/// The descriptor of a tensor for the bulk copy engine (compute capability 9.0 and later), passed
/// for a `const __grid_constant__ CUtensorMap` parameter. A value that keeps its buffer alive.
/// Throws ArgumentError for a tensor that does not fit the buffer, and DriverError.
class TensorMap {
 public:
  static TensorMap tiled(const Buffer& buffer, TensorLayout layout, const std::vector<std::uint32_t>& box);
  static TensorMap im2col(const Buffer& buffer, TensorLayout layout, const Im2colBox& box);
  /// For kernels of compute capability 10.0. Throws LibraryError if culite was built before CUDA 12.8.
  static TensorMap im2col_wide(const Buffer& buffer, TensorLayout layout, const Im2colBox& box,
                               bool w128 = false);

  [[nodiscard]] const CUtensorMap& get() const noexcept { return map_; }
  [[nodiscard]] const Owner& owner() const noexcept { return owner_; }

 private:
  explicit TensorMap(const Buffer& buffer) : owner_(buffer.owner()) {}

  CUtensorMap map_{};
  Owner owner_;
};

}  // namespace culite

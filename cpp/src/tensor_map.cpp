#include "culite/tensor_map.hpp"

#include <string>

#include "culite/context_scope.hpp"
#include "culite/error.hpp"

namespace culite {
namespace {

/// 0 for the packed types, whose strides must be given.
std::uint64_t element_bits(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8: return 8;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16:
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return 16;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
    case CU_TENSOR_MAP_DATA_TYPE_INT64:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return 64;
    default: return type <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ ? 32 : 0;
  }
}

/// The driver reads as many entries as the rank implies, whatever the list holds.
void check_length(const char* what, std::size_t given, std::size_t needed) {
  if (given != needed) {
    throw ArgumentError(std::string("a tensor map of this rank needs ") + std::to_string(needed) +
                        " entries in " + what + ", not " + std::to_string(given));
  }
}

/// Fills in the defaults, checks that the tensor lies within the buffer, and returns its rank.
unsigned complete(TensorLayout& layout, const Buffer& buffer, std::size_t least_rank) {
  const std::size_t rank = layout.sizes.size();
  if (rank < least_rank || rank > 5) {
    throw ArgumentError("this tensor map has " + std::to_string(least_rank) + " to 5 dimensions, not " +
                        std::to_string(rank));
  }
  const std::uint64_t row = layout.sizes[0] * element_bits(layout.type) / 8;
  if (layout.strides.empty()) {
    for (std::size_t i = 1; i < rank; ++i)
      layout.strides.push_back(i == 1 ? row : layout.strides.back() * layout.sizes[i - 1]);
  }
  if (layout.element_strides.empty()) layout.element_strides.assign(rank, 1);
  check_length("strides", layout.strides.size(), rank - 1);
  check_length("element_strides", layout.element_strides.size(), rank);

  // In floating point, which cannot wrap around.
  auto extent = static_cast<long double>(row);
  for (std::size_t i = 1; i < rank; ++i)
    extent +=
        (static_cast<long double>(layout.sizes[i]) - 1) * static_cast<long double>(layout.strides[i - 1]);
  if (extent > static_cast<long double>(buffer.size())) {
    throw ArgumentError("the tensor does not fit its buffer of " + std::to_string(buffer.size()) + " bytes");
  }
  // The driver wants a pointer even where it reads no stride.
  layout.strides.push_back(0);
  return static_cast<unsigned>(rank);
}

void check_corners(const Im2colBox& box, std::size_t needed) {
  check_length("lower_corner", box.lower_corner.size(), needed);
  check_length("upper_corner", box.upper_corner.size(), needed);
}

const char* limits() {
  return "the address and strides must be multiples of 16 bytes, and the box within the driver's limits";
}

}  // namespace

TensorMap TensorMap::tiled(const Buffer& buffer, TensorLayout layout, const std::vector<std::uint32_t>& box) {
  const unsigned rank = complete(layout, buffer, 1);
  check_length("box", box.size(), rank);
  TensorMap made{buffer};
  const ContextScope scope{buffer.view().context};
  driver::cuTensorMapEncodeTiled.about(limits, &made.map_, layout.type, rank, buffer.data(),
                                       layout.sizes.data(), layout.strides.data(), box.data(),
                                       layout.element_strides.data(), layout.interleave, layout.swizzle,
                                       layout.l2_promotion, layout.fill);
  return made;
}

TensorMap TensorMap::im2col(const Buffer& buffer, TensorLayout layout, const Im2colBox& box) {
  const unsigned rank = complete(layout, buffer, 3);
  check_corners(box, rank - 2);
  TensorMap made{buffer};
  const ContextScope scope{buffer.view().context};
  driver::cuTensorMapEncodeIm2col.about(
      limits, &made.map_, layout.type, rank, buffer.data(), layout.sizes.data(), layout.strides.data(),
      box.lower_corner.data(), box.upper_corner.data(), box.channels, box.pixels,
      layout.element_strides.data(), layout.interleave, layout.swizzle, layout.l2_promotion, layout.fill);
  return made;
}

TensorMap TensorMap::im2col_wide(const Buffer& buffer, TensorLayout layout, const Im2colBox& box,
                                 [[maybe_unused]] bool w128) {
  [[maybe_unused]] const unsigned rank = complete(layout, buffer, 3);
  check_corners(box, 1);
#if CUDA_VERSION >= 12080
  TensorMap made{buffer};
  const ContextScope scope{buffer.view().context};
  driver::cuTensorMapEncodeIm2colWide.about(
      limits, &made.map_, layout.type, rank, buffer.data(), layout.sizes.data(), layout.strides.data(),
      box.lower_corner[0], box.upper_corner[0], box.channels, box.pixels, layout.element_strides.data(),
      layout.interleave, w128 ? CU_TENSOR_MAP_IM2COL_WIDE_MODE_W128 : CU_TENSOR_MAP_IM2COL_WIDE_MODE_W,
      layout.swizzle, layout.l2_promotion, layout.fill);
  return made;
#else
  throw LibraryError(
      "cuTensorMapEncodeIm2colWide needs culite to be built with the headers of CUDA 12.8 or later");
#endif
}

}  // namespace culite

// Tensor maps: the documented limits are checked, and the result describes nothing.
#include <algorithm>
#include <utility>

#include "api.hpp"
#include "context.hpp"

namespace null_driver {
namespace {

/// What all kinds of map are told.
struct Tensor {
  CUtensorMapDataType type;
  cuuint32_t rank;
  void* address;
  const cuuint64_t* extents;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

std::size_t element_size(CUtensorMapDataType type) {
  // In the order of the enumeration. The packed types that follow need a later device.
  constexpr std::array<std::size_t, 13> sizes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  require(static_cast<std::size_t>(type) < sizes.size());
  return sizes[type];
}

void check_layout(const Tensor& tensor) {
  const std::size_t alignment = tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16;
  require(tensor.rank >= (tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_NONE ? 1U : 3U) && tensor.rank <= 5);
  require(tensor.address != nullptr && reinterpret_cast<std::uintptr_t>(tensor.address) % alignment == 0);
  require(tensor.extents != nullptr && tensor.steps != nullptr &&
          (tensor.strides != nullptr || tensor.rank == 1));
  for (std::size_t i = 0; i < tensor.rank; ++i) {
    require(tensor.extents[i] > 0 && tensor.extents[i] <= (1ULL << 32U) && tensor.steps[i] > 0 &&
            tensor.steps[i] <= 8);
    if (i > 0) require(tensor.strides[i - 1] % alignment == 0 && tensor.strides[i - 1] < (1ULL << 40U));
  }
}

/// `inner` is the number of elements in the box's innermost dimension.
void encode(CUtensorMap* map, const Tensor& tensor, cuuint32_t inner) {
  current_context();
  // The header asks for an address aligned to 64 bytes, but the real driver takes cuda.bindings' own.
  require(map != nullptr);
  check_layout(tensor);
  require(tensor.interleave <= CU_TENSOR_MAP_INTERLEAVE_32B && tensor.swizzle <= CU_TENSOR_MAP_SWIZZLE_128B &&
          tensor.promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  require(tensor.interleave != CU_TENSOR_MAP_INTERLEAVE_32B || tensor.swizzle == CU_TENSOR_MAP_SWIZZLE_32B);
  require(tensor.fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE || tensor.type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16);
  const std::size_t bytes = inner * element_size(tensor.type);
  if (tensor.interleave == CU_TENSOR_MAP_INTERLEAVE_NONE) {
    require(bytes % 16 == 0 &&
            (tensor.swizzle == CU_TENSOR_MAP_SWIZZLE_NONE || bytes <= (16U << tensor.swizzle)));
  }
  auto* words = reinterpret_cast<cuuint64_t*>(map);
  std::fill_n(words, CU_TENSOR_MAP_NUM_QWORDS, 0);
  words[0] = reinterpret_cast<std::uintptr_t>(tensor.address);
}

}  // namespace

NULL_API(cuTensorMapEncodeTiled, 12000, , CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
         void* address, const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
         const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
         CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return serve([&] {
    require(box != nullptr && rank >= 1 && rank <= 5);
    for (std::size_t i = 0; i < rank; ++i) require(box[i] > 0 && box[i] <= 256);
    encode(map, {type, rank, address, extents, strides, steps, interleave, swizzle, promotion, fill}, box[0]);
  });
}

NULL_API(cuTensorMapEncodeIm2col, 12000, , CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
         void* address, const cuuint64_t* extents, const cuuint64_t* strides, const int* lower,
         const int* upper, cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps,
         CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
         CUtensorMapFloatOOBfill fill) {
  return serve([&] {
    require(rank >= 3 && rank <= 5 && lower != nullptr && upper != nullptr && extents != nullptr);
    require(channels > 0 && channels <= 256 && pixels > 0 && pixels <= 1024);
    // A corner's offsets share 16 bits.
    const int bound = 1 << (16 / (rank - 2) - 1);
    for (std::size_t i = 0; i < rank - 2; ++i) {
      require(lower[i] >= -bound && lower[i] < bound && upper[i] >= -bound && upper[i] < bound);
      require(std::cmp_greater(extents[i + 1], lower[i] - upper[i]));
    }
    encode(map, {type, rank, address, extents, strides, steps, interleave, swizzle, promotion, fill},
           channels);
  });
}

#if CUDA_VERSION >= 12080
// An H100's driver encodes these too, though only later devices can use them.
NULL_API(cuTensorMapEncodeIm2colWide, 12080, , CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
         void* address, const cuuint64_t* extents, const cuuint64_t* strides, int /*lower*/, int /*upper*/,
         cuuint32_t channels, cuuint32_t pixels, const cuuint32_t* steps, CUtensorMapInterleave interleave,
         CUtensorMapIm2ColWideMode /*mode*/, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
         CUtensorMapFloatOOBfill fill) {
  return serve([&] {
    require(rank >= 3 && channels > 0 && channels <= 256 && pixels > 0 && pixels <= 1024);
    encode(map, {type, rank, address, extents, strides, steps, interleave, swizzle, promotion, fill},
           channels);
  });
}
#endif

}  // namespace null_driver

// How many blocks and clusters fit on the device. Registers are not counted.

#include <algorithm>
#include <utility>

#include "api.hpp"
#include "launch.hpp"
#include "memory.hpp"

namespace null_driver {
namespace {

std::uint64_t volume(const std::array<unsigned, 3>& extent) {
  return std::uint64_t{extent[0]} * extent[1] * extent[2];
}

int resident_blocks(const Function& function, std::uint64_t threads, std::size_t shared_memory) {
  require(threads > 0);
  if (threads > limits::threads_per_block || std::cmp_greater(shared_memory, function.max_shared_memory))
    return 0;
  const std::size_t shared = shared_memory + static_cast<std::size_t>(function.static_shared_memory +
                                                                      limits::reserved_shared_memory);
  return std::min({limits::blocks_per_multiprocessor,
                   static_cast<int>(limits::threads_per_multiprocessor / round_up(threads, limits::warp)),
                   static_cast<int>(limits::shared_memory_per_multiprocessor / round_up(shared, 128))});
}

int device_blocks(const Function& function, const LaunchShape& shape) {
  return resident_blocks(function, volume(shape.block), shape.shared_memory) * limits::multiprocessors;
}

}  // namespace

LaunchOptions::LaunchOptions(const CUlaunchConfig& config) {
  require(config.numAttrs == 0 || config.attrs != nullptr);
  for (unsigned i = 0; i < config.numAttrs; ++i) set(config.attrs[i].id, config.attrs[i].value);
}

void LaunchOptions::set(CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: cooperative = value.cooperative != 0; break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      break;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
      programmatic = value.programmaticStreamSerializationAllowed != 0;
      break;
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
      priority = std::clamp(value.priority, limits::highest_priority, 0);
      break;
    // The others affect only how a kernel runs.
    default: break;
  }
}

CUlaunchAttributeValue LaunchOptions::get(CUlaunchAttributeID id) const {
  CUlaunchAttributeValue value{};
  switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: value.cooperative = cooperative ? 1 : 0; break;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
      value.clusterDim = {cluster[0], cluster[1], cluster[2]};
      break;
    case CU_LAUNCH_ATTRIBUTE_PRIORITY: value.priority = priority; break;
    default: throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
  return value;
}

void LaunchOptions::check(const Function& function, const LaunchShape& shape) const {
  if (cluster != std::array<unsigned, 3>{}) {
    const unsigned limit = function.large_clusters ? limits::largest_cluster : limits::portable_cluster;
    for (std::size_t i = 0; i < cluster.size(); ++i) {
      require(cluster[i] > 0 && cluster[i] <= limit && shape.grid[i] % cluster[i] == 0,
              CUDA_ERROR_INVALID_CLUSTER_SIZE);
    }
    require(volume(cluster) <= limit, CUDA_ERROR_INVALID_CLUSTER_SIZE);
  }
  require(!cooperative || std::cmp_less_equal(volume(shape.grid), device_blocks(function, shape)),
          CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

NULL_API(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, , int* blocks, CUfunction function, int threads,
         std::size_t shared_memory) {
  return serve([&] {
    require(threads > 0);
    deref(blocks) =
        resident_blocks(get_function(function), static_cast<std::uint64_t>(threads), shared_memory);
  });
}

NULL_API(cuOccupancyMaxPotentialBlockSize, 6050, , int* grid, int* block, CUfunction handle,
         CUoccupancyB2DSize shared_memory_for, std::size_t shared_memory, int limit) {
  return serve([&] {
    const auto& function = get_function(handle);
    require(grid != nullptr && block != nullptr && limit >= 0);
    constexpr int largest = limits::threads_per_block;
    *grid = *block = 0;
    for (int threads = limit == 0 ? largest : std::min(limit, largest); threads > 0;
         threads = (threads - 1) / limits::warp * limits::warp) {
      const std::size_t shared = shared_memory_for == nullptr ? shared_memory : shared_memory_for(threads);
      const int blocks =
          resident_blocks(function, static_cast<std::uint64_t>(threads), shared) * limits::multiprocessors;
      if (blocks * threads <= *grid * *block) continue;
      *grid = blocks;
      *block = threads;
    }
  });
}

NULL_API(cuOccupancyMaxActiveClusters, 11070, , int* clusters, CUfunction handle,
         const CUlaunchConfig* config) {
  return serve([&] {
    const auto& function = get_function(handle);
    const LaunchOptions options{deref(config)};
    const LaunchShape shape = shape_of(*config);
    options.check(function, shape);
    require(volume(options.cluster) > 0, CUDA_ERROR_INVALID_CLUSTER_SIZE);
    deref(clusters) = device_blocks(function, shape) / static_cast<int>(volume(options.cluster));
  });
}

}  // namespace null_driver

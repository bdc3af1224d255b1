#pragma once

#include "state.hpp"

namespace null_driver {

struct LaunchShape {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_memory;
};

/// For a CUlaunchConfig or a kernel node's parameters.
template <class Config>
LaunchShape shape_of(const Config& config) {
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes};
}

/// A launch as a graph keeps it.
struct Launch {
  CUfunction function = nullptr;
  LaunchShape shape{};
  std::vector<std::byte> arguments;
};

/// Checks a launch as the real driver does, and copies its arguments to `packed`.
void read_launch(CUfunction handle, const LaunchShape& shape, void** parameters, void** extra,
                 std::vector<std::byte>& packed);

}  // namespace null_driver

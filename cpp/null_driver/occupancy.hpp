#pragma once

#include "launch.hpp"
#include "module.hpp"

namespace null_driver {

/// The launch attributes that limit a launch's shape.
struct LaunchOptions {
  bool cooperative = false;
  /// All zero for a launch without clusters.
  std::array<unsigned, 3> cluster{};

  LaunchOptions() = default;
  explicit LaunchOptions(const CUlaunchConfig& config);

  void set(CUlaunchAttributeID id, const CUlaunchAttributeValue& value);
  /// Fails if the device cannot run `shape` in this way.
  void check(const Function& function, const LaunchShape& shape) const;
};

}  // namespace null_driver

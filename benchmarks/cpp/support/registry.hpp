#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/export.hpp"

namespace launchbench {

/// One case on one path, set up and ready. It owns what it needs through the captures of `run`.
struct Operation {
  /// Does the operation `count` times, checking every status, and returns the last result if it
  /// has one. The paired sampler and Google Benchmark both time this one function.
  std::function<std::uint64_t(std::size_t count)> run;
  /// The device pointers of both argument sets, for the check of the effect.
  std::vector<CUdeviceptr> pointers;
};

struct Path {
  std::string name;
  std::function<Operation()> make;
};

struct Case {
  std::string name;
  /// Operations in one timing: long beside the timer, and short of the launch queue.
  std::size_t batch;
  /// Runs an operation of any path or language, and throws unless it had the case's effect.
  std::function<void(const Operation&)> verify;
  /// Both sets of a launch case's arguments, packed; empty where they are pointers.
  std::vector<std::byte> arguments;
  std::vector<Path> paths;
};

// All of these throw std::runtime_error.

/// In the catalogue's order, with the driver paths and any that were added since.
LAUNCHBENCH_EXPORT std::vector<Case>& cases();
LAUNCHBENCH_EXPORT Case& find_case(std::string_view name);

/// Sets a path up and checks its effect.
LAUNCHBENCH_EXPORT Operation prepare(const Case& which, std::string_view path);

/// Warms the caches with a few operations, and returns the nanoseconds that `count` more take.
/// Then drains the stream, so that the queue never fills and a failed launch is never a timing.
LAUNCHBENCH_EXPORT std::int64_t time_batch(const Operation& operation, std::size_t count);

// Each group's file in driver/ has one of these, which gives its cases their check and baseline.
void add_driver_ctx_device();
void add_driver_launch();

}  // namespace launchbench

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/export.hpp"
#include "support/operation.hpp"

namespace launchbench {

/// How a batch is timed. The worker's catalogue.py describes these, and the members of Case.
enum class Timing : std::uint8_t { batch, calls, idle, signal, sustained, threads, process };

inline constexpr const char* synchronize_case = "stream.stream_synchronize";

struct Case {
  std::string name;
  std::size_t batch;
  Timing timing;
  std::string like;
  std::string method;
  std::size_t nodes;
  std::size_t repeat;
  std::size_t threads;
  bool synchronize;
  bool needs_gpu;
  /// Runs an operation of any path or language, and throws unless it had the case's effect. Without
  /// one, the operation leaves nothing behind to look at, and only its statuses are checked.
  std::function<void(const Operation&)> verify;
  /// Both sets of a launch case's arguments, packed.
  std::function<std::vector<std::byte>()> arguments;
};

/// What a round times: one operation, or one for each thread.
struct Prepared {
  Timing timing;
  std::vector<Operation> operations;
};

// All of these throw std::runtime_error.

/// In the catalogue's order. The first call also adds the baseline's paths, which give the cases their
/// checks.
LAUNCHBENCH_EXPORT std::vector<Case>& cases();
LAUNCHBENCH_EXPORT Case& find_case(std::string_view name);

/// The case whose operation and check `which` uses: itself, or the one that it is like.
LAUNCHBENCH_EXPORT const Case& origin_of(const Case& which);

/// Runs the case's check on an operation of testbed().stream.
void verify(const Case& which, const Operation& operation);

/// Sets a path up and checks its effect.
LAUNCHBENCH_EXPORT Prepared prepare(const Case& which, const std::string& path);

/// The same with no work in it, whose time is that of the loops and the timer.
LAUNCHBENCH_EXPORT Prepared prepare_empty(const Case& which);

/// The driver's own launches of the kernel that each run of `operation` launches, with the same grid, block
/// and arguments. What those point to must outlive the result.
Operation same_launch(const Operation& operation);

}  // namespace launchbench

// The `driver` path. Each file also gives its cases the check of their effect, which every other
// path must pass too.
#pragma once

#include <array>
#include <span>
#include <string>

#include "support/launch_case.hpp"
#include "support/path.hpp"
#include "support/raw_driver.hpp"
#include "support/registry.hpp"

namespace launchbench {

void add_driver_ctx_device(Path& path);
void add_driver_launch(Path& path);
void add_driver_everyday(Path& path);
void add_driver_ladder(Path& path);
void add_driver_event_stream(Path& path);
void add_driver_memory(Path& path);
void add_driver_module_nvrtc(Path& path);
void add_driver_tensormap(Path& path);
void add_driver_graph(Path& path);
void start_driver(const Startup& startup);

/// Returns the case, to be given its check.
inline Case& add_case(Path& path, const char* name, Make make) {
  path.add(name, std::move(make));
  return find_case(name);
}

Held<CUdeviceptr> allocate(std::size_t bytes);

/// Returns the graph of what `submit` puts into the stream.
Held<CUgraph> capture(CUstream stream, const std::function<void()>& submit);

/// Throws "wrong effect: `problem`" unless the condition holds.
void expect(bool condition, const std::string& problem);
void expect_equal(std::uint64_t actual, std::uint64_t expected);

/// Throws, naming the first difference, unless the arguments' bytes are the expected ones.
void expect_arguments(const std::vector<std::span<const std::byte>>& given,
                      const std::vector<std::span<const std::byte>>& expected);

/// The pointer or handle that a path gave for its check. Throws if it gave none.
CUdeviceptr pointer_of(const Operation& operation, std::size_t index);

/// Checks on a GPU that `launch` makes a kernel store 1 at `target`.
void expect_store(CUdeviceptr target, const std::function<void()>& launch);

/// After so many launches of a kernel, a path launches it as it will in the timed loop. A replayed launch
/// is a plain one at first, and in a capture, so its effect is checked again then.
inline constexpr std::size_t settling_launches = 16;

/// On the null driver: the packed arguments of the last of `count` operations.
std::vector<std::byte> arguments_of_last(const Operation& operation, std::size_t count);

/// A launch as it reached the driver.
struct CapturedLaunch {
  CUgraphNode node;
  CUfunction function;
  std::string kernel;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_memory;
  /// Each parameter's bytes, which live as long as the graph.
  std::vector<std::span<const std::byte>> arguments;
};

/// What two operations put into the stream, in any order. Throws unless that is two kernels.
struct TwoLaunches {
  explicit TwoLaunches(const Operation& operation);

  Held<CUgraph> graph;
  std::array<CapturedLaunch, 2> launches;
};

struct ExpectedLaunch {
  const char* kernel;
  Attribute attribute;
  bool pre_packed;
  std::size_t count;
  /// Both sets. Empty where they are the operation's pointers.
  std::span<const std::byte> values;
};

/// Checks that two operations put exactly the expected kernel, shape, attribute and argument bytes
/// into a capture. Outside one, it checks the arguments again on the null driver, and on a GPU that the
/// kernel's store arrives.
void verify_launch(const Operation& operation, const ExpectedLaunch& expected);

}  // namespace launchbench

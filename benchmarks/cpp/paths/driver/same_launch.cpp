// The baseline of a plug-in's case that brings its own kernel.
#include "paths/driver/path.hpp"

namespace launchbench {

Operation same_launch(const Operation& operation) {
  struct Launch {
    CapturedLaunch captured;
    std::vector<void*> parameters;
  };
  const TwoLaunches seen{operation};
  std::array<Launch, 2> launches{{{seen.launches[0]}, {seen.launches[1]}}};
  for (auto& [captured, parameters] : launches) {
    for (const auto argument : captured.arguments)
      parameters.push_back(const_cast<std::byte*>(argument.data()));
  }
  // The graph holds the arguments' bytes.
  return {[graph = seen.graph, launches, launch = raw_driver().cuLaunchKernel,
           stream = testbed().stream](std::size_t count) mutable {
    for (std::size_t i = 0; i < count; ++i) {
      auto& [each, parameters] = launches[i % 2];
      check(launch(each.function, each.grid[0], each.grid[1], each.grid[2], each.block[0], each.block[1],
                   each.block[2], each.shared_memory, stream, parameters.data(), nullptr),
            "cuLaunchKernel");
    }
    return std::uint64_t{0};
  }};
}

}  // namespace launchbench

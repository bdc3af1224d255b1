#include "support/registry.hpp"

#include <chrono>
#include <stdexcept>

#include "support/testbed.hpp"

namespace launchbench {

std::vector<Case>& cases() {
  static std::vector<Case> all;
  if (all.empty()) {
    all = {
#include "cases.inc"
    };
    add_driver_ctx_device();
    add_driver_launch();
  }
  return all;
}

Case& find_case(std::string_view name) {
  for (Case& candidate : cases()) {
    if (candidate.name == name) return candidate;
  }
  throw std::runtime_error("the catalogue has no case " + std::string(name));
}

Operation prepare(const Case& which, std::string_view path) {
  testbed();
  for (const Path& candidate : which.paths) {
    if (candidate.name != path) continue;
    Operation operation = candidate.make();
    which.verify(operation);
    return operation;
  }
  throw std::runtime_error(which.name + " has no path " + std::string(path));
}

std::int64_t time_batch(const Operation& operation, std::size_t count) {
  using Clock = std::chrono::steady_clock;
  operation.run(count / 16);
  const auto start = Clock::now();
  operation.run(count);
  const auto end = Clock::now();
  drain();
  return std::chrono::nanoseconds(end - start).count();
}

}  // namespace launchbench

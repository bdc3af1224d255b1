#include "support/gbench.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>

#include "culite_path/path.hpp"
#include "support/registry.hpp"
#include "support/testbed.hpp"

namespace launchbench {
namespace {

bool any_failed = false;

/// An iteration is one operation. The time is taken by hand, so that draining stays out of it.
void measure(benchmark::State& state, const Case& which, const std::string& path) {
  try {
    const Operation operation = prepare(which, path);
    while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(which.batch))) {
      state.SetIterationTime(static_cast<double>(time_batch(operation, which.batch)) * 1e-9);
    }
    if (describe_testbed().at("driver_kind") == "null") state.SetLabel("null driver");
  } catch (const std::exception& error) {
    any_failed = true;
    state.SkipWithError(error.what());
  }
}

bool only_lists(int argc, char** argv) {
  return std::any_of(argv, argv + argc, [](std::string_view flag) {
    return flag == "--benchmark_list_tests" || flag == "--benchmark_list_tests=true" ||
           flag == "--benchmark_list_tests=1";
  });
}

}  // namespace

int run_group(std::string_view group, int argc, char** argv) {
  const bool needs_driver = !only_lists(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    if (needs_driver) {
      auto facts = describe_testbed();
      facts.erase("driver_library");
      for (const auto& [name, value] : facts) benchmark::AddCustomContext(name, value);
    }
    lb_add_path();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\nWith no GPU, set LD_LIBRARY_PATH to the null driver's folder.\n", argv[0],
                 error.what());
    return 3;
  }
  for (const Case& which : cases()) {
    if (!which.name.starts_with(std::string(group) + ".")) continue;
    for (const Path& path : which.paths) {
      const auto run = [&](benchmark::State& state) { measure(state, which, path.name); };
      // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns what it registers
      benchmark::RegisterBenchmark((which.name + "/" + path.name).c_str(), run)->UseManualTime();
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return any_failed ? 3 : 0;
}

}  // namespace launchbench

#include "support/startup.hpp"

#include <chrono>

#include "support/registry.hpp"

namespace launchbench {

std::map<std::string, void (*)(const Startup&)>& startups() {
  static std::map<std::string, void (*)(const Startup&)> all;
  return all;
}

std::map<std::string, std::int64_t> time_startup(const std::string& path, const std::string& cache_folder,
                                                 bool cached) {
  using Clock = std::chrono::steady_clock;
  cases();
  if (!startups().contains(path)) throw Unsupported("this build has no " + path + " path");
  const auto start = startups().at(path);
  std::map<std::string, std::int64_t> steps;
  auto begun = Clock::now();
  start({cache_folder, cached, [&](const char* step) {
           steps[step] = std::chrono::nanoseconds(Clock::now() - begun).count();
           begun = Clock::now();
         }});
  return steps;
}

}  // namespace launchbench

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "support/export.hpp"

namespace launchbench {

/// What a fresh process is to do on its way to a first launch.
struct Startup {
  /// Empty for the first process. A second one with `cached` set finds what the first left there.
  std::string cache_folder;
  bool cached = false;
  /// To be called at the end of each step, with its name in the catalogue; "compile" for both kinds.
  std::function<void(const char* step)> done;
};

/// Each path's way from nothing to a first launch.
LAUNCHBENCH_EXPORT std::map<std::string, void (*)(const Startup&)>& startups();

/// Returns the nanoseconds of each step. CUDA must not have started. Throws std::runtime_error.
LAUNCHBENCH_EXPORT std::map<std::string, std::int64_t> time_startup(const std::string& path,
                                                                    const std::string& cache_folder,
                                                                    bool cached);

}  // namespace launchbench

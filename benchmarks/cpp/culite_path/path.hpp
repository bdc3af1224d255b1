#pragma once

#include "support/registry.hpp"
#include "support/startup.hpp"

/// Adds the `culite` path to the baseline's cases. Starts no CUDA.
extern "C" LAUNCHBENCH_EXPORT void lb_add_culite();

namespace launchbench {

void add_culite_ctx_device();
void add_culite_launch();
void add_culite_resources();
void add_culite_code();
void start_culite(const Startup& startup);

inline void add_culite_path(std::string_view name, Make make) { add_path(name, "culite", std::move(make)); }

}  // namespace launchbench

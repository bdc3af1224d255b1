#pragma once

#include "support/export.hpp"

/// Adds the `culite` path to the baseline's cases. Starts no CUDA.
extern "C" LAUNCHBENCH_EXPORT void lb_add_path();

namespace launchbench {

void add_culite_ctx_device();
void add_culite_launch();

}  // namespace launchbench

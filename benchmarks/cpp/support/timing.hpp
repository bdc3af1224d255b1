#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/export.hpp"
#include "support/registry.hpp"

namespace launchbench {

// Times are nanoseconds of CLOCK_MONOTONIC. The worker's timers.py times Python in the same way.
// All of these throw std::runtime_error.

/// Warms the caches with a few operations, and returns the time of `calls.size()` more. Where the
/// calls are timed singly, their times go into `calls`. Then drains the stream, so that the queue
/// never fills and a failed launch is never a timing.
LAUNCHBENCH_EXPORT std::int64_t time_round(const Prepared& prepared, std::span<std::int64_t> calls);

/// The device's address of the host memory that wait_for_signal() watches.
LAUNCHBENCH_EXPORT CUdeviceptr signal_address();

/// Drains the stream and takes back any signal.
void reset_signal();

/// Returns when the signal was seen. Gives up after some seconds.
std::int64_t wait_for_signal();

/// The core for each launching thread. Without this, threads run wherever the system puts them.
void use_cores(std::vector<int> cores);

/// Makes the context current in this thread, and moves the thread to its core.
void enter_thread(std::size_t thread);

}  // namespace launchbench

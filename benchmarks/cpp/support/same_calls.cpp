// The baseline of a user's statement: a list of driver calls, which the worker's same_calls.py sets up.
#include <cuda.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <span>

#include "support/export.hpp"

/// Every parameter of these functions is an integer or a pointer, so each can be called as the longest is,
/// cuLaunchKernel: it reads the registers and words that it knows, and the caller clears the stack.
// NOLINTNEXTLINE(misc-use-internal-linkage): the exported function takes it
struct DriverCall {
  using Word = std::uintptr_t;
  CUresult (*function)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
  std::array<Word, 11> arguments;
};

/// Makes the calls so many times. Returns the nanoseconds that it took, or a failed call's status negated.
extern "C" LAUNCHBENCH_EXPORT std::int64_t lb_time_calls(const DriverCall* calls, std::size_t count,
                                                         std::size_t times) {
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t turn = 0; turn < times; ++turn) {
    for (const auto& [function, a] : std::span(calls, count)) {
      const CUresult status = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
      if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY) return -std::int64_t{status};
    }
  }
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/export.hpp"

namespace launchbench {

/// Thrown for what this driver or device cannot do. The row is skipped with the message.
struct LAUNCHBENCH_EXPORT Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One case on one path, set up and ready. It owns what it needs through the captures of `run`.
struct Operation {
  /// Does the operation `count` times, checking every status, and returns the last result if it
  /// has one. The paired sampler and Google Benchmark both time this one function.
  std::function<std::uint64_t(std::size_t count)> run;
  /// The addresses and handles that the check of the effect needs. Each check says which.
  std::vector<CUdeviceptr> pointers;
  /// Whether the path compiles a launch's kernel from its own language, which may add parameters.
  bool own_kernel = false;
  /// False where its launches cannot be captured, so that only their effect is checked.
  bool capturable = true;
};

template <class T>
std::uint64_t as_integer(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

/// The operation that calls `once` again and again, inlined.
template <class Once>
Operation repeat(Once once, std::vector<CUdeviceptr> pointers = {}) {
  return {[once = std::move(once)](std::size_t count) mutable {
            std::uint64_t result = 0;
            for (std::size_t i = 0; i < count; ++i) {
              if constexpr (std::is_void_v<decltype(once())>) {
                once();
              } else {
                result = as_integer(once());
              }
            }
            return result;
          },
          std::move(pointers)};
}

/// A handle of the driver or the runtime, released with its last copy.
template <class Handle>
class Held {
 public:
  template <class Release>
  Held(Handle handle, const Release& release)
      : handle_(handle), owner_(nullptr, [handle, release](void*) { release(handle); }) {}

  [[nodiscard]] Handle get() const { return handle_; }

 private:
  Handle handle_;
  std::shared_ptr<void> owner_;
};

}  // namespace launchbench

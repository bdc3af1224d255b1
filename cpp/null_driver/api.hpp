#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <mutex>
#include <new>

#include "state.hpp"

namespace null_driver {

/// Makes a function known to cuGetProcAddress.
struct Export {
  Export(const char* name, int version, void* function) noexcept;
};

/// Counts a call and fails it on request. `function` is the C++ name that NULL_API gave it.
void observe(const char* function);

/// Refuses a call that the real driver would refuse whatever its arguments.
CUresult admission() noexcept;

/// Runs the body of a driver function under the lock, and turns a Failure into its status.
template <class Body>
CUresult serve(const Body& body, const char* function = __builtin_FUNCTION()) noexcept {
  if (const CUresult refusal = admission(); refusal != CUDA_SUCCESS) return refusal;
  State& shared = state();
  const std::scoped_lock lock{shared.mutex};
  try {
    if (shared.observing) observe(function);
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return CUDA_SUCCESS;
    } else {
      return body();
    }
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::exception&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

/// Checks a pointer argument.
template <class T>
T& deref(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// Writes a result whose type the caller knows from an attribute.
template <class T>
void store(void* out, T value) {
  deref(static_cast<T*>(out)) = value;
}

}  // namespace null_driver

// Begins the definition of `name` in the ABI of CUDA `version`, exported as `name` + `suffix`.
// The cast checks the parameters against the header's typedef.
#define NULL_API(name, version, suffix, ...)                                                                \
  namespace v##version {                                                                                    \
    __attribute__((visibility("default"))) CUresult api_##name(__VA_ARGS__) __asm__(#name #suffix);         \
    const Export export_##name{#name, version,                                                              \
                               reinterpret_cast<void*>(static_cast<PFN_##name##_v##version>(&api_##name))}; \
  }                                                                                                         \
  CUresult v##version::api_##name(__VA_ARGS__)

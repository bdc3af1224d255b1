#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

// X(function, version of its PFN typedef)
#define LAUNCHBENCH_DRIVER_ENTRIES(X)  \
  X(cuInit, 2000)                      \
  X(cuDriverGetVersion, 2020)          \
  X(cuGetErrorName, 6000)              \
  X(cuDeviceGet, 2000)                 \
  X(cuDeviceGetName, 2000)             \
  X(cuDeviceGetPCIBusId, 4010)         \
  X(cuDeviceGetAttribute, 2000)        \
  X(cuDevicePrimaryCtxRetain, 7000)    \
  X(cuDevicePrimaryCtxRelease, 11000)  \
  X(cuCtxGetCurrent, 4000)             \
  X(cuCtxSetCurrent, 4000)             \
  X(cuCtxGetDevice, 2000)              \
  X(cuStreamCreate, 2000)              \
  X(cuStreamSynchronize, 2000)         \
  X(cuStreamBeginCapture, 10010)       \
  X(cuStreamEndCapture, 10000)         \
  X(cuGraphDestroy, 10000)             \
  X(cuGraphGetNodes, 10000)            \
  X(cuGraphKernelNodeGetParams, 12000) \
  X(cuMemAlloc, 3020)                  \
  X(cuMemFree, 3020)                   \
  X(cuMemcpy, 4000)                    \
  X(cuMemsetD32Async, 3020)            \
  X(cuModuleLoadData, 2000)            \
  X(cuModuleUnload, 2000)              \
  X(cuModuleGetFunction, 2000)         \
  X(cuFuncGetName, 12030)              \
  X(cuFuncGetParamInfo, 12040)         \
  X(cuLaunchKernel, 4000)

namespace launchbench {

/// The driver with nothing in between. The pointers come from cuGetProcAddress, as a binding's do,
/// so the baseline does not pay for a trampoline that a binding skips.
struct RawDriver {
#define LAUNCHBENCH_MEMBER(name, version) PFN_##name##_v##version name;
  LAUNCHBENCH_DRIVER_ENTRIES(LAUNCHBENCH_MEMBER)
#undef LAUNCHBENCH_MEMBER
  bool is_null;
  std::string path;
};

/// Opens the driver at the first call. Throws std::runtime_error.
const RawDriver& raw_driver();

[[noreturn, gnu::cold]] void throw_failed_call(CUresult status, const char* call);

/// Throws std::runtime_error unless the call succeeded.
inline void check(CUresult status, const char* call) {
  if (status != CUDA_SUCCESS) [[unlikely]] {
    throw_failed_call(status, call);
  }
}

}  // namespace launchbench

/// Calls and checks a driver function, outside the timed loops.
#define CHECKED(name, ...) ::launchbench::check(::launchbench::raw_driver().name(__VA_ARGS__), #name)

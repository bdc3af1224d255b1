#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

#include "support/export.hpp"

// X(function, version of its PFN typedef)
#define LAUNCHBENCH_DRIVER_ENTRIES(X)      \
  X(cuInit, 2000)                          \
  X(cuDriverGetVersion, 2020)              \
  X(cuGetErrorName, 6000)                  \
  X(cuDeviceGet, 2000)                     \
  X(cuDeviceGetName, 2000)                 \
  X(cuDeviceGetPCIBusId, 4010)             \
  X(cuDeviceGetAttribute, 2000)            \
  X(cuDevicePrimaryCtxRetain, 7000)        \
  X(cuDevicePrimaryCtxRelease, 11000)      \
  X(cuCtxGetCurrent, 4000)                 \
  X(cuCtxSetCurrent, 4000)                 \
  X(cuCtxGetDevice, 2000)                  \
  X(cuCtxSynchronize, 2000)                \
  X(cuStreamCreate, 2000)                  \
  X(cuStreamDestroy, 4000)                 \
  X(cuStreamQuery, 2000)                   \
  X(cuStreamSynchronize, 2000)             \
  X(cuStreamBeginCapture, 10010)           \
  X(cuStreamEndCapture, 10000)             \
  X(cuEventCreate, 2000)                   \
  X(cuEventDestroy, 4000)                  \
  X(cuEventRecord, 2000)                   \
  X(cuEventQuery, 2000)                    \
  X(cuEventSynchronize, 2000)              \
  X(cuGraphCreate, 10000)                  \
  X(cuGraphAddKernelNode, 12000)           \
  X(cuGraphDestroy, 10000)                 \
  X(cuGraphGetNodes, 10000)                \
  X(cuGraphGetEdges, 12030)                \
  X(cuGraphKernelNodeGetParams, 12000)     \
  X(cuGraphKernelNodeGetAttribute, 11000)  \
  X(cuGraphInstantiateWithFlags, 11040)    \
  X(cuGraphLaunch, 10000)                  \
  X(cuGraphExecDestroy, 10000)             \
  X(cuGraphExecKernelNodeSetParams, 12000) \
  X(cuMemAlloc, 3020)                      \
  X(cuMemFree, 3020)                       \
  X(cuMemAllocAsync, 11020)                \
  X(cuMemFreeAsync, 11020)                 \
  X(cuMemHostAlloc, 2020)                  \
  X(cuMemFreeHost, 2000)                   \
  X(cuMemHostGetDevicePointer, 3020)       \
  X(cuMemcpy, 4000)                        \
  X(cuMemcpyHtoD, 3020)                    \
  X(cuMemcpyDtoH, 3020)                    \
  X(cuMemcpyDtoD, 3020)                    \
  X(cuMemsetD32Async, 3020)                \
  X(cuPointerGetAttribute, 4000)           \
  X(cuPointerGetAttributes, 7000)          \
  X(cuModuleLoadData, 2000)                \
  X(cuModuleUnload, 2000)                  \
  X(cuModuleGetFunction, 2000)             \
  X(cuFuncGetName, 12030)                  \
  X(cuFuncGetParamInfo, 12040)             \
  X(cuFuncGetAttribute, 2020)              \
  X(cuTensorMapEncodeTiled, 12000)         \
  X(cuTensorMapEncodeIm2col, 12000)        \
  X(cuLaunchKernel, 4000)                  \
  X(cuLaunchKernelEx, 11060)

namespace launchbench {

/// The driver with nothing in between. The pointers come from cuGetProcAddress, as a binding's do,
/// so the baseline does not pay for a trampoline that a binding skips.
struct RawDriver {
#define LAUNCHBENCH_MEMBER(name, version) PFN_##name##_v##version name;
  LAUNCHBENCH_DRIVER_ENTRIES(LAUNCHBENCH_MEMBER)
#undef LAUNCHBENCH_MEMBER
  /// For the functions that a driver may lack.
  PFN_cuGetProcAddress_v12000 cuGetProcAddress_v2;
  /// Only the null driver has it.
  long (*last_arguments)(void* out, long capacity);
  bool is_null;
  std::string path;
};

/// Opens the driver at the first call. Throws std::runtime_error.
LAUNCHBENCH_EXPORT const RawDriver& raw_driver();

[[noreturn, gnu::cold]] LAUNCHBENCH_EXPORT void throw_failed_call(CUresult status, const char* call);

/// Throws std::runtime_error unless the call succeeded.
inline void check(CUresult status, const char* call) {
  if (status != CUDA_SUCCESS) [[unlikely]] {
    throw_failed_call(status, call);
  }
}

}  // namespace launchbench

/// Calls and checks a driver function, outside the timed loops.
#define CHECKED(name, ...) ::launchbench::check(::launchbench::raw_driver().name(__VA_ARGS__), #name)

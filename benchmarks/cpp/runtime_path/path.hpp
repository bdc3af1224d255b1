// The `runtime` path: libcudart, opened at run time. With no nvcc, kernels come from cudaLibraryLoadData.
#pragma once

#include <cuda_runtime_api.h>

#include "support/registry.hpp"

#define LAUNCHBENCH_RUNTIME_ENTRIES(X) \
  X(cudaRuntimeGetVersion)             \
  X(cudaGetErrorName)                  \
  X(cudaGetDeviceCount)                \
  X(cudaSetDevice)                     \
  X(cudaGetDevice)                     \
  X(cudaDeviceGetAttribute)            \
  X(cudaEventCreateWithFlags)          \
  X(cudaEventDestroy)                  \
  X(cudaEventRecord)                   \
  X(cudaEventQuery)                    \
  X(cudaEventSynchronize)              \
  X(cudaStreamCreateWithFlags)         \
  X(cudaStreamDestroy)                 \
  X(cudaStreamQuery)                   \
  X(cudaStreamSynchronize)             \
  X(cudaStreamBeginCapture)            \
  X(cudaStreamEndCapture)              \
  X(cudaMalloc)                        \
  X(cudaFree)                          \
  X(cudaMallocAsync)                   \
  X(cudaFreeAsync)                     \
  X(cudaMemcpy)                        \
  X(cudaPointerGetAttributes)          \
  X(cudaLibraryLoadData)               \
  X(cudaLibraryUnload)                 \
  X(cudaLibraryGetKernel)              \
  X(cudaFuncGetAttributes)             \
  X(cudaLaunchKernel)                  \
  X(cudaLaunchKernelExC)               \
  X(cudaGraphDestroy)                  \
  X(cudaGraphGetNodes)                 \
  X(cudaGraphInstantiateWithFlags)     \
  X(cudaGraphLaunch)                   \
  X(cudaGraphExecDestroy)              \
  X(cudaGraphExecKernelNodeSetParams)

/// Adds the `runtime` path to the baseline's cases. Starts no CUDA, and opens no library.
extern "C" LAUNCHBENCH_EXPORT void lb_add_runtime();

/// Opens libcudart, and returns its CUDART_VERSION; 0 if it cannot be used.
extern "C" LAUNCHBENCH_EXPORT int lb_runtime_version();

namespace launchbench {

struct Runtime {
#define LAUNCHBENCH_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  LAUNCHBENCH_RUNTIME_ENTRIES(LAUNCHBENCH_MEMBER)
#undef LAUNCHBENCH_MEMBER
};

/// Opens libcudart at the first call. Throws Unsupported.
const Runtime& runtime();

[[noreturn, gnu::cold]] void throw_failed_call(cudaError_t status, const char* call);

/// Throws std::runtime_error unless the call succeeded.
inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) [[unlikely]] {
    throw_failed_call(status, call);
  }
}

void add_runtime_resources();
void add_runtime_kernels();

inline void add_runtime_path(std::string_view name, Make make) { add_path(name, "runtime", std::move(make)); }

}  // namespace launchbench

/// Calls and checks a function of the Runtime named `api`.
#define CALL(name, ...) check(api.name(__VA_ARGS__), #name)

#pragma once

#include <cuda.h>

#include <cstddef>
#include <map>
#include <string>

#include "support/export.hpp"
#include "support/operation.hpp"

namespace launchbench {

/// What every path in a process shares: device 0, its primary context, which is made current, and
/// one non-blocking stream. They last until the process ends.
struct Testbed {
  CUdevice device;
  CUcontext context;
  CUstream stream;
};

/// The compiled kernels. Each path loads these same bytes for itself.
struct Kernels {
  std::string cubin;
  std::string ptx;
  /// The empty kernel alone.
  std::string empty_cubin;
};

LAUNCHBENCH_EXPORT Held<CUmodule> load_module(const std::string& cubin);

/// A kernel of a cubin, in a module of the caller's own. Throws std::runtime_error.
struct LoadedKernel {
  LAUNCHBENCH_EXPORT LoadedKernel(Held<CUmodule> loaded, const char* name);
  LoadedKernel(const std::string& cubin, const char* name) : LoadedKernel(load_module(cubin), name) {}

  Held<CUmodule> module;
  CUfunction function = nullptr;
};

// All of these throw std::runtime_error.

LAUNCHBENCH_EXPORT const Testbed& testbed();

/// Compiles at the first call, unless use_kernels() came before.
LAUNCHBENCH_EXPORT const Kernels& kernels();
void use_kernels(Kernels compiled);

/// A non-blocking stream for each launching thread. That of thread 0 is testbed().stream.
CUstream stream_of_thread(std::size_t thread);

/// Waits for a thread's stream, which also brings out the failure of any launch in it.
void drain(std::size_t thread = 0);

/// The bytes from one argument_address() to the next.
inline constexpr std::size_t argument_spacing = 512;

/// One of 1,024 distinct addresses in device memory, for launches to pass.
LAUNCHBENCH_EXPORT CUdeviceptr argument_address(std::size_t index);

/// Such as "sm_90".
LAUNCHBENCH_EXPORT std::string architecture();

/// Throws Unsupported on a device whose compute capability is below `major`.0.
void require_capability(int major);

/// The driver, the device and this build, by the names that a run file uses.
LAUNCHBENCH_EXPORT std::map<std::string, std::string> describe_testbed();

/// Opens libcudart of a major release, and returns its handle for dlsym. Throws Unsupported.
LAUNCHBENCH_EXPORT void* open_cudart(int major);

/// The file of CUPTI, which this opens.
std::map<std::string, std::string> describe_cupti();

/// The version and file of NVRTC, which this opens.
std::map<std::string, std::string> describe_nvrtc();

}  // namespace launchbench

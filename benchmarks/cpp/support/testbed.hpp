#pragma once

#include <cuda.h>

#include <map>
#include <string>

#include "support/export.hpp"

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
};

// All of these throw std::runtime_error.

LAUNCHBENCH_EXPORT const Testbed& testbed();

/// Compiles at the first call, unless use_kernels() came before.
LAUNCHBENCH_EXPORT const Kernels& kernels();
void use_kernels(Kernels compiled);

/// Waits for the stream, which also brings out the failure of any launch in it.
LAUNCHBENCH_EXPORT void drain();

/// The driver, the device and this build, by the names that a run file uses.
LAUNCHBENCH_EXPORT std::map<std::string, std::string> describe_testbed();

/// The version and file of NVRTC, which this opens.
std::map<std::string, std::string> describe_nvrtc();

}  // namespace launchbench

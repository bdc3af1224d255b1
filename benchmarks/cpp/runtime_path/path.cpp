#include "runtime_path/path.hpp"

#include <dlfcn.h>

#include "support/startup.hpp"
#include "support/testbed.hpp"

namespace launchbench {
namespace {

Runtime open_runtime() {
  Runtime api{};
  void* const library = open_cudart(CUDART_VERSION / 1000);
#define LAUNCHBENCH_BIND(name)                                            \
  api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #name)); \
  if (api.name == nullptr) throw Unsupported("libcudart has no " #name);
  LAUNCHBENCH_RUNTIME_ENTRIES(LAUNCHBENCH_BIND)
#undef LAUNCHBENCH_BIND
  return api;
}

void start_runtime(const Startup& startup) {
  const Runtime& api = runtime();
  int devices = 0;
  CALL(cudaGetDeviceCount, &devices);
  startup.done("cu_init");
  cudaStream_t stream = nullptr;
  CALL(cudaSetDevice, 0);
  CALL(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  startup.done("context");
}

}  // namespace

const Runtime& runtime() {
  static const Runtime api = open_runtime();
  return api;
}

void throw_failed_call(cudaError_t status, const char* call) {
  throw std::runtime_error(std::string(call) + " failed with " + runtime().cudaGetErrorName(status));
}

}  // namespace launchbench

void lb_add_runtime() {
  launchbench::add_runtime_resources();
  launchbench::add_runtime_kernels();
  launchbench::startups()["runtime"] = launchbench::start_runtime;
}

int lb_runtime_version() {
  int version = 0;
  try {
    launchbench::runtime().cudaRuntimeGetVersion(&version);
  } catch (const std::exception&) {
    return 0;
  }
  return version;
}

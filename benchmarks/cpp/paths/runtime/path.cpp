#include "paths/runtime/path.hpp"

#include <dlfcn.h>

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

Versions runtime_versions() {
  const Runtime& api = runtime();
  int version = 0;
  if (api.cudaRuntimeGetVersion(&version) != cudaSuccess) return {};
  return {{"cudart", std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10)}};
}

}  // namespace

const Runtime& runtime() {
  static const Runtime api = open_runtime();
  return api;
}

void throw_failed_call(cudaError_t status, const char* call) {
  throw std::runtime_error(std::string(call) + " failed with " + runtime().cudaGetErrorName(status));
}

LAUNCHBENCH_PATH(path) {
  path.summary = "`cudaLaunchKernel` of a kernel from `cudaLibraryLoadData`";
  path.needs = {Need::cudart};
  path.lacks = {"everyday.saxpy_other_stream", "pattern.*"};
  path.versions = runtime_versions;
  path.order = 20;
  path.colour = {0x6e3f08, 0x98672d};
  path.marker = 'p';
  path.startup = start_runtime;
  path.startup_steps = {"cu_init", "context"};
  add_runtime_resources(path);
  add_runtime_kernels(path);
}

}  // namespace launchbench

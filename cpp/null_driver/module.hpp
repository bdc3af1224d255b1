#pragma once

#include <string>

#include "device.hpp"
#include "image.hpp"
#include "state.hpp"

namespace null_driver {

struct Function : Object {
  using Handle = CUfunction;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_HANDLE;

  CUfunction handle = nullptr;
  std::string name;
  CUcontext context = nullptr;
  std::vector<ParameterSlot> layout;
  int max_shared_memory = limits::shared_memory;
  int static_shared_memory = 0;
  int carveout = CU_SHAREDMEM_CARVEOUT_DEFAULT;
  bool large_clusters = false;

  [[nodiscard]] std::size_t argument_bytes() const {
    return layout.empty() ? 0 : std::size_t{layout.back().offset} + layout.back().size;
  }
};

struct Module : Object {
  using Handle = CUmodule;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_HANDLE;

  std::map<std::string, CUfunction, std::less<>> functions;
  std::map<std::string, CUdeviceptr, std::less<>> globals;
  bool of_library = false;
};

CUmodule load_module(const ImageContents& image, CUcontext context);
void unload_module(CUmodule handle);

/// A library's kernel, loaded into `context`, or into the current one if that is null.
Function& load_kernel(const void* kernel, CUcontext context = nullptr);

/// For the calls that take a library's kernel in place of a function.
inline Function& get_function(CUfunction handle, CUcontext context = nullptr) {
  auto* function = state().handles.find<Function>(handle);
  return function != nullptr ? *function : load_kernel(handle, context);
}

void get_global(CUmodule handle, const char* name, CUdeviceptr* address, std::size_t* size);

}  // namespace null_driver

#include "module.hpp"

#include <cstring>

#include "api.hpp"
#include "context.hpp"
#include "memory.hpp"

namespace null_driver {

CUmodule load_module(const ImageContents& image, CUcontext context) {
  const auto loaded = std::make_shared<Module>();
  CUmodule handle = state().handles.add(loaded, context);
  for (const auto& [name, layout] : image.kernels) {
    const auto function = std::make_shared<Function>();
    function->name = name;
    function->context = context;
    function->layout = layout;
    if (image.static_shared_memory.contains(name))
      function->static_shared_memory = image.static_shared_memory.at(name);
    function->max_shared_memory -= function->static_shared_memory;
    loaded->functions[name] = function->handle = state().handles.add(function, handle, false);
  }
  for (const auto& [name, value] : image.globals) {
    const CUdeviceptr address = add_allocation(make_storage(value.size(), MemoryKind::device), value.size(),
                                               MemoryKind::device, context, get<Context>(context).device);
    std::memcpy(reinterpret_cast<void*>(address), value.data(), value.size());
    loaded->globals[name] = address;
  }
  return handle;
}

void unload_module(CUmodule handle) {
  const auto& loaded = get<Module>(handle);
  for (const auto& [name, function] : loaded.functions) state().handles.remove(function);
  for (const auto& [name, address] : loaded.globals) state().allocations.erase(address);
  state().handles.remove(handle);
}

void get_global(CUmodule handle, const char* name, CUdeviceptr* address, std::size_t* size) {
  const auto& globals = get<Module>(handle).globals;
  require(address != nullptr || size != nullptr);
  const auto found = globals.find(&deref(name));
  require(found != globals.end(), CUDA_ERROR_NOT_FOUND);
  if (address != nullptr) *address = found->second;
  if (size != nullptr) *size = state().allocations.at(found->second).size;
}

NULL_API(cuModuleLoadData, 2000, , CUmodule* handle, const void* image) {
  return serve([&] {
    CUmodule& result = deref(handle);
    result = load_module(read_image(image), current_context().handle);
  });
}

NULL_API(cuModuleLoadDataEx, 2010, , CUmodule* handle, const void* image, unsigned /*count*/,
         CUjit_option* /*options*/, void** /*values*/) {
  return serve([&] {
    CUmodule& result = deref(handle);
    result = load_module(read_image(image), current_context().handle);
  });
}

NULL_API(cuModuleUnload, 2000, , CUmodule handle) {
  return serve([&] {
    require(!get<Module>(handle).of_library, CUDA_ERROR_NOT_PERMITTED);
    unload_module(handle);
  });
}

NULL_API(cuModuleGetFunction, 2000, , CUfunction* function, CUmodule handle, const char* name) {
  return serve([&] {
    const auto& functions = get<Module>(handle).functions;
    const auto found = functions.find(&deref(name));
    require(found != functions.end(), CUDA_ERROR_NOT_FOUND);
    deref(function) = found->second;
  });
}

NULL_API(cuModuleGetGlobal, 3020, _v2, CUdeviceptr* address, std::size_t* size, CUmodule handle,
         const char* name) {
  return serve([&] { get_global(handle, name, address, size); });
}

}  // namespace null_driver

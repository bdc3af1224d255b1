// Images that belong to no context.

#include "api.hpp"
#include "context.hpp"
#include "module.hpp"

namespace null_driver {
namespace {

struct Library : Object {
  using Handle = CUlibrary;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  ImageContents image;
  /// A module's handle goes stale when its context ends.
  std::map<CUcontext, CUmodule> modules;
  std::map<std::string, CUkernel, std::less<>> kernels;
};

/// Its parent is its library.
struct Kernel : Object {
  using Handle = CUkernel;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_HANDLE;

  std::string name;
  /// Where it was last loaded, which spares a launch two look-ups.
  CUfunction latest = nullptr;
};

bool is_loaded(CUmodule handle) { return state().handles.find<Module>(handle) != nullptr; }

CUmodule module_in(Library& library, CUcontext context) {
  CUmodule& loaded = library.modules[context];
  if (!is_loaded(loaded)) loaded = load_module(library.image, context);
  get<Module>(loaded).of_library = true;
  return loaded;
}

}  // namespace

Function& load_kernel(const void* kernel, CUcontext context) {
  auto& known = get<Kernel>(kernel);
  if (context == nullptr) context = current_context().handle;
  auto* latest = state().handles.find<Function>(known.latest);
  if (latest != nullptr && latest->context == context) return *latest;
  known.latest = get<Module>(module_in(get<Library>(known.parent), context)).functions.at(known.name);
  return get<Function>(known.latest);
}

NULL_API(cuLibraryLoadData, 12000, , CUlibrary* handle, const void* image, CUjit_option* /*jit_options*/,
         void** /*jit_values*/, unsigned /*jit_count*/, CUlibraryOption* /*options*/, void** /*values*/,
         unsigned /*count*/) {
  return serve([&] {
    require(handle != nullptr);
    const auto library = std::make_shared<Library>();
    library->image = read_image(image);
    *handle = state().handles.add(library, nullptr);
  });
}

NULL_API(cuLibraryUnload, 12000, , CUlibrary handle) {
  return serve([&] {
    for (const auto& [context, loaded] : get<Library>(handle).modules) {
      if (is_loaded(loaded)) unload_module(loaded);
    }
    for (const auto& [name, kernel] : get<Library>(handle).kernels) state().handles.remove(kernel);
    state().handles.remove(handle);
  });
}

NULL_API(cuLibraryGetModule, 12000, , CUmodule* out, CUlibrary handle) {
  return serve([&] { deref(out) = module_in(get<Library>(handle), current_context().handle); });
}

NULL_API(cuLibraryGetGlobal, 12000, , CUdeviceptr* address, std::size_t* size, CUlibrary handle,
         const char* name) {
  return serve(
      [&] { get_global(module_in(get<Library>(handle), current_context().handle), name, address, size); });
}

NULL_API(cuLibraryGetKernel, 12000, , CUkernel* out, CUlibrary handle, const char* name) {
  return serve([&] {
    auto& library = get<Library>(handle);
    require(library.image.kernels.contains(&deref(name)), CUDA_ERROR_NOT_FOUND);
    CUkernel& known = library.kernels[name];
    if (known == nullptr) {
      const auto kernel = std::make_shared<Kernel>();
      kernel->name = name;
      known = state().handles.add(kernel, handle, false);
    }
    deref(out) = known;
  });
}

NULL_API(cuKernelGetFunction, 12000, , CUfunction* function, CUkernel kernel) {
  return serve([&] { deref(function) = load_kernel(kernel).handle; });
}

NULL_API(cuKernelGetName, 12030, , const char** name, CUkernel kernel) {
  return serve([&] { deref(name) = get<Kernel>(kernel).name.c_str(); });
}

#if CUDA_VERSION >= 12050
NULL_API(cuKernelGetLibrary, 12050, , CUlibrary* library, CUkernel kernel) {
  return serve(
      [&] { deref(library) = static_cast<CUlibrary>(const_cast<void*>(get<Kernel>(kernel).parent)); });
}
#endif

}  // namespace null_driver

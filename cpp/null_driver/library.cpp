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
};

bool is_loaded(CUmodule handle) { return state().handles.find<Module>(handle) != nullptr; }

}  // namespace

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
    state().handles.remove(handle);
  });
}

NULL_API(cuLibraryGetModule, 12000, , CUmodule* out, CUlibrary handle) {
  return serve([&] {
    auto& library = get<Library>(handle);
    require(out != nullptr);
    CUmodule& loaded = library.modules[current_context().handle];
    if (!is_loaded(loaded)) loaded = load_module(library.image);
    get<Module>(loaded).of_library = true;
    *out = loaded;
  });
}

}  // namespace null_driver

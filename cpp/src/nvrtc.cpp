#include "culite/nvrtc.hpp"

#include "culite/error.hpp"
#include "shared_library.hpp"

namespace culite::nvrtc {

const Api& api() {
  static const Api loaded = [] {
    const auto library = detail::SharedLibrary::toolkit("nvrtc", "cuda_nvrtc");
    Api table{};
    library.bind(table.nvrtcGetErrorString, "nvrtcGetErrorString");
#define CULITE_BIND(name, parameters) library.bind(table.name, #name);
    CULITE_NVRTC_ENTRIES(CULITE_BIND)
#undef CULITE_BIND
    table.path = library.path();
    return table;
  }();
  return loaded;
}

void check(nvrtcResult status, const char* call) {
  if (status != NVRTC_SUCCESS) {
    throw CompileError(std::string(call) + " failed with " + api().nvrtcGetErrorString(status), "");
  }
}

}  // namespace culite::nvrtc

#include "support/raw_driver.hpp"

#include <stdexcept>

#include "shared_library.hpp"

namespace launchbench {

const RawDriver& raw_driver() {
  static const RawDriver loaded = [] {
    const auto library = culite::detail::SharedLibrary::driver();
    PFN_cuGetProcAddress_v12000 get = nullptr;
    library.bind(get, "cuGetProcAddress_v2");
    const auto find = [&](const char* name, int version) {
      void* function = nullptr;
      if (get(name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr) != CUDA_SUCCESS ||
          function == nullptr) {
        throw std::runtime_error(library.path() + " has no " + name +
                                 ": a driver for CUDA 12.4 or later is needed");
      }
      return function;
    };
    RawDriver driver{};
#define LAUNCHBENCH_BIND(name, version) \
  driver.name = reinterpret_cast<PFN_##name##_v##version>(find(#name, version));
    LAUNCHBENCH_DRIVER_ENTRIES(LAUNCHBENCH_BIND)
#undef LAUNCHBENCH_BIND
    driver.cuGetProcAddress_v2 = get;
    driver.last_arguments =
        reinterpret_cast<decltype(driver.last_arguments)>(library.find("nullDriverLastArguments"));
    driver.is_null = driver.last_arguments != nullptr;
    driver.path = library.path();
    return driver;
  }();
  return loaded;
}

void throw_failed_call(CUresult status, const char* call) {
  const char* name = nullptr;
  raw_driver().cuGetErrorName(status, &name);
  throw std::runtime_error(std::string(call) + " failed with " +
                           (name == nullptr ? "status " + std::to_string(status) : name));
}

}  // namespace launchbench

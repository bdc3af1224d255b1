// The driver's launch, context, event and stream functions in plain nanobind, as culite.driver has them in
// pybind11: handles are ints, the GIL is released, and a failure raises.
#include <nanobind/nanobind.h>

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "culite/driver.hpp"

namespace {

namespace nb = nanobind;
namespace driver = culite::driver;

/// The type that stands for a C parameter or result in Python.
template <class T>
using Plain = std::conditional_t<std::is_pointer_v<T> && !std::is_same_v<T, const char*>, std::uintptr_t,
                                 std::conditional_t<std::is_enum_v<T>, unsigned, T>>;

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_pointer_v<To> != std::is_pointer_v<From>) {
    return reinterpret_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <culite::detail::Literal Name, int Version, class... Args>
using Entry = culite::detail::EntryPoint<Name, Version, CUresult (*)(Args...)>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <culite::detail::Literal Name, int Version, class... Args>
void bind(nb::module_& scope, Entry<Name, Version, Args...> entry) {
  const auto call = [entry](Plain<Args>... args) {
    if constexpr (std::string_view(Name.text).ends_with("Query")) {
      return entry.ready(convert<Args>(args)...);
    } else {
      entry(convert<Args>(args)...);
    }
  };
  scope.def(Name.text, call, WithoutGil());
}

/// For a function whose first parameter receives its result.
template <culite::detail::Literal Name, int Version, class Result, class... Args>
void bind_with_result(nb::module_& scope, Entry<Name, Version, Result*, Args...> entry) {
  const auto call = [entry](Plain<Args>... args) {
    Result result{};
    entry(&result, convert<Args>(args)...);
    return convert<Plain<Result>>(result);
  };
  scope.def(Name.text, call, WithoutGil());
}

}  // namespace

NB_MODULE(thin_nanobind, scope) {
  scope.attr("version") = nb::str("{}.{}.{}").format(NB_VERSION_MAJOR, NB_VERSION_MINOR, NB_VERSION_PATCH);
  bind_with_result(scope, driver::cuCtxGetCurrent);
  bind_with_result(scope, driver::cuCtxGetDevice);
  bind_with_result(scope, driver::cuDeviceGet);
  bind_with_result(scope, driver::cuDeviceGetAttribute);
  bind_with_result(scope, driver::cuDevicePrimaryCtxRetain);
  bind_with_result(scope, driver::cuEventCreate);
  bind_with_result(scope, driver::cuStreamCreate);
  bind_with_result(scope, driver::cuModuleLoadData);
  bind_with_result(scope, driver::cuModuleGetFunction);
  bind(scope, driver::cuCtxSetCurrent);
  bind(scope, driver::cuDevicePrimaryCtxRelease);
  bind(scope, driver::cuEventDestroy);
  bind(scope, driver::cuEventRecord);
  bind(scope, driver::cuEventQuery);
  bind(scope, driver::cuEventSynchronize);
  bind(scope, driver::cuStreamDestroy);
  bind(scope, driver::cuStreamQuery);
  bind(scope, driver::cuStreamSynchronize);
  bind(scope, driver::cuLaunchKernel);
  bind(scope, driver::cuLaunchKernelEx);
}

#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "culite/context_scope.hpp"
#include "culite/launch_config.hpp"
#include "culite/parameter.hpp"

namespace culite {

struct FunctionView {
  static constexpr const char* noun = "kernel";
  CUfunction raw;
  CUcontext context;
  const Signature* signature;
  [[nodiscard]] bool empty() const noexcept { return raw == nullptr; }
};

/// A kernel whose parameter types are known only at run time; Kernel<...> is the typed form.
/// Keeps its module alive. Members throw DriverError.
class Function : public Handle<FunctionView> {
 public:
  Function() = default;
  /// `owner` must keep `function` valid.
  Function(CUfunction function, CUcontext context, Signature signature, Owner owner);

  [[nodiscard]] CUfunction get() const { return view().raw; }
  [[nodiscard]] const Signature& signature() const { return *view().signature; }
  [[nodiscard]] const std::string& name() const { return signature().name; }

  /// Launches with `bytes` of arguments laid out as signature() says. Checks nothing about them.
  /// The driver takes one packed buffer faster than an array of pointers.
  void launch_packed(const LaunchConfig& config, const void* arguments, std::size_t bytes) const {
    const FunctionView& function = view();
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, const_cast<void*>(arguments),
                               CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
    const ContextScope scope{function.context};
    const CUresult status =
        driver::cuLaunchKernel.unchecked(function.raw, config.grid.x, config.grid.y, config.grid.z,
                                         config.block.x, config.block.y, config.block.z, config.shared_memory,
                                         config.stream.get(), nullptr, bytes == 0 ? nullptr : extra.data());
    if (status != CUDA_SUCCESS) [[unlikely]] {
      throw_launch_error(status, config);
    }
  }

 private:
  using Handle::Handle;
  [[noreturn, gnu::cold]] void throw_launch_error(CUresult status, const LaunchConfig& config) const;
};

}  // namespace culite

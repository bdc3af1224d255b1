#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "culite/context_scope.hpp"
#include "culite/detail/capture.hpp"
#include "culite/launch_config.hpp"
#include "culite/parameter.hpp"

namespace culite {

namespace detail {

/// The `extra` of a launch. The driver takes one packed buffer faster than an array of pointers.
class PackedArguments {
 public:
  PackedArguments(const void* arguments, std::size_t bytes)
      : bytes_(bytes),
        extra_{CU_LAUNCH_PARAM_BUFFER_POINTER, const_cast<void*>(arguments), CU_LAUNCH_PARAM_BUFFER_SIZE,
               &bytes_, CU_LAUNCH_PARAM_END} {}
  PackedArguments(const PackedArguments&) = delete;
  PackedArguments& operator=(const PackedArguments&) = delete;

  void** extra() { return bytes_ == 0 ? nullptr : extra_.data(); }

 private:
  std::size_t bytes_;
  std::array<void*, 5> extra_;
};

}  // namespace detail

struct Occupancy {
  int block_size = 0;
  /// The smallest grid that fills the device with such blocks.
  int min_grid_size = 0;
};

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

  /// The same kernel with its parameter types spelled out in C, as in "float, const float*, unsigned".
  /// Any name that is not a built-in or <cstdint> type stands for a struct. Throws ArgumentError
  /// where they contradict what is known.
  [[nodiscard]] Function declared_as(std::string_view types) const;

  [[nodiscard]] int attribute(CUfunction_attribute attribute) const {
    int value = 0;
    detail::ByHandle{view().context}.about([this] { return name(); }, driver::cuFuncGetAttribute, &value,
                                           attribute, get());
    return value;
  }
  void set_attribute(CUfunction_attribute attribute, int value) const;

  /// How many blocks fit one multiprocessor at once.
  [[nodiscard]] int max_active_blocks(int block_size, std::size_t shared_memory = 0) const;
  /// How many of the configuration's clusters fit the device at once.
  [[nodiscard]] int max_active_clusters(const LaunchConfig& config) const;
  /// The block size of highest occupancy, up to `limit` if that is not 0.
  [[nodiscard]] Occupancy suggest_block_size(std::size_t shared_memory = 0, int limit = 0) const;

  /// Launches with `bytes` of arguments laid out as signature() says. Checks nothing about them.
  [[gnu::always_inline]] void launch_packed(const LaunchConfig& config, const void* arguments,
                                            std::size_t bytes) const {
    const FunctionView& function = view();
    detail::PackedArguments packed{arguments, bytes};
    const ContextScope scope{function.context};
    if (config.extended() || detail::any_capture()) [[unlikely]] {
      return launch_slowly(config, packed.extra());
    }
    launch_plainly(function.raw, config, packed.extra());
  }

 private:
  friend class Module;
  using Handle::Handle;

  [[gnu::always_inline]] void launch_plainly(CUfunction function, const LaunchConfig& config,
                                             void** extra) const {
    const CUresult status = driver::cuLaunchKernel.unchecked(
        function, config.grid.x, config.grid.y, config.grid.z, config.block.x, config.block.y, config.block.z,
        config.shared_memory, config.stream.get(), nullptr, extra);
    if (status != CUDA_SUCCESS) [[unlikely]] {
      throw_launch_error(status, driver::cuLaunchKernel.name, config);
    }
  }
  void launch_slowly(const LaunchConfig& config, void** extra) const;
  [[noreturn, gnu::cold]] void throw_launch_error(CUresult status, const char* call,
                                                  const LaunchConfig& config) const;
};

}  // namespace culite

#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "culite/function.hpp"

namespace culite {

/// A launch whose arguments are checked and packed already, to be repeated by calling it.
/// Keeps alive its kernel and the buffers among its arguments, but not its stream.
class BoundLaunch {
 public:
  /// `arguments` are laid out as the function's signature says; `owners` keep what they point to.
  BoundLaunch(Function function, const LaunchConfig& config, std::vector<std::byte> arguments,
              std::vector<Owner> owners)
      : function_(std::move(function)),
        config_(config),
        arguments_(std::move(arguments)),
        owner_(detail::hold(function_.owner(), std::move(owners))) {}

  /// Throws DriverError.
  void operator()() const {
    if (detail::any_capture()) [[unlikely]] {
      detail::keep_if_captured(function_.view().context, config_.stream.get(), {&owner_, 1});
    }
    function_.launch_packed(config_, arguments_.data(), arguments_.size());
  }

  [[nodiscard]] const Function& function() const noexcept { return function_; }
  [[nodiscard]] const LaunchConfig& config() const noexcept { return config_; }
  [[nodiscard]] const std::vector<std::byte>& arguments() const noexcept { return arguments_; }
  /// Keeps the kernel and the buffers alive.
  [[nodiscard]] const Owner& owner() const noexcept { return owner_; }

 private:
  Function function_;
  LaunchConfig config_;
  std::vector<std::byte> arguments_;
  Owner owner_;
};

}  // namespace culite

// The launch loop of the paths that call a C function themselves.
#pragma once

#include <array>
#include <memory>

#include "support/launch_case.hpp"

namespace launchbench {

/// An array of pointers to the arguments.
template <class Launch>
struct KernelParams {
  void prepare(typename Launch::Set& set) {
    for (std::size_t i = 0; i != Launch::count; ++i) parameters[i] = static_cast<void*>(&set[i]);
  }
  template <class Launcher>
  void launch(Launcher& launcher) {
    launcher(Launch::count == 0 ? nullptr : parameters.data(), nullptr);
  }

  alignas(64) std::array<void*, Launch::count> parameters;
};

/// `Route` hands a set of arguments to `launcher(kernelParams, extra)`.
template <template <class> class Route, class Launch, class Launcher>
Operation launch_loop(Launcher launcher) {
  const auto sets = std::make_shared<typename Launch::Sets>();
  if constexpr (Launch::pre_packed) {
    const auto route = std::make_shared<Route<Launch>>();
    route->prepare((*sets)[0]);
    return repeat([launcher, sets, route]() mutable { route->launch(launcher); }, Launch::pointers());
  } else {
    return {[launcher, sets](std::size_t count) mutable {
              Route<Launch> route;
              for (std::size_t i = 0; i < count; ++i) {
                route.prepare((*sets)[i % 2]);
                route.launch(launcher);
              }
              return std::uint64_t{0};
            },
            Launch::pointers()};
  }
}

}  // namespace launchbench

// The launches of the baselines, which differ only in how they hand the arguments over.
#pragma once

#include "support/everyday.hpp"
#include "support/inputs.hpp"
#include "support/launch_loop.hpp"
#include "support/raw_driver.hpp"

namespace launchbench {

/// A loaded kernel, and the two calls that can launch it.
class DriverLauncher {
 public:
  DriverLauncher(const char* kernel, Attribute attribute, CUstream stream)
      : kernel_(kernels().cubin, kernel), stream_(stream), extended_(attribute != Attribute::none) {
    if (attribute == Attribute::priority) {
      attribute_.id = CU_LAUNCH_ATTRIBUTE_PRIORITY;
      attribute_.value.priority = inputs::priority;
    } else if (attribute == Attribute::cooperative) {
      attribute_.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
      attribute_.value.cooperative = 1;
    } else if (attribute == Attribute::cluster) {
      attribute_.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
      attribute_.value.clusterDim = {1, 1, 1};
    } else {
      attribute_.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
      attribute_.value.programmaticStreamSerializationAllowed = 1;
    }
  }

  void operator()(void** parameters, void** extra) {
    if (extended_) {
      const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, stream_, &attribute_, 1};
      check(launch_ex_(&config, kernel_.function, parameters, extra), "cuLaunchKernelEx");
    } else {
      check(launch_(kernel_.function, 1, 1, 1, 1, 1, 1, 0, stream_, parameters, extra), "cuLaunchKernel");
    }
  }

 private:
  PFN_cuLaunchKernel_v4000 launch_ = raw_driver().cuLaunchKernel;
  PFN_cuLaunchKernelEx_v11060 launch_ex_ = raw_driver().cuLaunchKernelEx;
  LoadedKernel kernel_;
  CUstream stream_;
  bool extended_;
  CUlaunchAttribute attribute_{};
};

/// The `extra` of a launch whose arguments are the `size` bytes at `packed`.
inline std::array<void*, 5> as_extra(void* packed, std::size_t& size) {
  return {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
}

/// The arguments copied into one buffer.
template <class Launch>
struct PackedBuffer {
  void prepare(typename Launch::Set& set) {
    // One argument is packed as it stands.
    if constexpr (Launch::count > 1) buffer = set;
    packed = Launch::count > 1 ? &buffer : &set;
  }
  template <class Launcher>
  void launch(Launcher& launcher) {
    std::size_t size = sizeof buffer;
    auto extra = as_extra(packed, size);
    launcher(nullptr, Launch::count == 0 ? nullptr : extra.data());
  }

  alignas(64) typename Launch::Set buffer;
  typename Launch::Set* packed;
};

template <template <class> class Route, class Launch>
Operation driver_launch(const Launch& launch, CUstream stream) {
  if (launch.attribute == Attribute::cluster || launch.attribute == Attribute::programmatic) {
    require_capability(9);
  }
  if (sizeof(typename Launch::Set) > 4096) require_capability(7);
  return launch_loop<Route, Launch>(DriverLauncher(launch.kernel, launch.attribute, stream));
}

inline std::vector<LoadedKernel> driver_kernels(const Call& call) {
  return call.kernels(
      [] { return load_module(kernels().cubin); },
      [](const auto& module, const std::string& symbol) { return LoadedKernel(module, symbol.c_str()); });
}

}  // namespace launchbench

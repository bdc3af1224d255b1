#include "driver/path.hpp"
#include "support/inputs.hpp"
#include "support/launch_loop.hpp"

namespace launchbench {
namespace {

/// A loaded kernel, and the two calls that can launch it.
class Launcher {
 public:
  Launcher(const char* kernel, Attribute attribute, CUstream stream)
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

/// The `driver-packed` path: the arguments copied into one buffer.
template <class Launch>
struct PackedBuffer {
  void prepare(typename Launch::Set& set) {
    // One argument is packed as it stands.
    if constexpr (Launch::count > 1) buffer = set;
    packed = Launch::count > 1 ? &buffer : &set;
  }
  void launch(Launcher& launcher) {
    std::size_t size = sizeof buffer;
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                               CU_LAUNCH_PARAM_END};
    launcher(nullptr, Launch::count == 0 ? nullptr : extra.data());
  }

  alignas(64) typename Launch::Set buffer;
  typename Launch::Set* packed;
};

template <template <class> class Route, class Launch>
Operation make(const Launch& launch, CUstream stream) {
  if (launch.attribute == Attribute::cluster || launch.attribute == Attribute::programmatic) {
    require_capability(9);
  }
  if (sizeof(typename Launch::Set) > 4096) require_capability(7);
  return launch_loop<Route, Launch>(Launcher(launch.kernel, launch.attribute, stream));
}

}  // namespace

void add_driver_launch() {
  for_each_launch_case([]<class Launch>(Launch launch) {
    Case& which =
        add_driver_path(launch.name, [launch](CUstream on) { return make<KernelParams>(launch, on); });
    if (which.timing == Timing::batch) {
      add_path(launch.name, "driver-packed",
               [launch](CUstream on) { return make<PackedBuffer>(launch, on); });
    }
    which.arguments = [] {
      const typename Launch::Sets sets;
      const auto* const first = reinterpret_cast<const std::byte*>(sets.data());
      return std::vector(first, first + (2 * Launch::count * sizeof(typename Launch::Argument)));
    };
    which.verify = [launch, &which](const Operation& operation) {
      const auto values =
          std::is_pointer_v<typename Launch::Argument> ? std::vector<std::byte>() : which.arguments();
      verify_launch(operation, {launch.kernel, launch.attribute, Launch::pre_packed, Launch::count, values});
    };
  });
}

}  // namespace launchbench

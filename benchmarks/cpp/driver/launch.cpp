#include <memory>

#include "support/launch_case.hpp"
#include "support/raw_driver.hpp"
#include "support/testbed.hpp"

namespace launchbench {
namespace {

/// A loaded kernel and its two sets of arguments.
template <class Launch>
struct Fixture {
  explicit Fixture(const Launch& launch) {
    CHECKED(cuModuleLoadData, &loaded, kernels().cubin.data());
    CHECKED(cuModuleGetFunction, &function, loaded, launch.kernel);
    if constexpr (Launch::takes_pointers) {
      for (auto& set : sets) {
        for (auto& pointer : set) {
          CHECKED(cuMemAlloc, &allocations.emplace_back(), sizeof(int));
          pointer = reinterpret_cast<int*>(allocations.back());
        }
      }
    }
  }
  Fixture(const Fixture&) = delete;
  Fixture& operator=(const Fixture&) = delete;
  ~Fixture() {
    for (const CUdeviceptr address : allocations) driver.cuMemFree(address);
    driver.cuModuleUnload(loaded);
  }

  void launch(void** parameters, void** extra) const {
    check(launch_kernel(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, extra), "cuLaunchKernel");
  }

  const RawDriver& driver = raw_driver();
  PFN_cuLaunchKernel_v4000 launch_kernel = driver.cuLaunchKernel;
  CUstream stream = testbed().stream;
  CUmodule loaded = nullptr;
  CUfunction function = nullptr;
  std::vector<CUdeviceptr> allocations;
  alignas(64) std::array<typename Launch::Set, 2> sets = Launch::values();
};

/// The `driver` path: an array of pointers to the arguments.
template <class Launch>
struct KernelParams {
  void prepare(typename Launch::Set& set) {
    for (std::size_t i = 0; i != Launch::count; ++i) parameters[i] = static_cast<void*>(&set[i]);
  }
  void launch(const Fixture<Launch>& fixture) {
    fixture.launch(Launch::count == 0 ? nullptr : parameters.data(), nullptr);
  }

  alignas(64) std::array<void*, Launch::count> parameters;
};

/// The `driver-packed` path: the arguments copied into one buffer.
template <class Launch>
struct PackedBuffer {
  void prepare(const typename Launch::Set& set) { buffer = set; }
  void launch(const Fixture<Launch>& fixture) {
    std::size_t size = sizeof buffer;
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                               CU_LAUNCH_PARAM_END};
    fixture.launch(nullptr, Launch::count == 0 ? nullptr : extra.data());
  }

  alignas(64) typename Launch::Set buffer;
};

template <template <class> class Route, class Launch>
Operation make(const Launch& launch) {
  const auto fixture = std::make_shared<Fixture<Launch>>(launch);
  if (Launch::pre_packed) {
    const auto route = std::make_shared<Route<Launch>>();
    route->prepare(fixture->sets[0]);
    return {[fixture, route](std::size_t count) {
              for (std::size_t i = 0; i < count; ++i) route->launch(*fixture);
              return std::uint64_t{0};
            },
            fixture->allocations};
  }
  return {[fixture](std::size_t count) {
            Route<Launch> route;
            for (std::size_t i = 0; i < count; ++i) {
              route.prepare(fixture->sets[i % 2]);
              route.launch(*fixture);
            }
            return std::uint64_t{0};
          },
          fixture->allocations};
}

}  // namespace

void add_driver_launch() {
  for_each_launch_case([]<class Launch>(Launch launch) {
    Case& which = find_case(launch.name);
    if constexpr (!Launch::takes_pointers) {
      const auto sets = Launch::values();
      const auto bytes = std::as_bytes(std::span(sets));
      which.arguments.assign(bytes.begin(), bytes.end());
    }
    which.verify = [launch, &which](const Operation& operation) {
      verify_launch(operation, launch.kernel, Launch::pre_packed, which.arguments);
    };
    which.paths.push_back({"driver", [launch] { return make<KernelParams>(launch); }});
    which.paths.push_back({"driver-packed", [launch] { return make<PackedBuffer>(launch); }});
  });
}

}  // namespace launchbench

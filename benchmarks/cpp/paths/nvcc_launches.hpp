// The cases of the paths whose kernels nvcc compiles with the program. Those are launch.cu's, as on other
// paths.
#pragma once

#include <array>
#include <stdexcept>
#include <string>

#include "support/everyday.hpp"
#include "support/path.hpp"
#include "support/registry.hpp"

#define LAUNCHBENCH_SMALL_KERNELS
#include "../../kernels/launch.cu"

namespace launchbench::nvcc_launches {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) [[unlikely]] {
    throw std::runtime_error(std::string("the CUDA runtime returned ") + cudaGetErrorName(status));
  }
}

template <auto Kernel, class Launch, class Launcher, std::size_t... Index>
Operation plain_loop(CUstream stream, std::index_sequence<Index...> /*indices*/) {
  return {[sets = std::make_shared<typename Launch::Sets>(), stream](std::size_t count) {
            for (std::size_t i = 0; i < count; ++i)
              Launcher::launch(Kernel, 1, 1, stream, (*sets)[i % 2][Index]...);
            return std::uint64_t{0};
          },
          Launch::pointers()};
}

template <auto Kernel, class T, std::size_t Count, class Launcher>
void add_plain(Path& path, const char* name) {
  path.add(name, [](CUstream stream) {
    return plain_loop<Kernel, LaunchCase<T, Count, false>, Launcher>(stream,
                                                                     std::make_index_sequence<Count>{});
  });
}

template <class Launcher>
struct OnStream {
  template <class Kernel, class... Arguments>
  void operator()(Kernel kernel, unsigned blocks, Arguments... arguments) const {
    Launcher::launch(kernel, blocks, inputs::call_threads, stream, arguments...);
  }

  CUstream stream;
};

template <class Launcher>
struct AddCall {
  template <class Case>
  void operator()(Case call) const {
    if (!std::string(call.name).starts_with("everyday.")) return;
    path.add(call.name,
             [call](CUstream stream) { return call.loop(kernels_of(call), OnStream<Launcher>{stream}); });
  }

  static auto kernels_of(const CallCase<1, 2, 1>& call) {
    if (call.variants == 1) return std::vector{saxpy};
    return std::vector{step_0,  step_1,  step_2,  step_3,  step_4,  step_5,  step_6,
                       step_7,  step_8,  step_9,  step_10, step_11, step_12, step_13,
                       step_14, step_15, step_16, step_17, step_18, step_19};
  }
  static auto kernels_of(const CallCase<5, 5, 9>& /*call*/) { return std::vector{mixed_19}; }
  static auto kernels_of(const CallCase<18, 14, 26>& /*call*/) { return std::vector{mixed_58}; }

  Path& path;
};

/// `Launcher::launch(kernel, blocks, threads, stream, arguments...)` launches, and throws on failure.
template <class Launcher>
void add_to(Path& path) {
  add_plain<empty, types::pointer, 0, Launcher>(path, "launch.launch_empty_kernel");
  add_plain<pointers_1, types::pointer, 1, Launcher>(path, "launch.launch_small_kernel");
  add_plain<pointers_16, types::pointer, 16, Launcher>(path, "launch.launch_16_args");
  add_plain<signal_host, types::flag, 1, Launcher>(path, "latency.time_to_start");
  for_each_call_case(AddCall<Launcher>{path});
  // For the round trip.
  path.add(synchronize_case,
           [](CUstream stream) { return repeat([stream] { check(cudaStreamSynchronize(stream)); }); });
  path.lacks = {"stream.*", "graph.*", "everyday.saxpy_other_stream"};
}

inline std::string nvcc_version() {
  return std::to_string(__CUDACC_VER_MAJOR__) + "." + std::to_string(__CUDACC_VER_MINOR__);
}

}  // namespace launchbench::nvcc_launches

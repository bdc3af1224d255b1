// A launchbench path, named after this file. It calls the driver: put your own library's call in its place.
#include <launchbench/plugin.hpp>

using namespace launchbench;

LAUNCHBENCH_PATH(path) {
  path.add("launch.launch_empty_kernel", [](CUstream stream) {
    // Set the launch up here. Only what `repeat` gets is timed, and it must check its status.
    const LoadedKernel kernel{kernels().cubin, "empty"};
    return repeat([kernel, stream] {
      check(cuLaunchKernel(kernel.function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr), "cuLaunchKernel");
    });
  });
}

#include <launchbench/plugin.hpp>
#include <tinylaunch.hpp>

using namespace launchbench;

LAUNCHBENCH_PATH(path) {
  path.add("launch.launch_empty_kernel", [](CUstream stream) {
    const TinyKernel kernel{kernels().cubin.data(), "empty"};
    return repeat([kernel, stream] { kernel.launch(1, 1, stream); });
  });
}

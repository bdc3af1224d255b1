#include "paths/nvcc_launches.hpp"

namespace launchbench {
namespace {

struct Chevrons {
  template <class Kernel, class... Arguments>
  static void launch(Kernel kernel, unsigned blocks, unsigned threads, CUstream stream,
                     Arguments... arguments) {
    kernel<<<blocks, threads, 0, stream>>>(arguments...);
    nvcc_launches::check(cudaGetLastError());
  }
};

}  // namespace

LAUNCHBENCH_PATH(path) {
  path.summary = "`kernel<<<blocks, threads, 0, stream>>>(...)`, then `cudaGetLastError`";
  path.versions = [] { return Versions{{"nvcc", nvcc_launches::nvcc_version()}}; };
  path.order = 22;
  path.colour = {0x6e3f08, 0x98672d};
  path.marker = '>';
  nvcc_launches::add_to<Chevrons>(path);
}

}  // namespace launchbench

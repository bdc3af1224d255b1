#include <cuda/launch>

#include "paths/nvcc_launches.hpp"

namespace launchbench {
namespace {

struct Cccl {
  template <class Kernel, class... Arguments>
  static void launch(Kernel kernel, unsigned blocks, unsigned threads, CUstream stream,
                     Arguments... arguments) {
    const auto config = cuda::make_config(cuda::grid_dims(blocks), cuda::block_dims(threads));
    cuda::launch(cuda::stream_ref{stream}, config, kernel, arguments...);
  }
};

Versions cccl_versions() {
  return {{"cccl", std::to_string(CCCL_MAJOR_VERSION) + "." + std::to_string(CCCL_MINOR_VERSION)},
          {"nvcc", nvcc_launches::nvcc_version()}};
}

}  // namespace

LAUNCHBENCH_PATH(path) {
  path.summary = "`cuda::launch`, with a configuration that is made at each call";
  path.needs = {Need::cccl};
  path.versions = cccl_versions;
  path.order = 24;
  path.colour = {0x6e3f08, 0x98672d};
  path.marker = 'd';
  nvcc_launches::add_to<Cccl>(path);
}

}  // namespace launchbench

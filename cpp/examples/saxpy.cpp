// Compiles a kernel, launches it and reads its result.
#include <culite/culite.hpp>
#include <vector>

#include "report.hpp"

namespace {

bool run() {
  const char* source = R"(
    __global__ void saxpy(float a, const float* x, float* y, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] += a * x[i];
    })";
  const std::size_t n = 1000;
  const culite::Device device{0};
  const auto stream = device.stream();
  const auto x = device.allocate(n * sizeof(float));
  const auto y = device.allocate(n * sizeof(float));
  x.copy_from(std::vector<float>(n, 3));
  y.fill(1.0F);

  const auto saxpy = culite::compile(source, device).kernel<float, const float*, float*, int>("saxpy");
  saxpy({.grid = (n + 255) / 256, .block = 256, .stream = stream}, 2.0F, x, y, n);
  stream.synchronize();

  std::vector<float> result(n);
  y.copy_to(result);
  return result == std::vector<float>(n, 7);
}

}  // namespace

int main() { return report(run); }

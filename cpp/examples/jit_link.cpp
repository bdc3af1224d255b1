// Links a kernel with a function that is chosen at run time, and optimizes across the two.
#include <array>
#include <culite/culite.hpp>

#include "report.hpp"

namespace {

bool run() {
  const culite::Device device{0};
  const culite::CompileOptions options{.architecture = device.architecture(),
                                       .format = culite::ImageFormat::lto_ir};
  const auto kernel = culite::compile_image(R"(
    __device__ int operation(int);
    extern "C" __global__ void apply(int* value) { *value = operation(*value); })",
                                            options);
  const auto square = culite::compile_image("__device__ int operation(int x) { return x * x; }", options);
  const culite::Module linked{device.context(),
                              culite::link({kernel, square}, {.architecture = options.architecture})};

  std::array<int, 1> result{};
  const auto value = device.allocate(sizeof result);
  value.fill(12);
  linked.kernel<int*>("apply")({}, value);
  value.copy_to(result);
  return result[0] == 144;
}

}  // namespace

int main() { return report(run); }

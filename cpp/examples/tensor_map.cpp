// Loads one tile of a matrix with the bulk copy engine. Needs compute capability 9.0.
#include <array>
#include <culite/culite.hpp>
#include <fstream>
#include <numeric>
#include <sstream>
#include <vector>

#include "report.hpp"

namespace {

bool run() {
  const culite::Device device{0};
  std::vector<float> values(std::size_t{32} * 32);
  std::iota(values.begin(), values.end(), 0.0F);
  const auto matrix = device.allocate(values.size() * sizeof(float));
  matrix.copy_from(values);
  const auto map = culite::TensorMap::tiled(matrix, {.sizes = {32, 32}}, {8, 8});

  std::ostringstream source;
  source << std::ifstream(KERNEL_FILE).rdbuf();
  std::array<float, 64> tile{};
  const auto out = device.allocate(sizeof tile);
  out.fill(0);
  culite::compile(source.str(), device)
      .kernel<int, int, CUtensorMap, float*>("load_tile")({}, 8, 16, map, out);
  out.copy_to(tile);
  return tile.front() == (16 * 32) + 8 && tile.back() == (23 * 32) + 15;
}

}  // namespace

int main() { return report(run); }

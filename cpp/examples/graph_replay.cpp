// Captures launches into a graph, replays it, and changes an argument.
#include <array>
#include <culite/culite.hpp>

#include "report.hpp"

namespace {

bool run() {
  const culite::Device device{0};
  const auto stream = device.stream();
  const auto total = device.allocate(sizeof(int));
  total.fill(0);
  const auto add = culite::compile("__global__ void add(int* total, int n) { *total += n; }", device)
                       .kernel<int*, int>("add");

  const culite::Graph graph = stream.capture([&] { add({.stream = stream}, total, 1); });
  const culite::ExecutableGraph replay = graph.instantiate();
  for (int i = 0; i < 5; ++i) replay.launch(stream);
  replay.update(graph.nodes().front(), add.bind({}, total, 100));
  replay.launch(stream);
  stream.synchronize();

  std::array<int, 1> result{};
  total.copy_to(result);
  return result[0] == 105;
}

}  // namespace

int main() { return report(run); }

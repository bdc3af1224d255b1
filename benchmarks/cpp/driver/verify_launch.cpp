// The launches are captured into a graph and read back, which shows what reached the driver without
// making the timed kernels do any more.
#include <algorithm>
#include <set>

#include "driver/path.hpp"
#include "support/inputs.hpp"

namespace launchbench {
namespace {

using Bytes = std::span<const std::byte>;

constexpr unsigned warp = 32;

/// Each parameter's bytes, which live as long as the graph.
std::vector<Bytes> arguments_of(const CUDA_KERNEL_NODE_PARAMS& launch) {
  const std::byte* buffer = nullptr;
  for (void** extra = launch.extra; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const std::byte*>(extra[1]);
  }
  std::vector<Bytes> arguments;
  std::size_t offset = 0;
  std::size_t size = 0;
  for (std::size_t i = 0; raw_driver().cuFuncGetParamInfo(launch.func, i, &offset, &size) == CUDA_SUCCESS;
       ++i) {
    arguments.emplace_back(
        buffer != nullptr ? buffer + offset : static_cast<const std::byte*>(launch.kernelParams[i]), size);
  }
  return arguments;
}

/// Whether `set` comes in order among the arguments. Only a path's own kernel has any others.
bool has_set(const std::vector<Bytes>& arguments, Bytes set, std::size_t count) {
  const std::size_t size = count == 0 ? 0 : set.size() / count;
  for (const Bytes argument : arguments) {
    if (!set.empty() && std::ranges::equal(argument, set.first(size))) set = set.subspan(size);
  }
  return set.empty();
}

std::vector<Bytes> read_node(CUgraphNode node, const std::string& kernel, bool own_kernel) {
  CUDA_KERNEL_NODE_PARAMS launch{};
  const char* symbol = nullptr;
  CHECKED(cuGraphKernelNodeGetParams, node, &launch);
  CHECKED(cuFuncGetName, &symbol, launch.func);
  const std::string name = symbol;
  expect(own_kernel ? name.find(kernel) != std::string::npos : name == kernel,
         "launched " + name + ", not " + kernel);
  // Some kernel languages have no block smaller than a warp.
  const unsigned width = own_kernel && launch.blockDimX == warp ? 1 : launch.blockDimX;
  const std::set extents{launch.gridDimX, launch.gridDimY,  launch.gridDimZ,
                         width,           launch.blockDimY, launch.blockDimZ};
  expect(extents == std::set{1U} && launch.sharedMemBytes == 0, "the grid and block are not 1x1x1");
  return arguments_of(launch);
}

bool has_attribute(CUgraph graph, CUgraphNode node, Attribute attribute) {
  CUlaunchAttributeValue value{};
  switch (attribute) {
    case Attribute::none: return true;
    case Attribute::priority:
      CHECKED(cuGraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value);
      return value.priority == inputs::priority;
    case Attribute::cooperative:
      CHECKED(cuGraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value);
      return value.cooperative != 0;
    case Attribute::cluster:
      CHECKED(cuGraphKernelNodeGetAttribute, node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value);
      return value.clusterDim.x == 1;
    case Attribute::programmatic: break;
  }
  CUgraphNode from = nullptr;
  CUgraphNode to = nullptr;
  CUgraphEdgeData edge{};
  std::size_t edges = 1;
  CHECKED(cuGraphGetEdges, graph, &from, &to, &edge, &edges);
  return edge.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
}

}  // namespace

void verify_launch(const Operation& operation, const ExpectedLaunch& expected) {
  const auto& pointers = operation.pointers;
  const Bytes both = expected.values.empty() ? std::as_bytes(std::span(pointers)) : expected.values;
  if (expected.values.empty() && expected.count != 0) pointer_of(operation, (2 * expected.count) - 1);
  expect(std::set(pointers.begin(), pointers.end()).size() == pointers.size(),
         "the pointers are not distinct");
  const Bytes first = both.first(both.size() / 2);
  const Bytes second = expected.pre_packed ? first : both.last(both.size() / 2);

  // Also loads the kernel, which is lazy.
  operation.run(2);
  drain();
  const auto graph = capture(testbed().stream, [&] { operation.run(2); });
  std::size_t count = 0;
  CHECKED(cuGraphGetNodes, graph.get(), nullptr, &count);
  expect(count == 2, "two operations put " + std::to_string(count) + " into the stream");
  std::array<CUgraphNode, 2> nodes{};
  CHECKED(cuGraphGetNodes, graph.get(), nodes.data(), &count);
  const auto one = read_node(nodes[0], expected.kernel, operation.own_kernel);
  const auto other = read_node(nodes[1], expected.kernel, operation.own_kernel);
  // A graph does not promise the order of its list of nodes.
  expect((has_set(one, first, expected.count) && has_set(other, second, expected.count)) ||
             (has_set(one, second, expected.count) && has_set(other, first, expected.count)),
         "the arguments are not the case's");
  expect(has_attribute(graph.get(), nodes[0], expected.attribute), "the launch lacks the case's attribute");

  if (!pointers.empty()) expect_store(pointers.front(), [&] { operation.run(1); });
}

}  // namespace launchbench

// The launches are captured into a graph and read back, which shows what reached the driver without
// making the timed kernels do any more.
#include <algorithm>
#include <set>

#include "paths/driver/path.hpp"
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

std::vector<Bytes> split(Bytes set, std::size_t count) {
  std::vector<Bytes> parts;
  parts.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    parts.push_back(set.subspan(i * (set.size() / count), set.size() / count));
  return parts;
}

CapturedLaunch read_node(CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS launch{};
  const char* symbol = nullptr;
  CHECKED(cuGraphKernelNodeGetParams, node, &launch);
  CHECKED(cuFuncGetName, &symbol, launch.func);
  return {node,
          launch.func,
          symbol,
          {launch.gridDimX, launch.gridDimY, launch.gridDimZ},
          {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
          launch.sharedMemBytes,
          arguments_of(launch)};
}

Held<CUgraph> capture_two(const Operation& operation) {
  // Also loads the kernel, which is lazy.
  operation.run(2);
  drain();
  return capture(testbed().stream, [&] { operation.run(2); });
}

void check_kernel(const CapturedLaunch& launch, const std::string& kernel, bool own_kernel) {
  expect(own_kernel ? launch.kernel.find(kernel) != std::string::npos : launch.kernel == kernel,
         "launched " + launch.kernel + ", not " + kernel);
  // Some kernel languages have no block smaller than a warp.
  const unsigned width = own_kernel && launch.block[0] == warp ? 1 : launch.block[0];
  const std::set extents{launch.grid[0], launch.grid[1],  launch.grid[2],
                         width,          launch.block[1], launch.block[2]};
  expect(extents == std::set{1U} && launch.shared_memory == 0, "the grid and block are not 1x1x1");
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

void verify_captured(const Operation& operation, const ExpectedLaunch& expected, Bytes first, Bytes second) {
  const TwoLaunches captured{operation};
  for (const CapturedLaunch& launch : captured.launches)
    check_kernel(launch, expected.kernel, operation.own_kernel);
  const auto& one = captured.launches[0].arguments;
  const auto& other = captured.launches[1].arguments;
  // A graph does not promise the order of its list of nodes.
  if (!has_set(one, first, expected.count) &&
      (has_set(other, first, expected.count) || has_set(one, second, expected.count)))
    std::swap(first, second);
  for (const auto& [given, set] : {std::pair{&one, first}, {&other, second}}) {
    if (!has_set(*given, set, expected.count)) expect_arguments(*given, split(set, expected.count));
  }
  expect(has_attribute(captured.graph.get(), captured.launches[0].node, expected.attribute),
         "the launch lacks the case's attribute");
}

}  // namespace

TwoLaunches::TwoLaunches(const Operation& operation) : graph(capture_two(operation)) {
  std::size_t count = 0;
  CHECKED(cuGraphGetNodes, graph.get(), nullptr, &count);
  expect(count == 2,
         "two operations put " + std::to_string(count) +
             " into the stream, and two launches were expected on the stream that the case gives");
  std::array<CUgraphNode, 2> nodes{};
  CHECKED(cuGraphGetNodes, graph.get(), nodes.data(), &count);
  launches = {read_node(nodes[0]), read_node(nodes[1])};
}

void verify_launch(const Operation& operation, const ExpectedLaunch& expected) {
  const auto& pointers = operation.pointers;
  const Bytes both = expected.values.empty() ? std::as_bytes(std::span(pointers)) : expected.values;
  if (expected.values.empty() && expected.count != 0) pointer_of(operation, (2 * expected.count) - 1);
  expect(std::set(pointers.begin(), pointers.end()).size() == pointers.size(),
         "the pointers are not distinct");
  const Bytes first = both.first(both.size() / 2);
  const Bytes second = expected.pre_packed ? first : both.last(both.size() / 2);

  if (operation.capturable) verify_captured(operation, expected, first, second);
  operation.run(settling_launches);
  drain();
  for (const std::size_t turn : {0U, 1U}) {
    if (raw_driver().is_null && !operation.own_kernel) {
      const std::vector<std::byte> packed = arguments_of_last(operation, turn + 1);
      expect_arguments(split(packed, expected.count), split(turn == 0 ? first : second, expected.count));
    }
    if (!pointers.empty())
      expect_store(pointers[expected.pre_packed ? 0 : turn * expected.count],
                   [&] { operation.run(turn + 1); });
  }
}

}  // namespace launchbench

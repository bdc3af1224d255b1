// The launches are captured into a graph and read back, which shows what reached the driver without
// making the timed kernels do any more.
#include <algorithm>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>

#include "support/launch_case.hpp"
#include "support/raw_driver.hpp"
#include "support/testbed.hpp"

namespace launchbench {
namespace {

using Bytes = std::vector<std::byte>;

void expect(bool condition, const std::string& problem) {
  if (!condition) throw std::runtime_error("wrong effect: " + problem);
}

struct DestroyGraph {
  void operator()(CUgraph graph) const { raw_driver().cuGraphDestroy(graph); }
};
using Graph = std::unique_ptr<CUgraph_st, DestroyGraph>;

Graph capture(const Operation& operation, std::size_t count) {
  CUgraph graph = nullptr;
  CHECKED(cuStreamBeginCapture, testbed().stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  try {
    operation.run(count);
  } catch (...) {
    raw_driver().cuStreamEndCapture(testbed().stream, &graph);
    const Graph discarded{graph};
    throw;
  }
  CHECKED(cuStreamEndCapture, testbed().stream, &graph);
  return Graph{graph};
}

Bytes arguments_of(const CUDA_KERNEL_NODE_PARAMS& launch) {
  const std::byte* buffer = nullptr;
  for (void** extra = launch.extra; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const std::byte*>(extra[1]);
  }
  Bytes bytes;
  std::size_t offset = 0;
  std::size_t size = 0;
  for (std::size_t i = 0; raw_driver().cuFuncGetParamInfo(launch.func, i, &offset, &size) == CUDA_SUCCESS;
       ++i) {
    const auto* value =
        buffer != nullptr ? buffer + offset : static_cast<const std::byte*>(launch.kernelParams[i]);
    bytes.insert(bytes.end(), value, value + size);
  }
  return bytes;
}

Bytes read_node(CUgraphNode node, const std::string& kernel) {
  CUDA_KERNEL_NODE_PARAMS launch{};
  const char* name = nullptr;
  CHECKED(cuGraphKernelNodeGetParams, node, &launch);
  CHECKED(cuFuncGetName, &name, launch.func);
  expect(name == kernel, "launched " + std::string(name) + ", not " + kernel);
  const std::set extents{launch.gridDimX,  launch.gridDimY,  launch.gridDimZ,
                         launch.blockDimX, launch.blockDimY, launch.blockDimZ};
  expect(extents == std::set{1U} && launch.sharedMemBytes == 0, "the grid and block are not 1x1x1");
  return arguments_of(launch);
}

void verify_store(const Operation& operation) {
  const CUdeviceptr target = operation.pointers.front();
  int stored = 0;
  CHECKED(cuMemsetD32Async, target, 0, 1, testbed().stream);
  operation.run(1);
  drain();
  CHECKED(cuMemcpy, reinterpret_cast<CUdeviceptr>(&stored), target, sizeof stored);
  expect(stored == 1, "the kernel's store did not arrive");
}

}  // namespace

void verify_launch(const Operation& operation, const char* kernel, bool pre_packed,
                   std::span<const std::byte> values) {
  const auto& pointers = operation.pointers;
  expect(std::set(pointers.begin(), pointers.end()).size() == pointers.size(),
         "the pointers are not distinct");
  const auto both = values.empty() ? std::as_bytes(std::span(pointers)) : values;
  const auto middle = both.begin() + static_cast<std::ptrdiff_t>(both.size() / 2);
  const Bytes first(both.begin(), middle);
  std::vector<Bytes> expected{first, pre_packed ? first : Bytes(middle, both.end())};

  // Also loads the kernel, which is lazy.
  operation.run(2);
  drain();
  const Graph graph = capture(operation, 2);
  std::size_t count = 0;
  CHECKED(cuGraphGetNodes, graph.get(), nullptr, &count);
  expect(count == 2, "two operations put " + std::to_string(count) + " into the stream");
  std::array<CUgraphNode, 2> nodes{};
  CHECKED(cuGraphGetNodes, graph.get(), nodes.data(), &count);
  const std::vector<Bytes> seen{read_node(nodes[0], kernel), read_node(nodes[1], kernel)};
  // A graph does not promise the order of its list of nodes.
  expect(std::is_permutation(seen.begin(), seen.end(), expected.begin()), "the arguments are not the case's");

  if (!pointers.empty() && !raw_driver().is_null) verify_store(operation);
}

}  // namespace launchbench

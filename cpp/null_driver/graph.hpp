#pragma once

#include "launch.hpp"
#include "stream.hpp"

namespace null_driver {

struct Node : Object {
  using Handle = CUgraphNode;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  std::vector<CUgraphNode> after;
  std::vector<Work> work;
  /// Of a kernel node.
  Launch launch;
  std::vector<void*> argument_pointers;
};

/// Nodes are kept in the order of their adding, which respects their dependencies.
struct Graph : Object {
  using Handle = CUgraph;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  std::vector<CUgraphNode> nodes;
  std::vector<std::shared_ptr<void>> user_objects;
};

Node& add_node(CUgraph graph, CUgraphNodeType type);
void destroy_graph(CUgraph graph);

/// Checks a kernel node's parameters, and copies its arguments.
Launch read_kernel_node(const CUDA_KERNEL_NODE_PARAMS_v2& parameters);

/// What launching does: a kernel only leaves its arguments behind.
Work work_of(const Launch& launch);
std::vector<Work> work_of(const Node& node);

}  // namespace null_driver

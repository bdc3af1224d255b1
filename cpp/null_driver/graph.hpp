#pragma once

#include <atomic>
#include <optional>

#include "launch.hpp"
#include "stream.hpp"

namespace null_driver {

/// A conditional handle is the address of `value`.
struct Condition {
  std::atomic<unsigned> value = 0;
  std::optional<unsigned> initial;
  bool has_node = false;
};

struct Node : Object {
  using Handle = CUgraphNode;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  std::vector<CUgraphNode> after;
  std::vector<Work> work;
  /// Of a kernel node.
  Launch launch;
  std::vector<void*> argument_pointers;
  /// Of a conditional node.
  std::shared_ptr<Condition> condition;
  bool repeats = false;
  bool is_switch = false;
  std::vector<CUgraph> bodies;
};

/// Nodes are kept in the order of their adding, which respects their dependencies.
struct Graph : Object {
  using Handle = CUgraph;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  std::vector<CUgraphNode> nodes;
  std::vector<std::shared_ptr<void>> user_objects;
  std::vector<std::shared_ptr<Condition>> conditions;
};

Node& add_node(CUgraph graph, CUgraphNodeType type);
/// The same behind other nodes, which it checks.
Node& add_node(CUgraphNode* out, CUgraph graph, const CUgraphNode* after, std::size_t count,
               CUgraphNodeType type);
void destroy_graph(CUgraph graph);

/// Checks a kernel node's parameters, and copies its arguments.
Launch read_kernel_node(const CUDA_KERNEL_NODE_PARAMS_v2& parameters);

/// What launching does: a kernel only leaves its arguments behind.
Work work_of(const Launch& launch);
std::vector<Work> work_of(const Node& node);
std::vector<Work> work_of(const Graph& graph);
/// These check a node's parameters.
std::vector<Work> work_of(const CUDA_MEMCPY3D& copy);
Work work_of(const CUDA_MEMSET_NODE_PARAMS& fill);
Work work_of(const CUDA_HOST_NODE_PARAMS& host);

Work conditional_work(const Node& node);
/// Gives the conditions of a graph, and of its bodies, their initial values.
std::vector<Work> resetting_work(const Graph& graph);

}  // namespace null_driver

#include "graph.hpp"

#include <algorithm>

#include "api.hpp"
#include "module.hpp"

namespace null_driver {
namespace {

/// Only the edge between two kernels can be programmatic.
CUgraphEdgeData edge_between(const Node& from, const Node& to) {
  if (from.type != CU_GRAPH_NODE_TYPE_KERNEL || !to.launch.options.programmatic) return {};
  return {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
}

void list_edges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* data,
                std::size_t& count) {
  require((from == nullptr) == (to == nullptr) && (data == nullptr || from != nullptr));
  std::size_t found = 0;
  for (CUgraphNode node : get<Graph>(graph).nodes) {
    for (CUgraphNode earlier : get<Node>(node).after) {
      if (from != nullptr) {
        if (found == count) return;
        const CUgraphEdgeData edge = edge_between(get<Node>(earlier), get<Node>(node));
        require(data != nullptr || edge.type == CU_GRAPH_DEPENDENCY_TYPE_DEFAULT, CUDA_ERROR_LOSSY_QUERY);
        from[found] = earlier;
        to[found] = node;
        if (data != nullptr) data[found] = edge;
      }
      ++found;
    }
  }
  count = found;
}

}  // namespace

Node& add_node(CUgraph graph, CUgraphNodeType type) {
  auto& nodes = get<Graph>(graph).nodes;
  const auto node = std::make_shared<Node>();
  node->type = type;
  nodes.push_back(state().handles.add(node, graph, false));
  return *node;
}

// NOLINTNEXTLINE(misc-no-recursion): bodies nest
void destroy_graph(CUgraph graph) {
  for (CUgraphNode node : get<Graph>(graph).nodes) {
    for (CUgraph body : get<Node>(node).bodies) destroy_graph(body);
    state().handles.remove(node);
  }
  state().handles.remove(graph);
}

Launch read_kernel_node(const CUDA_KERNEL_NODE_PARAMS_v2& parameters) {
  require(parameters.func != nullptr || parameters.kern != nullptr);
  const Function& function = parameters.func != nullptr ? get_function(parameters.func)
                                                        : load_kernel(parameters.kern, parameters.ctx);
  Launch launch{function.handle, shape_of(parameters)};
  read_launch(function, launch.shape, parameters.kernelParams, parameters.extra, launch.arguments);
  return launch;
}

Work work_of(const Launch& launch) {
  if (Work body = state().kernel_bodies.empty() ? Work{} : body_of(launch); body.effect) return body;
  return {[arguments = launch.arguments] { state().last_arguments = arguments; }};
}

// NOLINTBEGIN(misc-no-recursion): bodies nest
std::vector<Work> work_of(const Graph& graph) {
  std::vector<Work> all;
  for (CUgraphNode node : graph.nodes) {
    for (Work& step : work_of(get<Node>(node))) all.push_back(std::move(step));
  }
  return all;
}

std::vector<Work> work_of(const Node& node) {
  if (node.condition) return {conditional_work(node)};
  return node.type == CU_GRAPH_NODE_TYPE_KERNEL ? std::vector{work_of(node.launch)} : node.work;
}
// NOLINTEND(misc-no-recursion)

NULL_API(cuGraphCreate, 10000, , CUgraph* graph, unsigned flags) {
  return serve([&] {
    require(graph != nullptr && flags == 0);
    *graph = state().handles.add(std::make_shared<Graph>(), nullptr);
  });
}

NULL_API(cuGraphDestroy, 10000, , CUgraph graph) {
  return serve([&] { destroy_graph(graph); });
}

NULL_API(cuGraphGetNodes, 10000, , CUgraph graph, CUgraphNode* out, std::size_t* count) {
  return serve([&] {
    const auto& nodes = get<Graph>(graph).nodes;
    deref(count) = out == nullptr ? nodes.size() : std::min(deref(count), nodes.size());
    if (out != nullptr) std::copy_n(nodes.begin(), *count, out);
  });
}

NULL_API(cuGraphGetEdges, 10000, , CUgraph graph, CUgraphNode* from, CUgraphNode* to, std::size_t* count) {
  return serve([&] { list_edges(graph, from, to, nullptr, deref(count)); });
}

NULL_API(cuGraphGetEdges, 12030, _v2, CUgraph graph, CUgraphNode* from, CUgraphNode* to,
         CUgraphEdgeData* data, std::size_t* count) {
  return serve([&] { list_edges(graph, from, to, data, deref(count)); });
}

NULL_API(cuGraphNodeGetType, 10000, , CUgraphNode node, CUgraphNodeType* type) {
  return serve([&] { deref(type) = get<Node>(node).type; });
}

NULL_API(cuGraphKernelNodeGetParams, 12000, _v2, CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS_v2* out) {
  return serve([&] {
    auto& node = get<Node>(handle);
    require(node.type == CU_GRAPH_NODE_TYPE_KERNEL);
    Launch& launch = node.launch;
    node.argument_pointers.clear();
    for (const auto& slot : get<Function>(launch.function).layout) {
      node.argument_pointers.push_back(&launch.arguments[slot.offset]);
    }
    const auto& [grid, block, shared_memory] = launch.shape;
    deref(out) = {launch.function, grid[0],       grid[1],
                  grid[2],         block[0],      block[1],
                  block[2],        shared_memory, node.argument_pointers.data()};
  });
}

}  // namespace null_driver

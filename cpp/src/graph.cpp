#include "culite/graph.hpp"

#include "callback.hpp"
#include "culite/error.hpp"
#include "launch_attributes.hpp"
#include "transfer.hpp"

namespace culite {

namespace {

/// Calls one of the driver's cuGraphAdd functions. The owners are kept first, so that no node is
/// ever without them.
template <class Entry, class... Rest>
GraphNode add_node(const Graph& graph, const Entry& entry, const Graph::After& after,
                   std::span<const Owner> owners, Rest... rest) {
  std::vector<CUgraphNode> dependencies;
  dependencies.reserve(after.size());
  for (const GraphNode node : after) dependencies.push_back(node.raw);
  const ContextScope scope{graph.view().context};
  // A copy, as a graph may be added to itself.
  const detail::Owners added(owners.begin(), owners.end());
  graph.view().state->insert(graph.view().state->end(), added.begin(), added.end());
  GraphNode node;
  entry(&node.raw, graph.get(), dependencies.data(), dependencies.size(), rest...);
  return node;
}

}  // namespace

Graph::Graph(const Context& context) {
  const ContextScope scope{context.get()};
  CUgraph graph = nullptr;
  driver::cuGraphCreate(&graph, 0);
  *this = adopt(context, graph, {});
}

Graph Graph::adopt(const Context& context, CUgraph graph, detail::Owners owners) {
  auto shared = std::make_unique<detail::Owners>(std::move(owners));
  detail::Owners* const kept = shared.get();
  return {{graph, context.get(), kept},
          detail::own([graph, context, shared = std::move(shared)] { driver::cuGraphDestroy(graph); })};
}

GraphNode Graph::add_kernel(const BoundLaunch& launch, const After& after) {
  if (launch.config().programmatic)
    throw ArgumentError("a programmatic launch enters a graph only by capture");
  const detail::KernelNodeParams params{launch.function(), launch.config(), launch.arguments()};
  detail::Owners owners(launch.memory().begin(), launch.memory().end());
  owners.push_back(launch.function().owner());
  GraphNode node;
  try {
    node = add_node(*this, driver::cuGraphAddKernelNode, after, owners, params.get());
  } catch (const DriverError& error) {
    detail::throw_launch_error(error.status(), driver::cuGraphAddKernelNode.name, launch.function(),
                               launch.config());
  }
  const detail::ExtendedConfig extended{launch.config()};
  const ContextScope scope{view().context};
  for (const auto& attribute : extended.attributes()) {
    driver::cuGraphKernelNodeSetAttribute(node.raw, attribute.id, &attribute.value);
  }
  return node;
}

GraphNode Graph::add_copy(const Buffer& destination, const Buffer& source, const After& after) {
  const CUDA_MEMCPY3D copy = detail::plan_copy_node(destination, source);
  if (copy.WidthInBytes == 0) return add_empty(after);
  return add_node(*this, driver::cuGraphAddMemcpyNode, after, std::array{destination.owner(), source.owner()},
                  &copy, view().context);
}

GraphNode Graph::add_fill_bytes(const Buffer& buffer, std::span<const std::byte> pattern,
                                const After& after) {
  const CUDA_MEMSET_NODE_PARAMS fill = detail::plan_fill(buffer, pattern, {});
  if (fill.width == 0) return add_empty(after);
  return add_node(*this, driver::cuGraphAddMemsetNode, after, {&buffer.owner(), 1}, &fill, view().context);
}

// NOLINTBEGIN(readability-make-member-function-const): they change the graph
GraphNode Graph::add_callback(std::function<void()> function, const After& after) {
  if (!function) throw ArgumentError("the callback is empty");
  const auto callback = std::make_shared<detail::Callback>(std::move(function));
  const CUDA_HOST_NODE_PARAMS params{detail::run_kept_callback, callback.get()};
  return add_node(*this, driver::cuGraphAddHostNode, after, std::array{Owner(callback)}, &params);
}

GraphNode Graph::add_graph(const Graph& child, const After& after) {
  // Its owners, not the child itself: two graphs that were added to each other must still be freed.
  return add_node(*this, driver::cuGraphAddChildGraphNode, after, *child.view().state, child.get());
}

GraphNode Graph::add_empty(const After& after) {
  return add_node(*this, driver::cuGraphAddEmptyNode, after, {});
}

Condition Graph::condition(unsigned initial) {
  const ContextScope scope{view().context};
  Condition made;
  driver::cuGraphConditionalHandleCreate(&made.raw, get(), view().context, initial,
                                         CU_GRAPH_COND_ASSIGN_DEFAULT);
  return made;
}

ConditionalNode Graph::add_conditional(Condition condition, int type, unsigned bodies, const After& after) {
  CUgraphNodeParams params{};
  params.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  params.conditional = {condition.raw, static_cast<CUgraphConditionalNodeType>(type), bodies, nullptr,
                        view().context};
  const auto add = [](auto... arguments) {
    driver::cuGraphAddNode.about(
        [] { return "a conditional node needs a condition of its own, from its graph"; }, arguments...);
  };
  ConditionalNode made{add_node(*this, add, after, {}, &params)};
  // What a body uses is kept, and ordered, by the whole graph.
  for (CUgraph body : std::span(params.conditional.phGraph_out, bodies))
    made.bodies.push_back({{body, view().context, view().state}, owner()});
  return made;
}

ConditionalNode Graph::add_if(Condition condition, const After& after) {
  return add_conditional(condition, CU_GRAPH_COND_TYPE_IF, 1, after);
}

ConditionalNode Graph::add_if_else(Condition condition, const After& after) {
  detail::require_driver(12080, "an if node with an else");
  return add_conditional(condition, CU_GRAPH_COND_TYPE_IF, 2, after);
}

ConditionalNode Graph::add_while(Condition condition, const After& after) {
  return add_conditional(condition, CU_GRAPH_COND_TYPE_WHILE, 1, after);
}

ConditionalNode Graph::add_switch(Condition condition, unsigned cases, const After& after) {
  if (cases == 0) throw ArgumentError("a switch node has at least one case");
  detail::require_driver(12080, "a switch node");
  // CU_GRAPH_COND_TYPE_SWITCH, which the headers of CUDA 12.4 lack.
  return add_conditional(condition, 2, cases, after);
}
// NOLINTEND(readability-make-member-function-const)

std::vector<GraphNode> Graph::nodes() const {
  std::size_t count = 0;
  driver::cuGraphGetNodes(get(), nullptr, &count);
  std::vector<CUgraphNode> raw(count);
  if (count != 0) driver::cuGraphGetNodes(get(), raw.data(), &count);
  std::vector<GraphNode> found;
  found.reserve(count);
  for (CUgraphNode node : raw) found.push_back({node});
  return found;
}

}  // namespace culite

// Conditional nodes. A kernel's body on the host sets a condition by storing an unsigned int at its handle.
#include <algorithm>

#include "api.hpp"
#include "context.hpp"
#include "graph.hpp"

namespace null_driver {
namespace {

/// On a stream's own thread.
void run(const std::vector<Work>& body) {
  for (const Work& work : body) {
    std::unique_lock lock{state().mutex};
    if (work.blocks) lock.unlock();
    if (work.effect) work.effect();
  }
}

void add_conditional(CUgraphNode* out, CUgraph graph, const CUgraphNode* after, std::size_t count,
                     CUDA_CONDITIONAL_NODE_PARAMS& given) {
  get<Context>(given.ctx);
  const auto& conditions = get<Graph>(graph).conditions;
  const auto found = std::find_if(conditions.begin(), conditions.end(), [&](const auto& condition) {
    return reinterpret_cast<CUgraphConditionalHandle>(&condition->value) == given.handle;
  });
  const bool repeats = given.type == CU_GRAPH_COND_TYPE_WHILE;
  const bool is_switch = !repeats && given.type != CU_GRAPH_COND_TYPE_IF;
  require(found != conditions.end() && !(*found)->has_node);
  require(given.size >= 1 && (is_switch || given.size <= (repeats ? 1U : 2U)));
  Node& node = add_node(out, graph, after, count, CU_GRAPH_NODE_TYPE_CONDITIONAL);
  node.condition = *found;
  node.condition->has_node = true;
  node.repeats = repeats;
  node.is_switch = is_switch;
  for (unsigned i = 0; i < given.size; ++i)
    node.bodies.push_back(state().handles.add(std::make_shared<Graph>(), graph, false));
  given.phGraph_out = node.bodies.data();
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): bodies nest
Work conditional_work(const Node& node) {
  std::vector<std::vector<Work>> bodies;
  for (CUgraph body : node.bodies) {
    for (CUgraphNode inner : get<Graph>(body).nodes)
      require(get<Node>(inner).type != CU_GRAPH_NODE_TYPE_HOST);
    bodies.push_back(work_of(get<Graph>(body)));
  }
  return {[bodies, condition = node.condition, repeats = node.repeats, is_switch = node.is_switch] {
            while (repeats && condition->value != 0) run(bodies[0]);
            const unsigned value = condition->value;
            const unsigned chosen = is_switch ? value : static_cast<unsigned>(value == 0);
            if (!repeats && chosen < bodies.size()) run(bodies[chosen]);
          },
          true};
}

std::vector<Work> resetting_work(const Graph& graph) {
  std::vector<Work> all;
  for (const auto& condition : graph.conditions) {
    require(condition->has_node);
    all.push_back({[condition] { condition->value = condition->initial.value_or(condition->value); }});
  }
  for (CUgraphNode node : graph.nodes) {
    for (CUgraph body : get<Node>(node).bodies) {
      for (Work& step : resetting_work(get<Graph>(body))) all.push_back(std::move(step));
    }
  }
  return all;
}
// NOLINTEND(misc-no-recursion)

NULL_API(cuGraphConditionalHandleCreate, 12030, , CUgraphConditionalHandle* handle, CUgraph graph,
         CUcontext context, unsigned initial, unsigned flags) {
  return serve([&] {
    get<Context>(context);
    require(handle != nullptr && flags <= CU_GRAPH_COND_ASSIGN_DEFAULT);
    const auto& condition = get<Graph>(graph).conditions.emplace_back(std::make_shared<Condition>());
    if (flags != 0) condition->initial = initial;
    *handle = reinterpret_cast<CUgraphConditionalHandle>(&condition->value);
  });
}

NULL_API(cuGraphAddNode, 12020, , CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
         std::size_t count, CUgraphNodeParams* parameters) {
  return serve([&] {
    require(deref(parameters).type == CU_GRAPH_NODE_TYPE_CONDITIONAL, CUDA_ERROR_NOT_SUPPORTED);
    add_conditional(node, graph, after, count, parameters->conditional);
  });
}

}  // namespace null_driver

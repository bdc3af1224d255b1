// Instantiated graphs.
#include <algorithm>
#include <bit>

#include "api.hpp"
#include "capture.hpp"
#include "graph.hpp"

namespace null_driver {
namespace {

/// A node as it was when it was instantiated or last updated.
struct Step {
  /// In the graph that was instantiated; an update leaves it alone.
  CUgraphNode node;
  CUgraphNodeType type;
  std::vector<Work> work;
  bool enabled = true;
};

struct Executable : Object, std::enable_shared_from_this<Executable> {
  using Handle = CUgraphExec;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  std::vector<Work> resets;
  std::vector<Step> steps;
  std::vector<std::shared_ptr<void>> user_objects;
};

CUgraphExecUpdateResultInfo compare(const std::vector<Step>& steps, const std::vector<CUgraphNode>& nodes) {
  if (steps.size() != nodes.size()) return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (get<Node>(nodes[i]).type != steps[i].type)
      return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, nodes[i]};
  }
  return {CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

CUgraphExec instantiate(CUgraph graph, unsigned long long flags) {
  require(flags < 2ULL * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  const auto executable = std::make_shared<Executable>();
  for (CUgraphNode node : get<Graph>(graph).nodes) {
    executable->steps.push_back({node, get<Node>(node).type, work_of(get<Node>(node))});
  }
  executable->resets = resetting_work(get<Graph>(graph));
  executable->user_objects = get<Graph>(graph).user_objects;
  return state().handles.add(executable, nullptr);
}

Step& step_of(CUgraphExec handle, CUgraphNode node, std::initializer_list<CUgraphNodeType> allowed) {
  auto& steps = get<Executable>(handle).steps;
  require(std::count(allowed.begin(), allowed.end(), get<Node>(node).type) != 0);
  const auto found =
      std::find_if(steps.begin(), steps.end(), [&](const Step& step) { return step.node == node; });
  require(found != steps.end());
  return *found;
}

Step& step_to_disable(CUgraphExec handle, CUgraphNode node) {
  return step_of(handle, node,
                 {CU_GRAPH_NODE_TYPE_KERNEL, CU_GRAPH_NODE_TYPE_MEMCPY, CU_GRAPH_NODE_TYPE_MEMSET});
}

void update_kernel(CUgraphExec handle, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2& parameters) {
  step_of(handle, node, {CU_GRAPH_NODE_TYPE_KERNEL}).work = {work_of(read_kernel_node(parameters))};
}

}  // namespace

NULL_API(cuGraphInstantiateWithFlags, 11040, , CUgraphExec* handle, CUgraph graph, unsigned long long flags) {
  return serve([&] {
    CUgraphExec& result = deref(handle);
    result = instantiate(graph, flags);
  });
}

NULL_API(cuGraphInstantiateWithParams, 12000, , CUgraphExec* handle, CUgraph graph,
         CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  return serve([&] {
    CUgraphExec& result = deref(handle);
    deref(parameters).hErrNode_out = nullptr;
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    result = instantiate(graph, parameters->flags);
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  });
}

NULL_API(cuGraphUpload, 11010, , CUgraphExec executable, CUstream stream) {
  return serve([&] {
    get<Executable>(executable);
    get_stream(stream);
  });
}

NULL_API(cuGraphExecDestroy, 10000, , CUgraphExec executable) {
  return serve([&] { destroy<Executable>(executable); });
}

NULL_API(cuGraphLaunch, 10000, , CUgraphExec handle, CUstream stream_handle) {
  return serve([&] {
    // A full queue gives up the lock, and another thread may then destroy either.
    const auto executable = get<Executable>(handle).shared_from_this();
    const auto stream = get_stream(stream_handle).shared_from_this();
    refuse_during_capture(*stream);
    for (const Work& work : executable->resets) stream->enqueue(work);
    for (const Step& step : executable->steps) {
      if (!step.enabled) continue;
      for (const Work& work : step.work) stream->enqueue(work);
    }
  });
}

NULL_API(cuGraphExecKernelNodeSetParams, 12000, _v2, CUgraphExec handle, CUgraphNode node,
         const CUDA_KERNEL_NODE_PARAMS_v2* parameters) {
  return serve([&] { update_kernel(handle, node, deref(parameters)); });
}

NULL_API(cuGraphExecMemcpyNodeSetParams, 10020, , CUgraphExec handle, CUgraphNode node,
         const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return serve([&] { step_of(handle, node, {CU_GRAPH_NODE_TYPE_MEMCPY}).work = work_of(deref(copy)); });
}

NULL_API(cuGraphExecMemsetNodeSetParams, 10020, , CUgraphExec handle, CUgraphNode node,
         const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext /*context*/) {
  return serve([&] { step_of(handle, node, {CU_GRAPH_NODE_TYPE_MEMSET}).work = {work_of(deref(fill))}; });
}

NULL_API(cuGraphExecHostNodeSetParams, 10020, , CUgraphExec handle, CUgraphNode node,
         const CUDA_HOST_NODE_PARAMS* host) {
  return serve([&] { step_of(handle, node, {CU_GRAPH_NODE_TYPE_HOST}).work = {work_of(deref(host))}; });
}

NULL_API(cuGraphExecChildGraphNodeSetParams, 11010, , CUgraphExec handle, CUgraphNode node, CUgraph child) {
  return serve([&] {
    Step& step = step_of(handle, node, {CU_GRAPH_NODE_TYPE_GRAPH});
    auto work = work_of(get<Graph>(child));
    require(work.size() == step.work.size());
    step.work = std::move(work);
  });
}

NULL_API(cuGraphNodeSetEnabled, 11060, , CUgraphExec handle, CUgraphNode node, unsigned enabled) {
  return serve([&] { step_to_disable(handle, node).enabled = enabled != 0; });
}

NULL_API(cuGraphNodeGetEnabled, 11060, , CUgraphExec handle, CUgraphNode node, unsigned* enabled) {
  return serve([&] { deref(enabled) = step_to_disable(handle, node).enabled ? 1 : 0; });
}

NULL_API(cuGraphExecNodeSetParams, 12020, , CUgraphExec handle, CUgraphNode node,
         CUgraphNodeParams* parameters) {
  return serve([&] {
    require(deref(parameters).type == CU_GRAPH_NODE_TYPE_KERNEL, CUDA_ERROR_NOT_SUPPORTED);
    update_kernel(handle, node, std::bit_cast<CUDA_KERNEL_NODE_PARAMS_v2>(parameters->kernel));
  });
}

NULL_API(cuGraphExecUpdate, 12000, _v2, CUgraphExec handle, CUgraph graph,
         CUgraphExecUpdateResultInfo* info) {
  return serve([&] {
    auto& steps = get<Executable>(handle).steps;
    const auto& nodes = get<Graph>(graph).nodes;
    deref(info) = compare(steps, nodes);
    require(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i].work = work_of(get<Node>(nodes[i]));
    get<Executable>(handle).resets = resetting_work(get<Graph>(graph));
    get<Executable>(handle).user_objects = get<Graph>(graph).user_objects;
  });
}

}  // namespace null_driver

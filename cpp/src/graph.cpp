#include "culite/graph.hpp"

#include <map>
#include <mutex>

#include "allocation_scope.hpp"
#include "culite/error.hpp"
#include "culite/event.hpp"
#include "graph_state.hpp"
#include "launch_attributes.hpp"
#include "transfer.hpp"

namespace culite {

struct detail::ExecutableState {
  Graph source;
  /// Recorded after each launch of a graph with callbacks, which must not be freed before they ran.
  Event finished;

  std::mutex mutex;
  Graph updated_from;
  std::map<CUgraphNode, Owner> updated_launches;
};

namespace {

/// The driver's description of a launch. It points into this object and into the launch.
class KernelNodeParams {
 public:
  explicit KernelNodeParams(const BoundLaunch& launch)
      : packed_(launch.arguments().data(), launch.arguments().size()) {
    const LaunchConfig& config = launch.config();
    if (config.programmatic) throw ArgumentError("a programmatic launch enters a graph only by capture");
    raw_ = {launch.function().get(), config.grid.x,  config.grid.y,        config.grid.z, config.block.x,
            config.block.y,          config.block.z, config.shared_memory, nullptr,       packed_.extra()};
  }
  [[nodiscard]] const CUDA_KERNEL_NODE_PARAMS* get() const { return &raw_; }

 private:
  detail::PackedArguments packed_;
  CUDA_KERNEL_NODE_PARAMS raw_{};
};

/// Calls one of the driver's cuGraphAdd functions. The owners are kept first, so that no node is
/// ever without them.
template <class Entry, class... Rest>
GraphNode add_node(const Graph& graph, const Entry& entry, const Graph::After& after, Owner owner,
                   Rest... rest) {
  std::vector<CUgraphNode> dependencies;
  dependencies.reserve(after.size());
  for (const GraphNode node : after) dependencies.push_back(node.raw);
  const ContextScope scope{graph.view().context};
  graph.view().state->owners.push_back(std::move(owner));
  GraphNode node;
  entry(&node.raw, graph.get(), dependencies.data(), dependencies.size(), rest...);
  return node;
}

/// Only a callback needs the wait: the driver itself keeps what a running graph uses.
void wait_for_callbacks(const detail::ExecutableState& state) {
  if (state.finished) state.finished.synchronize();
}

}  // namespace

Graph::Graph(const Context& context) {
  const ContextScope scope{context.get()};
  CUgraph graph = nullptr;
  driver::cuGraphCreate(&graph, 0);
  *this = adopt(context, graph, {});
}

Graph Graph::adopt(const Context& context, CUgraph graph, detail::GraphState state) {
  const auto shared = std::make_shared<detail::GraphState>(std::move(state));
  return {{graph, context.get(), shared.get()},
          detail::own([graph, context, shared] { driver::cuGraphDestroy(graph); })};
}

GraphNode Graph::add_kernel(const BoundLaunch& launch, const After& after) {
  const KernelNodeParams params{launch};
  const GraphNode node =
      add_node(*this, driver::cuGraphAddKernelNode, after, detail::hold(launch), params.get());
  const detail::ExtendedConfig extended{launch.config()};
  const ContextScope scope{view().context};
  for (const auto& attribute : extended.attributes()) {
    driver::cuGraphKernelNodeSetAttribute(node.raw, attribute.id, &attribute.value);
  }
  return node;
}

GraphNode Graph::add_copy(const Buffer& destination, const Buffer& source, const After& after) {
  detail::check_same_size(destination.size(), source.size());
  if (source.size() == 0) return add_empty(after);
  const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = source.address(),
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = destination.address(),
                           .WidthInBytes = source.size(),
                           .Height = 1,
                           .Depth = 1};
  return add_node(*this, driver::cuGraphAddMemcpyNode, after, detail::hold(destination, source), &copy,
                  view().context);
}

GraphNode Graph::add_fill_bytes(const Buffer& buffer, std::span<const std::byte> pattern,
                                const After& after) {
  const CUDA_MEMSET_NODE_PARAMS fill = detail::plan_fill(buffer, pattern, {});
  if (fill.width == 0) return add_empty(after);
  return add_node(*this, driver::cuGraphAddMemsetNode, after, buffer.owner(), &fill, view().context);
}

GraphNode Graph::add_callback(std::function<void()> function, const After& after) {
  if (!function) throw ArgumentError("the callback is empty");
  const auto callback = std::make_shared<detail::Callback>(std::move(function));
  const CUDA_HOST_NODE_PARAMS params{detail::run_kept_callback, callback.get()};
  view().state->has_callbacks = true;
  return add_node(*this, driver::cuGraphAddHostNode, after, callback, &params);
}

GraphNode Graph::add_graph(const Graph& child, const After& after) {
  view().state->has_callbacks |= child.view().state->has_callbacks;
  // Its owners, not the child itself: two graphs that were added to each other must still be freed.
  return add_node(*this, driver::cuGraphAddChildGraphNode, after, detail::hold(child.view().state->owners),
                  child.get());
}

GraphNode Graph::add_empty(const After& after) {
  return add_node(*this, driver::cuGraphAddEmptyNode, after, nullptr);
}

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

ExecutableGraph Graph::instantiate() const {
  const Context context = Context::borrow(view().context);
  const auto state = std::make_shared<detail::ExecutableState>();
  state->source = *this;
  if (view().state->has_callbacks) state->finished = context.event();
  const detail::AllocationScope scope{context.get()};
  CUgraphExec executable = nullptr;
  driver::cuGraphInstantiateWithFlags(&executable, get(), 0);
  return {{executable, context.get(), state.get()}, detail::own_allocation(context, [executable, state] {
            try {
              wait_for_callbacks(*state);
            } catch (...) {
              detail::report_release_failure();
            }
            driver::cuGraphExecDestroy(executable);
          })};
}

void ExecutableGraph::launch(StreamRef stream) const {
  const ContextScope scope{view().context};
  driver::cuGraphLaunch(get(), stream.get());
  // The driver runs the launches of one graph in order, so the last event stands for them all.
  if (const Event& finished = view().state->finished) finished.record(stream);
}

void ExecutableGraph::update(GraphNode node, const BoundLaunch& launch) const {
  const KernelNodeParams params{launch};
  Owner kept = detail::hold(launch);
  const ContextScope scope{view().context};
  const std::scoped_lock lock{view().state->mutex};
  driver::cuGraphExecKernelNodeSetParams.about(
      [] { return "the node must be a kernel node of the graph that was instantiated"; }, get(), node.raw,
      params.get());
  view().state->updated_launches[node.raw].swap(kept);
}

void ExecutableGraph::update_from(const Graph& graph) const {
  detail::ExecutableState& state = *view().state;
  Graph kept = graph;
  std::map<CUgraphNode, Owner> replaced;
  const ContextScope scope{view().context};
  wait_for_callbacks(state);
  const std::scoped_lock lock{state.mutex};
  CUgraphExecUpdateResultInfo result{};
  driver::cuGraphExecUpdate.about([] { return "the graph must have the same nodes and edges"; }, get(),
                                  graph.get(), &result);
  std::swap(state.updated_from, kept);
  state.updated_launches.swap(replaced);
}

}  // namespace culite

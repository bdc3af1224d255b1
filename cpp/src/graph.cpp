#include "culite/graph.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "allocation_scope.hpp"
#include "callback.hpp"
#include "culite/error.hpp"
#include "launch_attributes.hpp"
#include "transfer.hpp"

namespace culite {

struct detail::ExecutableState {
  Graph source;

  std::mutex mutex;
  /// The driver runs the launches of one graph in order, so the last stream stands for them all.
  Stream last_stream;
  /// What updates brought, by node; under no node for a whole graph.
  std::map<CUgraphNode, Owner> updates;
  /// What updates replaced, which a launch may still be using.
  std::vector<Owner> retired;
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
  graph.view().state->push_back(std::move(owner));
  GraphNode node;
  entry(&node.raw, graph.get(), dependencies.data(), dependencies.size(), rest...);
  return node;
}

/// Waiting for a stream that is being captured would ruin the capture.
bool wait_for_launches(const Stream& stream) {
  if (stream && stream.capturing()) return false;
  if (stream) stream.synchronize();
  return true;
}

/// A loop that takes turns with a few bound launches retires each only once, and so never waits.
void retire(detail::ExecutableState& state, Owner& kept) {
  const auto recent = state.retired.end() - std::min<std::ptrdiff_t>(4, std::ssize(state.retired));
  if (kept && std::find(recent, state.retired.end(), kept) == state.retired.end())
    state.retired.push_back(std::move(kept));
  kept = nullptr;
}

/// Runs `update`, then keeps `owner` in place of what the node, or else the whole graph, had.
template <class Update>
void apply_update(const ExecutableGraph& executable, CUgraphNode node, const Owner& owner,
                  const Update& update) {
  // Waiting at every update would stall a loop that updates and launches.
  constexpr std::size_t most_retired = 256;
  detail::ExecutableState& state = *executable.view().state;
  const ContextScope scope{executable.view().context};
  std::vector<Owner> finished;
  const std::scoped_lock lock{state.mutex};
  if (state.retired.size() >= most_retired && wait_for_launches(state.last_stream))
    finished.swap(state.retired);
  update();
  if (node == nullptr) {
    for (auto& [updated, kept] : state.updates) retire(state, kept);
  }
  Owner& kept = state.updates[node];
  if (kept == owner) return;
  retire(state, kept);
  kept = owner;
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
  const KernelNodeParams params{launch};
  const GraphNode node = add_node(*this, driver::cuGraphAddKernelNode, after, launch.owner(), params.get());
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

// NOLINTBEGIN(readability-make-member-function-const): they change the graph
GraphNode Graph::add_callback(std::function<void()> function, const After& after) {
  if (!function) throw ArgumentError("the callback is empty");
  const auto callback = std::make_shared<detail::Callback>(std::move(function));
  const CUDA_HOST_NODE_PARAMS params{detail::run_kept_callback, callback.get()};
  return add_node(*this, driver::cuGraphAddHostNode, after, callback, &params);
}

GraphNode Graph::add_graph(const Graph& child, const After& after) {
  // Its owners, not the child itself: two graphs that were added to each other must still be freed.
  return add_node(*this, driver::cuGraphAddChildGraphNode, after, detail::hold(*child.view().state),
                  child.get());
}

GraphNode Graph::add_empty(const After& after) {
  return add_node(*this, driver::cuGraphAddEmptyNode, after, nullptr);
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

ExecutableGraph Graph::instantiate() const {
  const Context context = Context::borrow(view().context);
  const auto state = std::make_shared<detail::ExecutableState>();
  state->source = *this;
  const detail::AllocationScope scope{context.get()};
  CUgraphExec executable = nullptr;
  driver::cuGraphInstantiateWithFlags(&executable, get(), 0);
  return {{executable, context.get(), state.get()}, detail::own_allocation(context, [executable, state] {
            try {
              wait_for_launches(state->last_stream);
            } catch (...) {
              detail::report_release_failure();
            }
            driver::cuGraphExecDestroy(executable);
          })};
}

void ExecutableGraph::launch(const Stream& stream) const {
  detail::ExecutableState& state = *view().state;
  const ContextScope scope{view().context};
  Stream previous;
  const std::scoped_lock lock{state.mutex};
  driver::cuGraphLaunch(get(), stream.get());
  if (!state.last_stream || state.last_stream.get() != stream.get())
    previous = std::exchange(state.last_stream, stream);
}

void ExecutableGraph::update(GraphNode node, const BoundLaunch& launch) const {
  if (launch.config().extended()) {
    throw ArgumentError(
        "an update cannot change a node's cluster, cooperative, programmatic or priority settings: bind "
        "without them");
  }
  const KernelNodeParams params{launch};
  apply_update(*this, node.raw, launch.owner(), [&] {
    driver::cuGraphExecKernelNodeSetParams.about(
        [] { return "the node must be a kernel node of the graph that was instantiated"; }, get(), node.raw,
        params.get());
  });
}

void ExecutableGraph::update_from(const Graph& graph) const {
  apply_update(*this, nullptr, graph.owner(), [&] {
    CUgraphExecUpdateResultInfo result{};
    driver::cuGraphExecUpdate.about([] { return "the graph must have the same nodes and edges"; }, get(),
                                    graph.get(), &result);
  });
}

}  // namespace culite

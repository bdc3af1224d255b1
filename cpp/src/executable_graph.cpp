#include <algorithm>
#include <map>
#include <mutex>

#include "allocation_scope.hpp"
#include "culite/error.hpp"
#include "culite/graph.hpp"
#include "launch_attributes.hpp"

namespace culite {

struct detail::ExecutableState {
  Graph source;

  std::mutex mutex;
  /// The driver runs the launches of one graph in order, so the last stream stands for them all.
  Stream last_stream;
  /// What updates brought, by node; under no node for a whole graph.
  std::map<CUgraphNode, Owners> updates;
  /// What updates replaced, which a launch may still be using.
  Owners retired;
};

namespace {

/// Waiting for a stream that is being captured would ruin the capture.
bool wait_for_launches(const Stream& stream) {
  if (stream && stream.capturing()) return false;
  if (stream) stream.synchronize();
  return true;
}

/// Runs `update`, then keeps `first` and `rest` in place of what the node, or else the whole graph, had.
template <class Update>
void apply_update(const ExecutableGraph& executable, CUgraphNode node, const Owner& first,
                  std::span<const Owner> rest, const Update& update) {
  // Waiting at every update would stall a loop that updates and launches.
  constexpr std::size_t most_retired = 256;
  detail::ExecutableState& state = *executable.view().state;
  const ContextScope scope{executable.view().context};
  detail::Owners finished;
  const std::scoped_lock lock{state.mutex};
  if (state.retired.size() >= most_retired * (1 + rest.size()) && wait_for_launches(state.last_stream))
    finished.swap(state.retired);
  update();
  if (node == nullptr) {
    for (const auto& [updated, owners] : state.updates) {
      for (const Owner& owner : owners) detail::keep_once(state.retired, owner);
    }
    state.updates.clear();
  }
  detail::Owners& kept = state.updates[node];
  kept.resize(std::max(kept.size(), 1 + rest.size()));
  const Owner none;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const Owner* wanted = i == 0 ? &first : &none;
    if (i > 0 && i <= rest.size()) wanted = &rest[i - 1];
    if (detail::same_owner(kept[i], *wanted)) continue;
    detail::keep_once(state.retired, kept[i]);
    kept[i] = *wanted;
  }
}

}  // namespace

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

void ExecutableGraph::update_packed(GraphNode node, const Function& function, const LaunchConfig& config,
                                    std::span<const std::byte> arguments,
                                    std::span<const Owner> owners) const {
  if (config.extended()) {
    throw ArgumentError(
        "an update cannot change a node's cluster, cooperative, programmatic or priority settings: leave "
        "them out");
  }
  const detail::KernelNodeParams params{function, config, arguments};
  apply_update(*this, node.raw, function.owner(), owners, [&] {
    driver::cuGraphExecKernelNodeSetParams.about(
        [] { return "the node must be a kernel node of the graph that was instantiated"; }, get(), node.raw,
        params.get());
  });
}

void ExecutableGraph::update_from(const Graph& graph) const {
  apply_update(*this, nullptr, graph.owner(), {}, [&] {
    CUgraphExecUpdateResultInfo result{};
    driver::cuGraphExecUpdate.about([] { return "the graph must have the same nodes and edges"; }, get(),
                                    graph.get(), &result);
  });
}

}  // namespace culite

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "allocation_scope.hpp"
#include "callback.hpp"
#include "captures.hpp"
#include "culite/error.hpp"
#include "culite/graph.hpp"
#include "fence.hpp"
#include "launch_attributes.hpp"
#include "retirement.hpp"
#include "transfer.hpp"

namespace culite {

struct detail::ExecutableState {
  /// An owner, with the usage that a launch asks.
  struct Kept {
    Owner owner;
    const Usage* usage = nullptr;

    [[nodiscard]] bool settled(CallKey key) const noexcept {
      // A module gets its usage only once one of its variables is asked for.
      const Usage* const now = usage == nullptr ? usage_of(owner) : usage;
      return now == nullptr || now->settled(key);
    }
  };

  Graph source;

  std::mutex mutex;
  /// The driver runs the launches of one graph in order, so the last stream stands for them all.
  Stream last_stream;
  /// Follows the last launch. The first update after a launch records it.
  Event last_launch;
  /// What launches use: under no node, that of the whole graph, and else what an update gave the node.
  std::map<CUgraphNode, std::vector<Kept>> parts;
};

namespace {

using Kept = detail::ExecutableState::Kept;

/// A graph itself, and each thing that it uses once.
std::vector<Kept> parts_of(const Graph& graph) {
  std::vector<Kept> parts{{graph.owner()}};
  const detail::Owners& all = *graph.view().state;
  for (const Owner& owner : std::set<Owner, std::owner_less<>>(all.begin(), all.end()))
    parts.push_back({owner, detail::usage_of(owner)});
  return parts;
}

detail::Use use_of(const Stream& stream) { return {{stream.get(), stream.view().context}, stream.owner()}; }

/// Its release waits for the last launch, and is put off while a capture keeps it from that.
Owner own_executable(const Context& context, CUgraphExec executable,
                     const std::shared_ptr<detail::ExecutableState>& state) {
  return detail::own_allocation(context, [=, again = &own_executable] {
    try {
      if (state->last_launch) {
        state->last_launch.synchronize();
      } else if (const Stream& stream = state->last_stream) {
        if (stream.capturing()) return detail::defer(again(context, executable, state));
        stream.synchronize();
      }
    } catch (...) {
      detail::report_release_failure();
    }
    driver::cuGraphExecDestroy(executable);
  });
}

/// An update, which holds the graph's lock. What it replaces is let go once no launch can be using it.
class Update {
 public:
  explicit Update(const ExecutableGraph& executable)
      : state(*executable.view().state), scope_(executable.view().context), lock_(state.mutex) {
    if (state.last_stream && !state.last_launch) state.last_launch = detail::fence(use_of(state.last_stream));
  }

  void replace(Kept& kept, const Owner& wanted) {
    if (detail::same_owner(kept.owner, wanted)) return;
    Owner old = std::exchange(kept, {wanted, detail::usage_of(wanted)}).owner;
    if (!state.last_launch) {
      // The first goes to a member, which spares the usual update a heap block.
      if (!unused_) return unused_.swap(old);
    }
    replaced_.push_back(std::move(old));
  }

  /// From now on the node uses `first` and `others`.
  void give(GraphNode node, const Owner& first, std::span<const Owner> others = {}) {
    std::vector<Kept>& kept = state.parts[node.raw];
    kept.resize(std::max(kept.size(), 1 + others.size()));
    replace(kept[0], first);
    const Owner none;
    for (std::size_t i = 1; i < kept.size(); ++i) replace(kept[i], i <= others.size() ? others[i - 1] : none);
    finish();
  }

  /// Retiring never waits, as freeing a buffer here would.
  void finish() {
    if (state.last_launch && !replaced_.empty()) detail::retire(state.last_launch, std::move(replaced_));
  }

  detail::ExecutableState& state;

 private:
  ContextScope scope_;
  // These end after the lock.
  Owner unused_;
  detail::Owners replaced_;
  std::scoped_lock<std::mutex> lock_;
};

auto must_be(const char* kind) {
  return [kind] { return std::string("the node must be one of the instantiated graph, and ") + kind; };
}

constexpr const char* can_be_disabled =
    "a kernel, a copy or a fill; put other work in the body of an if node";

}  // namespace

ExecutableGraph Graph::instantiate() const {
  const Context context = Context::borrow(view().context);
  const auto state = std::make_shared<detail::ExecutableState>();
  state->source = *this;
  state->parts[nullptr] = parts_of(*this);
  const detail::AllocationScope scope{context.get()};
  CUgraphExec executable = nullptr;
  driver::cuGraphInstantiateWithFlags(&executable, get(), 0);
  return {{executable, context.get(), state.get()}, own_executable(context, executable, state)};
}

void ExecutableGraph::launch(const Stream& stream) const {
  detail::ExecutableState& state = *view().state;
  const ContextScope scope{view().context};
  const detail::Call call{view().context, stream};
  const detail::Queue queue{stream.get(), view().context};
  // These end after the lock.
  Stream previous;
  Event previous_launch;
  detail::Owners memory;
  const std::scoped_lock lock{state.mutex};
  const auto gather_memory = [&] {
    for (const auto& [node, parts] : state.parts) {
      for (const Kept& part : parts) memory.push_back(part.owner);
    }
  };
  const auto settled = [key = detail::key_of(queue, call.order())](const auto& entry) {
    return std::all_of(entry.second.begin(), entry.second.end(),
                       [key](const Kept& part) { return part.settled(key); });
  };
  const auto submit = [&] {
    driver::cuGraphLaunch(get(), stream.get());
    previous_launch = std::move(state.last_launch);
    if (!state.last_stream || state.last_stream.get() != stream.get())
      previous = std::exchange(state.last_stream, stream);
    // No other thread could find that stream later.
    if (stream.get() == CU_STREAM_PER_THREAD) state.last_launch = detail::mark(queue);
  };
  const std::uint64_t unsettlings = detail::unsettlings;
  if (!detail::any_capture() && std::all_of(state.parts.begin(), state.parts.end(), settled)) {
    submit();
    if (unsettlings == detail::unsettlings) return;
    gather_memory();
    return detail::note_late(queue, call.order(), memory);
  }
  gather_memory();
  detail::Submission submission{call, memory};
  submit();
  submission.finish();
}

void ExecutableGraph::upload(const Stream& stream) const {
  if (stream.capturing())
    throw ArgumentError("an upload cannot be captured. Make it before the capture begins");
  const detail::AllocationScope scope{view().context};
  const std::scoped_lock lock{view().state->mutex};
  driver::cuGraphUpload(get(), stream.get());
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
  Update update{*this};
  const CUresult status = driver::cuGraphExecKernelNodeSetParams.unchecked(get(), node.raw, params.get());
  if (status != CUDA_SUCCESS) {
    detail::throw_launch_error(status, driver::cuGraphExecKernelNodeSetParams.name, function, config,
                               "The node must be a kernel node of the graph that was instantiated");
  }
  update.give(node, function.owner(), owners);
}

void ExecutableGraph::update_copy(GraphNode node, const Buffer& destination, const Buffer& source) const {
  const CUDA_MEMCPY3D copy = detail::plan_copy_node(destination, source);
  if (copy.WidthInBytes == 0) throw ArgumentError("an update cannot make a copy empty. Disable the node");
  Update update{*this};
  driver::cuGraphExecMemcpyNodeSetParams.about(must_be("a copy between the same kinds of memory"), get(),
                                               node.raw, &copy, view().context);
  update.give(node, destination.owner(), {&source.owner(), 1});
}

void ExecutableGraph::update_fill_bytes(GraphNode node, const Buffer& buffer,
                                        std::span<const std::byte> pattern) const {
  const CUDA_MEMSET_NODE_PARAMS fill = detail::plan_fill(buffer, pattern, {});
  if (fill.width == 0) throw ArgumentError("an update cannot make a fill empty. Disable the node");
  Update update{*this};
  driver::cuGraphExecMemsetNodeSetParams.about(must_be("a fill of the same size and kind of memory"), get(),
                                               node.raw, &fill, view().context);
  update.give(node, buffer.owner());
}

void ExecutableGraph::update_callback(GraphNode node, std::function<void()> function) const {
  if (!function) throw ArgumentError("the callback is empty");
  const auto callback = std::make_shared<detail::Callback>(std::move(function));
  const CUDA_HOST_NODE_PARAMS params{detail::run_kept_callback, callback.get()};
  Update update{*this};
  driver::cuGraphExecHostNodeSetParams.about(must_be("a callback"), get(), node.raw, &params);
  update.give(node, callback);
}

void ExecutableGraph::update_graph(GraphNode node, const Graph& child) const {
  Update update{*this};
  driver::cuGraphExecChildGraphNodeSetParams.about(must_be("a child graph with the same nodes and edges"),
                                                   get(), node.raw, child.get());
  update.give(node, child.owner(), *child.view().state);
}

void ExecutableGraph::set_enabled(GraphNode node, bool enabled) const {
  const ContextScope scope{view().context};
  const std::scoped_lock lock{view().state->mutex};
  driver::cuGraphNodeSetEnabled.about(must_be(can_be_disabled), get(), node.raw, enabled ? 1 : 0);
}

bool ExecutableGraph::enabled(GraphNode node) const {
  const ContextScope scope{view().context};
  const std::scoped_lock lock{view().state->mutex};
  unsigned enabled = 0;
  driver::cuGraphNodeGetEnabled.about(must_be(can_be_disabled), get(), node.raw, &enabled);
  return enabled != 0;
}

void ExecutableGraph::update_from(const Graph& graph) const {
  std::vector<Kept> whole = parts_of(graph);
  Update update{*this};
  CUgraphExecUpdateResultInfo result{};
  driver::cuGraphExecUpdate.about([] { return "the graph must have the same nodes and edges"; }, get(),
                                  graph.get(), &result);
  for (auto& [node, parts] : update.state.parts) {
    for (Kept& part : parts) update.replace(part, nullptr);
  }
  update.state.parts = {{nullptr, std::move(whole)}};
  update.finish();
}

}  // namespace culite

#include "replay_graph.hpp"

#include <map>
#include <mutex>

#include "allocation_scope.hpp"

namespace culite::detail {
namespace {

struct ReplayGraphs {
  struct Source {
    CUcontext context;
    /// The driver finds the executable's node through it.
    CUgraph graph;
  };
  using Listed = std::map<std::pair<ReplayId, CUgraphExec>, Source>;

  /// Held while a graph is destroyed, so that its module is not unloaded meanwhile.
  std::mutex mutex;
  Listed listed;

  void destroy(Listed::iterator first, Listed::iterator last) noexcept {
    for (; first != last; first = listed.erase(first)) {
      const AllocationScope scope{first->second.context, ContextScope::for_release};
      try {
        const CUresult status = driver::cuGraphExecDestroy.unchecked(first->first.second);
        driver::cuGraphDestroy(first->second.graph);
        driver::cuGraphExecDestroy.check(status);
      } catch (...) {
        report_release_failure();
      }
    }
  }
};

/// Never destroyed, because a static object may hold a module.
ReplayGraphs& replay_graphs() {
  static auto* const shared = new ReplayGraphs;
  return *shared;
}

}  // namespace

ReplayId Code::replay_id() {
  static constinit std::atomic<ReplayId> last{0};
  if (ReplayId none = 0; replay_id_ == none) replay_id_.compare_exchange_strong(none, ++last);
  return replay_id_;
}

void Code::drop_graphs() noexcept {
  const ReplayId id = replay_id_.load(std::memory_order_relaxed);
  if (id == 0 || forked()) return;
  ReplayGraphs& all = replay_graphs();
  const std::scoped_lock lock{all.mutex};
  all.destroy(all.listed.lower_bound({id, nullptr}), all.listed.lower_bound({id + 1, nullptr}));
  replay_id_ = 0;
}

ReplayGraph make_replay_graph(ReplayId id, CUcontext context, const CUDA_KERNEL_NODE_PARAMS& launch) {
  // The plain constructor would make the releases that were put off, and those can wait for the GPU.
  const RelaxedCapture relaxed{ContextScope::for_release};
  CUgraph graph = nullptr;
  if (driver::cuGraphCreate.unchecked(&graph, 0) != CUDA_SUCCESS) return {};
  ReplayGraph made;
  if (driver::cuGraphAddKernelNode.unchecked(&made.node, graph, nullptr, 0, &launch) != CUDA_SUCCESS ||
      driver::cuGraphInstantiateWithFlags.unchecked(&made.executable, graph, 0) != CUDA_SUCCESS) {
    driver::cuGraphDestroy(graph);
    return {};
  }
  ReplayGraphs& all = replay_graphs();
  const std::scoped_lock lock{all.mutex};
  all.listed[{id, made.executable}] = {context, graph};
  return made;
}

void destroy_replay_graph(ReplayId id, const ReplayGraph& graph) noexcept {
  if (graph.executable == nullptr || forked()) return;
  ReplayGraphs& all = replay_graphs();
  const std::scoped_lock lock{all.mutex};
  const auto [first, last] = all.listed.equal_range({id, graph.executable});
  all.destroy(first, last);
}

}  // namespace culite::detail

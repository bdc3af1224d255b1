#pragma once

// The graphs of replayed launches. A thread uses its own without a lock. All of them are listed here too, so
// that a module can destroy its kernels' graphs before it is unloaded, whichever threads made them.

#include "culite/detail/code.hpp"

namespace culite::detail {

/// A graph of one kernel node. It owns nothing that the node's arguments point to.
struct ReplayGraph {
  CUgraphExec executable = nullptr;
  CUgraphNode node = nullptr;
};

/// Empty where the driver refuses the graph. `context` must be current.
ReplayGraph make_replay_graph(ReplayId id, CUcontext context, const CUDA_KERNEL_NODE_PARAMS& launch);

/// Does nothing if the module has gone already. The driver lets queued launches finish, and does not wait.
void destroy_replay_graph(ReplayId id, const ReplayGraph& graph) noexcept;

}  // namespace culite::detail

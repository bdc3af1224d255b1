#pragma once

#include "support/raw_driver.hpp"
#include "support/testbed.hpp"

namespace launchbench {

/// An executable graph of one kernel, which is made at its first launch.
class OneNodeGraph {
 public:
  explicit OneNodeGraph(LoadedKernel kernel) : kernel_(std::move(kernel)) {}

  /// Updates the node, unless its kernel has no parameters, and launches the graph.
  void replay(unsigned blocks, unsigned threads, void** extra, CUstream stream) {
    const CUDA_KERNEL_NODE_PARAMS node{kernel_.function, blocks, 1, 1, threads, 1, 1, 0, nullptr, extra};
    if (node_ == nullptr) [[unlikely]] {
      instantiate(node);
    }
    if (extra != nullptr) check(update_(executable_.get(), node_, &node), "cuGraphExecKernelNodeSetParams");
    launch_unchanged(stream);
  }

  /// After a first replay().
  void launch_unchanged(CUstream stream) const { check(launch_(executable_.get(), stream), "cuGraphLaunch"); }

 private:
  [[gnu::noinline]] void instantiate(const CUDA_KERNEL_NODE_PARAMS& node) {
    CUgraph graph = nullptr;
    CHECKED(cuGraphCreate, &graph, 0);
    graph_.reset(graph, raw_driver().cuGraphDestroy);
    CHECKED(cuGraphAddKernelNode, &node_, graph, nullptr, 0, &node);
    CUgraphExec executable = nullptr;
    CHECKED(cuGraphInstantiateWithFlags, &executable, graph, 0);
    executable_.reset(executable, raw_driver().cuGraphExecDestroy);
  }

  PFN_cuGraphExecKernelNodeSetParams_v12000 update_ = raw_driver().cuGraphExecKernelNodeSetParams;
  PFN_cuGraphLaunch_v10000 launch_ = raw_driver().cuGraphLaunch;
  // They end from the last to the first.
  LoadedKernel kernel_;
  std::shared_ptr<CUgraph_st> graph_;
  std::shared_ptr<CUgraphExec_st> executable_;
  CUgraphNode node_ = nullptr;
};

}  // namespace launchbench

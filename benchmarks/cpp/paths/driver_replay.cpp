// The baseline of the paths that launch through a graph, so that the better calls do not make them look free.
#include <cstring>

#include "paths/driver/launcher.hpp"
#include "paths/driver/one_node_graph.hpp"
#include "support/path.hpp"
#include "support/registry.hpp"

namespace launchbench {
namespace {

/// A graph is not launched in a capture.
Operation outside_captures(Operation operation) {
  operation.capturable = false;
  return operation;
}

template <class Launch>
Operation replay_launch(const Launch& launch, CUstream stream) {
  if (sizeof(typename Launch::Set) > 4096) require_capability(7);
  OneNodeGraph graph{LoadedKernel(kernels().cubin, launch.kernel)};
  return outside_captures(launch_loop<PackedBuffer, Launch>(
      [graph, stream](void** /*parameters*/, void** extra) mutable { graph.replay(1, 1, extra, stream); }));
}

template <class Case>
Operation replay_call(const Case& call, CUstream stream) {
  const std::vector<LoadedKernel> loaded = driver_kernels(call);
  const auto launch = [stream](OneNodeGraph& graph, unsigned blocks, const auto&... arguments) {
    alignas(64) std::array<std::byte, 8 * Case::count> packed;
    std::size_t size = 0;
    const auto append = [&](const auto& argument) {
      size = (size + sizeof argument - 1) / sizeof argument * sizeof argument;
      std::memcpy(&packed[size], static_cast<const void*>(&argument), sizeof argument);
      size += sizeof argument;
    };
    (append(arguments), ...);
    graph.replay(blocks, inputs::call_threads, as_extra(packed.data(), size).data(), stream);
  };
  return outside_captures(call.loop(std::vector<OneNodeGraph>(loaded.begin(), loaded.end()), launch));
}

}  // namespace

LAUNCHBENCH_PATH(path) {
  path.summary =
      "`cuGraphExecKernelNodeSetParams` with one `extra` buffer, then `cuGraphLaunch` of that one-node graph";
  path.lacks = {"stream.*", "graph.*", "everyday.saxpy_other_stream"};
  path.replays = true;
  path.order = 40;
  path.colour = {0x2b3139, 0xe6eaf0};
  path.marker = '>';
  for_each_launch_case([&path]<class Launch>(Launch launch) {
    if (launch.attribute == Attribute::none)
      path.add(launch.name, [launch](CUstream stream) { return replay_launch(launch, stream); });
  });
  for_each_call_case([&path](auto call) {
    path.add(call.name, [call](CUstream stream) { return replay_call(call, stream); });
  });
  // For the round trip.
  path.add(synchronize_case, [](CUstream stream) {
    return repeat(
        [stream, wait = raw_driver().cuStreamSynchronize] { check(wait(stream), "cuStreamSynchronize"); });
  });
}

}  // namespace launchbench

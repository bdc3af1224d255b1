#pragma once

#include <set>
#include <thread>

#include "graph.hpp"

namespace null_driver {

/// A stream capture in progress.
struct Capture : std::enable_shared_from_this<Capture> {
  CUgraph graph = nullptr;
  cuuint64_t id = 0;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::thread::id thread;
  const Stream* origin = nullptr;
  bool invalidated = false;
  /// The streams, other than the origin, whose work nothing waits for yet.
  std::set<const Stream*> unjoined;
  /// The nodes that each stream's next one will depend on.
  std::map<const Stream*, std::vector<CUgraphNode>> tails;
  /// What cuStreamGetCaptureInfo points its caller to.
  std::vector<CUgraphEdgeData> plain_edges;

  Node& add(const Stream& stream, CUgraphNodeType type);
  /// `stream` waits for an event that was recorded in `source`, after the nodes `recorded`.
  void join(Stream& stream, const Stream* source, const std::vector<CUgraphNode>& recorded);
};

/// For calls that cannot be captured: fails, and ruins the stream's capture, if it has one.
void refuse_during_capture(const Stream& stream);
/// The same for all the streams of a context.
void refuse_during_capture(CUcontext context);

/// For calls such as cuMemAlloc, which a capture forbids unless it or this thread is relaxed.
void check_unsafe_call();

}  // namespace null_driver

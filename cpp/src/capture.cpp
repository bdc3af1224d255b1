#include "culite/detail/capture.hpp"

#include <map>
#include <mutex>
#include <optional>

#include "culite/context_scope.hpp"
#include "culite/graph.hpp"
#include "graph_state.hpp"

namespace culite {
namespace {

struct Captures {
  std::mutex mutex;
  /// By the driver's id, which the streams that join a capture share.
  std::map<cuuint64_t, detail::GraphState> open;
  detail::GraphState foreign;
};

/// Never destroyed, because what it holds must not be released while the process exits.
Captures& captures() {
  static auto* const shared = new Captures;
  return *shared;
}

/// Empty unless the stream is capturing. A capture that has failed has the id 0.
std::optional<cuuint64_t> capture_id(CUstream stream) {
  // The legacy stream never captures, and asking about it can ruin the capture of a blocking stream.
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return std::nullopt;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  driver::cuStreamGetCaptureInfo(stream, &status, &id, nullptr, nullptr, nullptr);
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) return std::nullopt;
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? id : 0;
}

/// Holds releases back for a scope.
struct CountedAsOpen {
  CountedAsOpen() { ++detail::open_captures; }
  CountedAsOpen(const CountedAsOpen&) = delete;
  CountedAsOpen& operator=(const CountedAsOpen&) = delete;
  ~CountedAsOpen() {
    --detail::open_captures;
    detail::release_deferred();
  }
};

detail::GraphState take_state(cuuint64_t id) {
  const std::scoped_lock lock{captures().mutex};
  auto entry = captures().open.extract(id);
  return entry ? std::move(entry.mapped()) : detail::GraphState{};
}

/// Ends a capture that has failed; the failure in flight is the one to tell.
void abandon(CUstream stream) {
  CUgraph graph = nullptr;
  if (driver::cuStreamEndCapture.unchecked(stream, &graph) == CUDA_SUCCESS && graph != nullptr) {
    (void)driver::cuGraphDestroy.unchecked(graph);
  }
}

}  // namespace

void detail::keep_if_captured(CUcontext context, CUstream stream, const std::vector<Owner>& owners) {
  if (owners.empty()) return;
  const ContextScope scope{context};
  const auto id = capture_id(stream);
  if (!id) return;
  const std::scoped_lock lock{captures().mutex};
  if (const auto found = captures().open.find(*id); found != captures().open.end()) {
    found->second.owners.insert(found->second.owners.end(), owners.begin(), owners.end());
  }
}

bool detail::keep_callback_if_captured(CUstream stream, const Owner& callback) {
  const auto id = capture_id(stream);
  if (!id) return false;
  const std::scoped_lock lock{captures().mutex};
  const auto found = captures().open.find(*id);
  GraphState& state = found == captures().open.end() ? captures().foreign : found->second;
  state.owners.push_back(callback);
  return true;
}

bool Stream::capturing() const {
  const ContextScope scope{view().context};
  return capture_id(get()).has_value();
}

Graph Stream::capture(const std::function<void()>& submit) const {
  // A copy, in case `submit` closes this object.
  const Stream stream = *this;
  const Context home = context();
  const CountedAsOpen counted;
  {
    const ContextScope scope{home.get()};
    // Relaxed, so that other libraries may allocate meanwhile too.
    driver::cuStreamBeginCapture(stream.get(), CU_STREAM_CAPTURE_MODE_RELAXED);
  }
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
  try {
    {
      const ContextScope scope{home.get()};
      id = capture_id(stream.get()).value_or(0);
      const std::scoped_lock lock{captures().mutex};
      captures().open[id];
    }
    submit();
    const ContextScope scope{home.get()};
    driver::cuStreamEndCapture(stream.get(), &graph);
  } catch (...) {
    const ContextScope scope{home.get(), ContextScope::for_release};
    abandon(stream.get());
    take_state(id);
    throw;
  }
  return Graph::adopt(home, graph, take_state(id));
}

}  // namespace culite

#include "culite/detail/capture.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "callback.hpp"
#include "culite/context_scope.hpp"
#include "culite/graph.hpp"

namespace culite {
namespace {

struct Captures {
  std::mutex mutex;
  /// By the driver's id, which the streams that join a capture share.
  std::map<cuuint64_t, detail::Owners> open;
  detail::Owners foreign;
};

/// Never destroyed, because what it holds must not be released while the process exits.
Captures& captures() {
  static auto* const shared = new Captures;
  return *shared;
}

/// The legacy stream never captures, and asking about it can ruin the capture of a blocking stream.
bool is_legacy(CUstream stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

/// Empty unless the stream is capturing. A capture that has failed has the id 0.
std::optional<cuuint64_t> capture_id(CUstream stream) {
  if (is_legacy(stream)) return std::nullopt;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  driver::cuStreamGetCaptureInfo(stream, &status, &id, nullptr, nullptr, nullptr);
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) return std::nullopt;
  return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? id : 0;
}

/// Holds releases back for a scope. It also takes what its own thread gives its own stream, which is
/// most of a capture, and needs no lock and no word from the driver.
struct OpenCapture {
  static inline thread_local OpenCapture* innermost = nullptr;

  CUstream stream;
  detail::Owners owners;
  OpenCapture* outer = std::exchange(innermost, this);

  explicit OpenCapture(CUstream captured) : stream(captured) { ++detail::open_captures; }
  OpenCapture(const OpenCapture&) = delete;
  OpenCapture& operator=(const OpenCapture&) = delete;
  ~OpenCapture() {
    innermost = outer;
    --detail::open_captures;
    detail::release_deferred();
  }
};

void append(detail::Owners& kept, std::span<const Owner> owners) {
  for (const Owner& owner : owners) detail::keep_once(kept, owner);
}

detail::Owners take_owners(cuuint64_t id) {
  const std::scoped_lock lock{captures().mutex};
  auto entry = captures().open.extract(id);
  return entry ? std::move(entry.mapped()) : detail::Owners{};
}

/// Ends a capture that has failed; the failure in flight is the one to tell.
void abandon(CUstream stream) {
  CUgraph graph = nullptr;
  if (driver::cuStreamEndCapture.unchecked(stream, &graph) == CUDA_SUCCESS && graph != nullptr) {
    (void)driver::cuGraphDestroy.unchecked(graph);
  }
}

}  // namespace

void detail::keep_once(std::vector<Owner>& kept, const Owner& owner) {
  const auto latest = kept.rbegin() + std::min<std::ptrdiff_t>(8, std::ssize(kept));
  if (std::none_of(kept.rbegin(), latest, [&](const Owner& other) { return same_owner(owner, other); }))
    kept.push_back(owner);
}

void detail::keep_if_captured(CUcontext context, CUstream stream, std::span<const Owner> owners) {
  if (owners.empty()) return;
  if (OpenCapture* own = OpenCapture::innermost; own != nullptr && own->stream == stream)
    return append(own->owners, owners);
  const ContextScope scope{context};
  const auto id = capture_id(stream);
  if (!id) return;
  const std::scoped_lock lock{captures().mutex};
  if (const auto found = captures().open.find(*id); found != captures().open.end()) {
    append(found->second, owners);
  }
}

bool detail::keep_callback_if_captured(CUstream stream, const Owner& callback) {
  const auto id = capture_id(stream);
  if (!id) return false;
  const std::scoped_lock lock{captures().mutex};
  const auto found = captures().open.find(*id);
  (found == captures().open.end() ? captures().foreign : found->second).push_back(callback);
  return true;
}

bool Stream::capturing() const {
  if (is_legacy(get())) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  detail::ByHandle{view().context, get()}(driver::cuStreamIsCapturing, get(), &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

Graph Stream::capture(const std::function<void()>& submit) const {
  // A copy, in case `submit` closes this object.
  const Stream stream = *this;
  const Context home = context();
  OpenCapture open{stream.get()};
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
    take_owners(id);
    throw;
  }
  append(open.owners, take_owners(id));
  return Graph::adopt(home, graph, std::move(open.owners));
}

}  // namespace culite

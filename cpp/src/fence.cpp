#include "fence.hpp"

#include <mutex>
#include <unordered_map>

#include "allocation_scope.hpp"
#include "captures.hpp"
#include "culite/error.hpp"
#include "retirement.hpp"

namespace culite::detail {
namespace {

struct OwnStreams {
  struct Entry {
    std::weak_ptr<const void> owner;
    CUcontext context;
  };
  std::mutex mutex;
  std::unordered_map<CUstream, Entry> by_handle;
  std::size_t sweep_at = 64;
};

/// Never destroyed, because a static object may launch.
OwnStreams& own_streams() {
  static auto* const shared = new OwnStreams;
  return *shared;
}

/// The legacy stream counts as capturing while a blocking stream is, as using it would ruin that capture.
bool is_capturing(Queue queue) {
  const ContextScope scope{queue.context};
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = driver::cuStreamIsCapturing.unchecked(queue.stream, &status);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
  driver::cuStreamIsCapturing.check(result);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/// Keeps culite's captures from beginning or ending, and tells whether any capture keeps `use` from being
/// fenced.
struct CaptureCheck {
  explicit CaptureCheck(const Use& use)
      // Before the lock, as it may take the interpreter's.
      : blocked(!use.reachable() && capturing_library_stream(use.queue.context) != nullptr),
        lock(capture_changes()) {
    blocked = blocked || (use.reachable() ? is_capturing(use.queue) : any_capture());
  }

  bool blocked;
  std::shared_lock<std::shared_mutex> lock;
};

[[noreturn]] void refuse_in_capture() {
  throw ArgumentError(
      "this call must wait for earlier work on its memory, which it cannot do while a capture is open. Make "
      "the call before the capture begins, or give it a stream");
}

/// For a use that a capture blocks.
Event fence_before_capture(const Use& use) {
  Event start = use.reachable() ? start_of_own_capture(use.queue.stream) : Event{};
  if (!start) refuse_in_capture();
  return start;
}

#if CUDA_VERSION >= 12050
bool has_context_events() {
  static const bool has = driver::version() >= 12050;
  return has;
}
#endif

Event mark_context(CUcontext context) {
  Event event{Context::borrow(context)};
#if CUDA_VERSION >= 12050
  if (has_context_events()) {
    driver::cuCtxRecordEvent(context, event.get());
    return event;
  }
#endif
  const ContextScope scope{context};
  driver::cuCtxSynchronize();
  return event;
}

}  // namespace

void register_stream(const Stream& stream) {
  OwnStreams& own = own_streams();
  const std::scoped_lock lock{own.mutex};
  if (own.by_handle.size() >= own.sweep_at) {
    std::erase_if(own.by_handle, [](const auto& entry) { return entry.second.owner.expired(); });
    own.sweep_at = 64 + 2 * own.by_handle.size();
  }
  own.by_handle[stream.get()] = {stream.owner(), stream.view().context};
}

CUcontext context_of(CUstream stream) {
  // The later form of the function, which the headers of CUDA 12.4 lack.
  static constexpr EntryPoint<"cuStreamGetCtx", 12050, CUresult (*)(CUstream, CUcontext*, CUgreenCtx*)>
      with_green;
  static const bool knows_green = driver::version() >= 12050;
  CUcontext context = nullptr;
  CUgreenCtx green = nullptr;
  knows_green ? with_green(stream, &context, &green) : driver::cuStreamGetCtx(stream, &context);
  return context;
}

Use remember(Queue queue, bool implicit) {
  Use use{queue, nullptr, implicit};
  if (queue.is_legacy()) use.keeper = Context::borrow(queue.context).owner();
  if (is_default_stream(queue.stream)) return use;
  {
    OwnStreams& own = own_streams();
    const std::scoped_lock lock{own.mutex};
    if (const auto found = own.by_handle.find(queue.stream); found != own.by_handle.end()) {
      use.keeper = found->second.owner.lock();
      if (use.keeper) use.queue.context = found->second.context;
    }
  }
  if (!use.keeper) use.queue.context = context_of(queue.stream);
  return use;
}

Event mark(Queue queue) {
  Event event{Context::borrow(queue.context)};
  event.record(queue.stream);
  return event;
}

bool can_fence(const Use& use) {
  const CaptureCheck check{use};
  return !check.blocked || (use.reachable() && start_of_own_capture(use.queue.stream));
}

bool can_fence_for_release(const Use& use) { return (use.reachable() || !in_background()) && can_fence(use); }

Event fence(const Use& use) {
  const CaptureCheck check{use};
  if (check.blocked) return fence_before_capture(use);
  return use.reachable() ? mark(use.queue) : mark_context(use.queue.context);
}

void wait_on_host(const Use& use) {
  const RelaxedCapture relaxed{ContextScope::for_release};
  // For an event, as the stream itself may begin a capture meanwhile.
  driver::cuEventSynchronize(fence(use).get());
}

void hold_back_context(CUcontext context, const Event& event) {
  const CaptureCheck check{anywhere_in(context)};
  if (check.blocked) refuse_in_capture();
#if CUDA_VERSION >= 12050
  if (has_context_events()) return driver::cuCtxWaitEvent(context, event.get());
#endif
  driver::cuEventSynchronize(event.get());
}

bool is_idle(const Use& use) {
  if (!use.reachable()) return false;
  const CaptureCheck check{use};
  const RelaxedCapture relaxed{ContextScope::for_release};
  return !check.blocked &&
         ByHandle{use.queue.context, use.queue.stream}(driver::cuStreamQuery, use.queue.stream);
}

}  // namespace culite::detail

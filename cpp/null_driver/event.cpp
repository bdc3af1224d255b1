#include <unistd.h>

#include <chrono>
#include <cstring>

#include "api.hpp"
#include "capture.hpp"
#include "context.hpp"
#include "pool.hpp"

namespace null_driver {
namespace {

/// One recording of an event.
struct Mark {
  bool reached = false;
  std::chrono::steady_clock::time_point time;
};

struct Event : Object {
  using Handle = CUevent;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_HANDLE;

  unsigned flags = 0;
  std::shared_ptr<Mark> mark;
  /// Set where the latest recording was captured, with the stream it was recorded in.
  std::weak_ptr<Capture> capture;
  const Stream* captured_from = nullptr;
  std::vector<CUgraphNode> captured_after;

  [[nodiscard]] bool timed() const { return (flags & CU_EVENT_DISABLE_TIMING) == 0; }
  [[nodiscard]] bool reached() const {
    require(capture.expired(), CUDA_ERROR_CAPTURED_EVENT);
    return !mark || mark->reached;
  }
};

/// The contents of a CUipcEventHandle.
struct EventTicket {
  static constexpr std::uint32_t valid = 0x6e657674;
  std::uint32_t magic = valid;
  pid_t process = getpid();
};

Work wait_for(std::shared_ptr<Mark> mark) {
  return {[mark = std::move(mark)] {
            std::unique_lock lock{state().mutex};
            state().progress.wait(lock, [&] { return mark->reached; });
          },
          true};
}

float elapsed(const Event& start, const Event& end) {
  require(start.timed() && end.timed() && start.mark && end.mark, CUDA_ERROR_INVALID_HANDLE);
  require(start.reached() && end.reached(), CUDA_ERROR_NOT_READY);
  return std::chrono::duration<float, std::milli>(end.mark->time - start.mark->time).count();
}

}  // namespace

NULL_API(cuEventCreate, 2000, , CUevent* handle, unsigned flags) {
  return serve([&] {
    const auto event = std::make_shared<Event>();
    event->flags = flags;
    require(handle != nullptr && flags < 2 * CU_EVENT_INTERPROCESS);
    require((flags & CU_EVENT_INTERPROCESS) == 0 || !event->timed());
    *handle = state().handles.add(event, current_context().handle);
  });
}

NULL_API(cuEventDestroy, 4000, _v2, CUevent event) {
  return serve([&] { destroy<Event>(event); });
}

NULL_API(cuEventRecord, 2000, , CUevent handle, CUstream stream_handle) {
  return serve([&] {
    auto& event = get<Event>(handle);
    Stream& stream = get_stream(stream_handle);
    require(event.parent == stream.parent, CUDA_ERROR_INVALID_HANDLE);
    event.capture = stream.capture;
    event.captured_from = &stream;
    if (stream.capture) {
      event.captured_after = stream.capture->tails[&stream];
      return;
    }
    event.mark = std::make_shared<Mark>();
    stream.enqueue({[mark = event.mark, timed = event.timed()] {
      if (timed) mark->time = std::chrono::steady_clock::now();
      mark->reached = true;
    }});
  });
}

NULL_API(cuEventQuery, 2000, , CUevent event) {
  return serve([&] { return get<Event>(event).reached() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

NULL_API(cuEventSynchronize, 2000, , CUevent handle) {
  return serve([&] {
    const auto& event = get<Event>(handle);
    if (!event.reached()) state().progress.wait(state().mutex, [mark = event.mark] { return mark->reached; });
    trim_pools();
  });
}

NULL_API(cuEventElapsedTime, 2000, , float* milliseconds, CUevent start, CUevent end) {
  return serve([&] { deref(milliseconds) = elapsed(get<Event>(start), get<Event>(end)); });
}

#if CUDA_VERSION >= 12080
NULL_API(cuEventElapsedTime, 12080, _v2, float* milliseconds, CUevent start, CUevent end) {
  return serve([&] { deref(milliseconds) = elapsed(get<Event>(start), get<Event>(end)); });
}
#endif

NULL_API(cuStreamWaitEvent, 3020, , CUstream stream_handle, CUevent handle, unsigned /*flags*/) {
  return serve([&] {
    const auto& event = get<Event>(handle);
    Stream& stream = get_stream(stream_handle);
    if (const auto capture = event.capture.lock()) {
      capture->join(stream, event.captured_from, event.captured_after);
    } else if (!event.reached()) {
      require(!stream.capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
      stream.enqueue(wait_for(event.mark));
    }
  });
}

void record_context(CUcontext context, CUevent handle, CUgreenCtx green) {
  auto& event = get<Event>(handle);
  require(event.parent == get<Context>(context).handle, CUDA_ERROR_INVALID_HANDLE);
  auto streams = state().busy_streams;
  std::erase_if(streams, [&](const auto& stream) {
    return stream->context() != context || (green != nullptr && stream->green != green);
  });
  if (green == nullptr) refuse_during_capture(context);
  event.capture.reset();
  const auto mark = event.mark = std::make_shared<Mark>(Mark{streams.empty()});
  const auto left = std::make_shared<std::size_t>(streams.size());
  for (const auto& stream : streams) stream->enqueue({[mark, left] { mark->reached = --*left == 0; }});
}

#if CUDA_VERSION >= 12050
NULL_API(cuCtxRecordEvent, 12050, , CUcontext context, CUevent event) {
  return serve([&] { record_context(context, event); });
}

NULL_API(cuCtxWaitEvent, 12050, , CUcontext context, CUevent handle) {
  return serve([&] {
    const auto& event = get<Event>(handle);
    refuse_during_capture(context);
    if (event.reached()) return;
    // Shared, since a full queue gives up the lock.
    std::vector<std::shared_ptr<Stream>> streams;
    for (Stream* stream : state().handles.all<Stream>()) {
      if (stream->context() == context) streams.push_back(stream->shared_from_this());
    }
    const Work wait = wait_for(event.mark);
    for (const auto& stream : streams) stream->enqueue(wait);
  });
}
#endif

NULL_API(cuIpcGetEventHandle, 4010, , CUipcEventHandle* out, CUevent event) {
  return serve([&] {
    require((get<Event>(event).flags & CU_EVENT_INTERPROCESS) != 0, CUDA_ERROR_INVALID_HANDLE);
    const EventTicket ticket;
    deref(out) = {};
    std::memcpy(out->reserved, &ticket, sizeof ticket);
  });
}

// The opened event does not see the exporter's recordings.
NULL_API(cuIpcOpenEventHandle, 4010, , CUevent* handle, CUipcEventHandle exported) {
  return serve([&] {
    EventTicket ticket;
    std::memcpy(static_cast<void*>(&ticket), exported.reserved, sizeof ticket);
    require(handle != nullptr && ticket.magic == EventTicket::valid);
    require(ticket.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
    const auto event = std::make_shared<Event>();
    event->flags = CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING;
    *handle = state().handles.add(event, current_context().handle);
  });
}

}  // namespace null_driver

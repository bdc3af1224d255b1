#include "stream.hpp"

#include <algorithm>
#include <thread>

#include "api.hpp"
#include "capture.hpp"
#include "context.hpp"
#include "device.hpp"
#include "pool.hpp"

namespace null_driver {
namespace {

constexpr std::size_t queue_depth = 1024;

thread_local constinit bool on_stream_thread = false;

void work_through(const std::shared_ptr<Stream>& stream) {
  on_stream_thread = true;
  std::unique_lock lock{state().mutex};
  while (!stream->queue.empty()) {
    // The entry stays at the front until it is done, so that the stream counts as busy.
    const Work work = stream->queue.front();
    if (work.blocks) lock.unlock();
    if (work.effect) work.effect();
    if (work.blocks) lock.lock();
    stream->queue.pop_front();
    if (stream->queue.empty()) std::erase(state().busy_streams, stream);
    state().progress.notify_all();
  }
}

}  // namespace

Stream& create_stream(CUstream* handle, CUcontext context, unsigned flags, int priority) {
  require(handle != nullptr && flags <= CU_STREAM_NON_BLOCKING);
  const auto stream = std::make_shared<Stream>();
  stream->flags = flags;
  stream->priority = std::clamp(priority, limits::highest_priority, 0);
  *handle = state().handles.add(stream, context);
  return *stream;
}

bool in_host_function() noexcept { return on_stream_thread; }

void Stream::submit(Work work, CUgraphNodeType type) {
  if (capture) {
    capture->add(*this, type).work = {std::move(work)};
  } else {
    enqueue(std::move(work));
  }
}

void Stream::enqueue(Work work) {
  if (queue.empty() && !work.blocks) {
    if (work.effect) work.effect();
    return;
  }
  const auto self = shared_from_this();
  state().progress.wait(state().mutex, [&] { return queue.size() < queue_depth; });
  queue.push_back(std::move(work));
  if (queue.size() > 1) return;
  state().busy_streams.push_back(self);
  std::thread(work_through, self).detach();
}

void Stream::drain() {
  if (queue.empty()) return;
  const auto self = shared_from_this();
  state().progress.wait(state().mutex, [&] { return queue.empty(); });
}

Stream& get_stream(CUstream handle) {
  const bool is_default = handle == nullptr || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
  return get<Stream>(is_default ? current_context().default_stream : handle);
}

void drain_context(CUcontext context) {
  state().progress.wait(state().mutex, [&] {
    const auto& busy = state().busy_streams;
    return std::none_of(busy.begin(), busy.end(),
                        [&](const auto& stream) { return stream->context() == context; });
  });
}

NULL_API(cuStreamCreate, 2000, , CUstream* stream, unsigned flags) {
  return serve([&] { create_stream(stream, current_context().handle, flags, 0); });
}

NULL_API(cuStreamCreateWithPriority, 5050, , CUstream* stream, unsigned flags, int priority) {
  return serve([&] { create_stream(stream, current_context().handle, flags, priority); });
}

NULL_API(cuStreamDestroy, 4000, _v2, CUstream stream) {
  return serve([&] { destroy<Stream>(stream); });
}

NULL_API(cuStreamGetId, 12000, , CUstream stream, unsigned long long* id) {
  return serve([&] { deref(id) = get_stream(stream).id; });
}

NULL_API(cuStreamGetCtx, 9020, , CUstream handle, CUcontext* context) {
  return serve([&] {
    const Stream& stream = get_stream(handle);
    // A green context has no CUcontext here.
    require(stream.green == nullptr, CUDA_ERROR_NOT_SUPPORTED);
    deref(context) = stream.context();
  });
}

#if CUDA_VERSION >= 12050
// Not every release's headers have this form's typedef.
using PFN_cuStreamGetCtx_v12050 = CUresult (*)(CUstream, CUcontext*, CUgreenCtx*);

NULL_API(cuStreamGetCtx, 12050, _v2, CUstream stream, CUcontext* context, CUgreenCtx* green) {
  return serve([&] {
    if (context != nullptr) *context = get_stream(stream).context();
    if (green != nullptr) *green = get_stream(stream).green;
  });
}
#endif

#if CUDA_VERSION >= 12080
NULL_API(cuStreamGetDevice, 12080, , CUstream stream, CUdevice* device) {
  return serve([&] { deref(device) = get<Context>(get_stream(stream).context()).device; });
}
#endif

NULL_API(cuStreamGetPriority, 5050, , CUstream stream, int* priority) {
  return serve([&] { deref(priority) = get_stream(stream).priority; });
}

NULL_API(cuStreamGetFlags, 5050, , CUstream stream, unsigned* flags) {
  return serve([&] { deref(flags) = get_stream(stream).flags; });
}

NULL_API(cuStreamQuery, 2000, , CUstream handle) {
  return serve([&] {
    const Stream& stream = get_stream(handle);
    refuse_during_capture(stream);
    return stream.queue.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}

NULL_API(cuStreamSynchronize, 2000, , CUstream handle) {
  return serve([&] {
    Stream& stream = get_stream(handle);
    refuse_during_capture(stream);
    stream.drain();
    trim_pools();
  });
}

NULL_API(cuLaunchHostFunc, 10000, , CUstream stream, CUhostFn function, void* data) {
  return serve([&] {
    require(function != nullptr);
    get_stream(stream).submit({[function, data] { function(data); }, true}, CU_GRAPH_NODE_TYPE_HOST);
  });
}

}  // namespace null_driver

#pragma once

#include <deque>
#include <functional>

#include "state.hpp"

namespace null_driver {

struct Capture;

/// One operation of a stream or graph. A kernel's has no effect.
struct Work {
  std::function<void()> effect;
  /// A host function or a wait. It runs on the stream's own thread, without the lock.
  bool blocks = false;
};

/// Work is done at once, unless a host function or a wait is ahead of it. Then it queues, and a
/// full queue blocks the caller as it does on a GPU.
struct Stream : Object, std::enable_shared_from_this<Stream> {
  using Handle = CUstream;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_HANDLE;

  unsigned flags = CU_STREAM_DEFAULT;
  int priority = 0;
  /// Unlike a handle, it is never used again.
  unsigned long long id = ++last_id;
  CUgreenCtx green = nullptr;
  std::deque<Work> queue;
  std::shared_ptr<Capture> capture;

  [[nodiscard]] CUcontext context() const { return static_cast<CUcontext>(const_cast<void*>(parent)); }

  /// Does or queues `work`; during a capture, adds it to the graph as a node of type `type`.
  void submit(Work work, CUgraphNodeType type);
  /// The same for a stream that is not capturing. May give up the lock.
  void enqueue(Work work);
  /// Gives up the lock until the queue is empty.
  void drain();

 private:
  static inline unsigned long long last_id = 0;
};

Stream& create_stream(CUstream* handle, CUcontext context, unsigned flags, int priority);

/// The default streams' handles stand for the current context's.
Stream& get_stream(CUstream handle);

/// Gives up the lock until no stream of `context` has queued work.
void drain_context(CUcontext context);

/// Whether this thread is running a host function, in which driver calls are not permitted.
bool in_host_function() noexcept;

}  // namespace null_driver

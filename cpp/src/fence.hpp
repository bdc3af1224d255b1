#pragma once

// Waiting for the streams that a Usage remembers, which may have changed since: been destroyed, if
// another library's, or begun a capture.

#include "culite/detail/usage.hpp"
#include "culite/event.hpp"

namespace culite::detail {

/// Lets remember() find a stream that culite made, from its handle.
void register_stream(const Stream& stream);

/// The context of a stream that is not a default one. For a green context's stream it is the primary one.
CUcontext context_of(CUstream stream);

/// Set once culite has made a green context.
inline constinit std::atomic<bool> any_green_context{false};

/// A use of `queue`, with what keeps its handle valid where there is such a thing.
Use remember(Queue queue, bool implicit);

/// A use of all the streams of a context.
inline Use anywhere_in(CUcontext context) { return {{CU_STREAM_PER_THREAD, context}}; }

/// Whether `use` is known to be of `queue`. The per-thread stream is another one in each thread.
inline bool is_on(const Use& use, Queue queue) {
  return use.queue.stream != CU_STREAM_PER_THREAD && use.queue == queue;
}

/// An event at the present end of a stream that is known to be valid.
Event mark(Queue queue);

/// Whether fence() and wait_on_host() can be used now. They cannot where they would ruin a capture.
bool can_fence(const Use& use);

/// The same for a release, which must otherwise be put off. A wait for the whole context ruins any capture,
/// and a background thread cannot see those of other libraries.
bool can_fence_for_release(const Use& use);

/// An event that follows the work of `use`. Throws ArgumentError unless can_fence().
Event fence(const Use& use);
void wait_on_host(const Use& use);

/// Makes all later work in a context wait for `event`. Throws ArgumentError in a capture.
void hold_back_context(CUcontext context, const Event& event);

/// Whether the stream is known to have finished all its work.
bool is_idle(const Use& use);

}  // namespace culite::detail

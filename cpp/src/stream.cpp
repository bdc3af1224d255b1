#include "culite/stream.hpp"

#include "culite/context_scope.hpp"
#include "culite/event.hpp"
#include "fence.hpp"

namespace culite {

Stream Stream::create(const Context& context, StreamOptions options) {
  const ContextScope scope{context.get()};
  const unsigned flags = options.blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
  CUstream stream = nullptr;
  if (options.priority == 0) {
    driver::cuStreamCreate(&stream, flags);
  } else {
    driver::cuStreamCreateWithPriority(&stream, flags, options.priority);
  }
  Stream made{{stream, context.get()},
              detail::own([stream, kept = context.owner()] { driver::cuStreamDestroy(stream); })};
  detail::register_stream(made);
  return made;
}

Stream Stream::borrow(CUstream stream, Owner lender, const Context& context) {
  Context home = context;
  if (!detail::is_default_stream(stream)) home = Context::borrow(detail::context_of(stream));
  if (!home) home = Context::current();
  // As in the CUDA runtime, whose default streams these usually are.
  if (!home) home = Device{0}.context();
  return {{stream, home.get()}, detail::hold(home, std::move(lender))};
}

void Stream::wait(const Event& event) const {
  const ContextScope scope{view().context};
  driver::cuStreamWaitEvent(get(), event.get(), 0);
}

void Stream::wait(const Stream& other) const {
  const Event event = other.context().event();
  event.record(other);
  wait(event);
}

int Stream::priority() const {
  const ContextScope scope{view().context};
  int priority = 0;
  driver::cuStreamGetPriority(get(), &priority);
  return priority;
}

}  // namespace culite

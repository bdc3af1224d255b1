#include "culite/stream.hpp"

#include "culite/context_scope.hpp"
#include "culite/event.hpp"

namespace culite {

Stream::Stream(const Context& context, StreamOptions options) {
  const ContextScope scope{context.get()};
  CUstream stream = nullptr;
  driver::cuStreamCreateWithPriority(&stream, options.blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING,
                                     options.priority);
  *this =
      Stream({stream, context.get()}, detail::own([stream, context] { driver::cuStreamDestroy(stream); }));
}

Stream Stream::borrow(CUstream stream, Owner lender) {
  CUcontext context = nullptr;
  driver::cuStreamGetCtx(stream, &context);
  return {{stream, context}, detail::hold(Context::borrow(context), std::move(lender))};
}

void Stream::synchronize() const {
  const ContextScope scope{view().context};
  driver::cuStreamSynchronize(get());
  detail::release_deferred();
}

bool Stream::done() const {
  const ContextScope scope{view().context};
  return driver::cuStreamQuery.ready(get());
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

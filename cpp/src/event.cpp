#include "culite/event.hpp"

#include "culite/context_scope.hpp"

namespace culite {

Event::Event(const Context& context, EventOptions options) {
  unsigned flags = options.timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING;
  if (options.blocking) flags |= CU_EVENT_BLOCKING_SYNC;
  const ContextScope scope{context.get()};
  CUevent event = nullptr;
  driver::cuEventCreate(&event, flags);
  *this = Event({event, context.get()}, detail::own([event, context] { driver::cuEventDestroy(event); }));
}

void Event::record(StreamRef stream) const {
  const ContextScope scope{view().context};
  driver::cuEventRecord(get(), stream.get());
}

float Event::milliseconds_since(const Event& start) const {
  const ContextScope scope{view().context};
  float milliseconds = 0;
  driver::cuEventElapsedTime.about([] { return "both events need timing enabled, and must have finished"; },
                                   &milliseconds, start.get(), get());
  return milliseconds;
}

}  // namespace culite

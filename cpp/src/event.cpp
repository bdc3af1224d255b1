#include "culite/event.hpp"

#include "culite/context_scope.hpp"

namespace culite {

Event Event::create(const Context& context, EventOptions options) {
  unsigned flags = options.timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING;
  if (options.blocking) flags |= CU_EVENT_BLOCKING_SYNC;
  if (options.interprocess) flags |= CU_EVENT_INTERPROCESS;
  const ContextScope scope{context.get()};
  CUevent event = nullptr;
  driver::cuEventCreate(&event, flags);
  return adopt(context, event);
}

Event Event::adopt(const Context& context, CUevent event) {
  return {{event, context.get()},
          detail::own(detail::Brief{[event, kept = context.owner()] { driver::cuEventDestroy(event); }})};
}

CUipcEventHandle Event::ipc_handle() const {
  const ContextScope scope{view().context};
  CUipcEventHandle handle{};
  driver::cuIpcGetEventHandle.about([] { return "the event must be an interprocess one"; }, &handle, get());
  return handle;
}

Event Event::open_ipc(const Context& context, const CUipcEventHandle& handle) {
  const ContextScope scope{context.get()};
  CUevent event = nullptr;
  driver::cuIpcOpenEventHandle.about([] { return "the handle must come from another, running process"; },
                                     &event, handle);
  return adopt(context, event);
}

float Event::milliseconds_since(const Event& start) const {
  const ContextScope scope{view().context};
  float milliseconds = 0;
  driver::cuEventElapsedTime.about([] { return "both events need timing enabled, and must have finished"; },
                                   &milliseconds, start.get(), get());
  return milliseconds;
}

}  // namespace culite

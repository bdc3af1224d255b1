#include "culite/context.hpp"

#include "culite/buffer.hpp"
#include "culite/context_scope.hpp"
#include "culite/event.hpp"

namespace culite {

void ContextScope::pop() noexcept {
  try {
    CUcontext popped = nullptr;
    driver::cuCtxPopCurrent(&popped);
  } catch (...) {
    detail::report_release_failure();
  }
}

Device Context::device() const {
  const ContextScope scope{get()};
  return Device::current();
}

Stream Context::stream(StreamOptions options) const { return Stream(*this, options); }
Event Context::event(EventOptions options) const { return Event(*this, options); }
Buffer Context::allocate(std::size_t bytes) const { return {*this, bytes}; }

void Context::synchronize() const {
  const ContextScope scope{get()};
  driver::cuCtxSynchronize();
}

}  // namespace culite

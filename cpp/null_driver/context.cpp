#include "context.hpp"

#include "api.hpp"
#include "stream.hpp"

namespace null_driver {
namespace {

// Plain data, so that it is still there for destructors that run at exit.
struct Stack {
  std::array<CUcontext, 64> contexts;
  std::size_t depth;
};
thread_local constinit Stack stack{};

std::array<CUcontext, device_count> primaries{};

CUcontext top() { return stack.depth == 0 ? nullptr : stack.contexts[stack.depth - 1]; }

void push(CUcontext context) {
  require(stack.depth < stack.contexts.size(), CUDA_ERROR_OUT_OF_MEMORY);
  stack.contexts[stack.depth++] = context;
}

CUcontext add_context(CUdevice device, bool counted) {
  const auto context = std::make_shared<Context>();
  context->device = device;
  context->handle = state().handles.add(context, nullptr, counted);
  return context->handle;
}

Context& primary(CUdevice device) {
  check_device(device);
  CUcontext& handle = primaries[static_cast<std::size_t>(device)];
  if (handle == nullptr) handle = add_context(device, false);
  return get<Context>(handle);
}

void retain(Context& context) {
  if (context.references++ == 0) {
    context.default_stream = state().handles.add(std::make_shared<Stream>(), context.handle, false);
  }
}

void release(Context& context) {
  require(context.references > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--context.references > 0) return;
  drain_context(context.handle);
  state().handles.remove_children(context.handle);
  std::erase_if(state().allocations,
                [&](const auto& entry) { return entry.second.context == context.handle; });
}

}  // namespace

Context& current_context() {
  require(top() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  auto* context = state().handles.find<Context>(top());
  require(context != nullptr && context->references > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *context;
}

NULL_API(cuDevicePrimaryCtxRetain, 7000, , CUcontext* context, CUdevice device) {
  return serve([&] {
    Context& retained = primary(device);
    deref(context) = retained.handle;
    retain(retained);
  });
}

NULL_API(cuDevicePrimaryCtxRelease, 11000, _v2, CUdevice device) {
  return serve([&] { release(primary(device)); });
}

NULL_API(cuCtxGetCurrent, 4000, , CUcontext* context) {
  return serve([&] { deref(context) = top(); });
}

NULL_API(cuCtxSetCurrent, 4000, , CUcontext context) {
  return serve([&] {
    if (context != nullptr) get<Context>(context);
    if (stack.depth > 0) --stack.depth;
    if (context != nullptr) push(context);
  });
}

NULL_API(cuCtxPushCurrent, 4000, _v2, CUcontext context) {
  return serve([&] {
    require(context != nullptr);
    push(get<Context>(context).handle);
  });
}

NULL_API(cuCtxPopCurrent, 4000, _v2, CUcontext* context) {
  return serve([&] {
    require(stack.depth > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (context != nullptr) *context = top();
    --stack.depth;
  });
}

NULL_API(cuCtxGetDevice, 2000, , CUdevice* device) {
  return serve([&] { deref(device) = current_context().device; });
}

NULL_API(cuCtxSynchronize, 2000, , ) {
  return serve([&] { drain_context(current_context().handle); });
}

}  // namespace null_driver

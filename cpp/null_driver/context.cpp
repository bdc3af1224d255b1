#include "context.hpp"

#include "api.hpp"
#include "capture.hpp"
#include "device.hpp"
#include "pool.hpp"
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
  context.peers.clear();
  for (Context* other : state().handles.all<Context>()) other->peers.erase(context.handle);
  state().handles.remove_children(context.handle);
  std::erase_if(state().allocations,
                [&](const auto& entry) { return entry.second.context == context.handle; });
}

Context& given_or_current(CUcontext context) {
  return context == nullptr ? current_context() : get<Context>(context);
}

void synchronize(CUcontext context) {
  refuse_during_capture(context);
  drain_context(context);
  trim_pools();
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

NULL_API(cuDevicePrimaryCtxGetState, 7000, , CUdevice device, unsigned* flags, int* active) {
  return serve([&] {
    deref(active) = primary(device).references > 0 ? 1 : 0;
    deref(flags) = 0;
  });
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
  return serve([&] { synchronize(current_context().handle); });
}

#if CUDA_VERSION >= 13000
NULL_API(cuCtxGetDevice, 13000, _v2, CUdevice* device, CUcontext context) {
  return serve([&] { deref(device) = given_or_current(context).device; });
}

NULL_API(cuCtxSynchronize, 13000, _v2, CUcontext context) {
  return serve([&] { synchronize(given_or_current(context).handle); });
}
#endif

NULL_API(cuCtxGetId, 12000, , CUcontext context, unsigned long long* id) {
  return serve([&] { deref(id) = reinterpret_cast<std::uintptr_t>(given_or_current(context).handle); });
}

NULL_API(cuCtxCreate, 3020, _v2, CUcontext* handle, unsigned flags, CUdevice device) {
  return serve([&] {
    check_device(device);
    require(handle != nullptr && flags <= CU_CTX_FLAGS_MASK);
    require(stack.depth < stack.contexts.size(), CUDA_ERROR_OUT_OF_MEMORY);
    *handle = add_context(device, true);
    retain(get<Context>(*handle));
    push(*handle);
  });
}

NULL_API(cuCtxDestroy, 4000, _v2, CUcontext handle) {
  return serve([&] {
    require(handle != nullptr);
    auto& context = get<Context>(handle);
    require(handle != primaries[static_cast<std::size_t>(context.device)], CUDA_ERROR_INVALID_CONTEXT);
    release(context);
    state().handles.remove(handle);
    if (top() == handle) --stack.depth;
  });
}

NULL_API(cuCtxGetStreamPriorityRange, 5050, , int* least, int* greatest) {
  return serve([&] {
    current_context();
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = limits::highest_priority;
  });
}

NULL_API(cuCtxEnablePeerAccess, 4000, , CUcontext handle, unsigned flags) {
  return serve([&] {
    Context& context = current_context();
    const auto& peer = get<Context>(handle);
    require(flags == 0);
    require(&peer != &context && peer.references > 0, CUDA_ERROR_INVALID_CONTEXT);
    require(peer.device != context.device, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    require(context.peers.insert(handle).second, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  });
}

NULL_API(cuCtxDisablePeerAccess, 4000, , CUcontext handle) {
  return serve([&] {
    Context& context = current_context();
    require(context.peers.erase(get<Context>(handle).handle) != 0, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  });
}

}  // namespace null_driver

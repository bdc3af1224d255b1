// Green contexts, as far as their streams. Such a stream is one of the primary context that remembers its
// maker.
#include <algorithm>

#include "api.hpp"
#include "context.hpp"
#include "device.hpp"
#include "stream.hpp"

namespace null_driver {
namespace {

/// As on a device of compute capability 9.0.
constexpr unsigned multiprocessor_group = 8;

struct GreenContext : Object {
  using Handle = CUgreenCtx;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_CONTEXT;

  CUcontext primary = nullptr;
};

CUdevResource multiprocessors(unsigned count) {
  CUdevResource resource{};
  resource.type = count == 0 ? CU_DEV_RESOURCE_TYPE_INVALID : CU_DEV_RESOURCE_TYPE_SM;
  resource.sm.smCount = count;
  return resource;
}

}  // namespace

NULL_API(cuDeviceGetDevResource, 12040, , CUdevice device, CUdevResource* resource, CUdevResourceType type) {
  return serve([&] {
    check_device(device);
    require(type == CU_DEV_RESOURCE_TYPE_SM, CUDA_ERROR_INVALID_RESOURCE_TYPE);
    deref(resource) = multiprocessors(limits::multiprocessors);
  });
}

NULL_API(cuDevSmResourceSplitByCount, 12040, , CUdevResource* groups, unsigned* count,
         const CUdevResource* input, CUdevResource* rest, unsigned /*flags*/, unsigned least) {
  return serve([&] {
    const unsigned all = deref(input).sm.smCount;
    require(input->type == CU_DEV_RESOURCE_TYPE_SM && least <= all);
    const unsigned each = std::min(
        all, (std::max(least, 1U) + multiprocessor_group - 1) / multiprocessor_group * multiprocessor_group);
    deref(count) = groups == nullptr ? all / each : std::min(deref(count), all / each);
    if (groups != nullptr) std::fill_n(groups, *count, multiprocessors(each));
    if (rest != nullptr) *rest = multiprocessors(all - *count * each);
  });
}

NULL_API(cuDevResourceGenerateDesc, 12040, , CUdevResourceDesc* description, CUdevResource* resources,
         unsigned count) {
  return serve([&] {
    require(count > 0 && deref(resources).type == CU_DEV_RESOURCE_TYPE_SM, CUDA_ERROR_INVALID_RESOURCE_TYPE);
    deref(description) = reinterpret_cast<CUdevResourceDesc>(std::uintptr_t{resources->sm.smCount});
  });
}

NULL_API(cuGreenCtxCreate, 12040, , CUgreenCtx* handle, CUdevResourceDesc description, CUdevice device,
         unsigned flags) {
  return serve([&] {
    require(handle != nullptr && description != nullptr && flags == CU_GREEN_CTX_DEFAULT_STREAM);
    require(current_context().device == device, CUDA_ERROR_NOT_SUPPORTED);
    const auto green = std::make_shared<GreenContext>();
    green->primary = current_context().handle;
    *handle = state().handles.add(green, green->primary);
  });
}

NULL_API(cuGreenCtxDestroy, 12040, , CUgreenCtx green) {
  return serve([&] {
    // The real driver would let them leak.
    const auto streams = state().handles.all<Stream>();
    require(std::none_of(streams.begin(), streams.end(),
                         [&](const Stream* each) { return each->green == green; }));
    destroy<GreenContext>(green);
  });
}

NULL_API(cuGreenCtxRecordEvent, 12040, , CUgreenCtx green, CUevent event) {
  return serve([&] { record_context(get<GreenContext>(green).primary, event, green); });
}

#if CUDA_VERSION >= 12050
NULL_API(cuGreenCtxStreamCreate, 12050, , CUstream* handle, CUgreenCtx green, unsigned flags, int priority) {
  return serve([&] {
    require(flags == CU_STREAM_NON_BLOCKING);
    create_stream(handle, get<GreenContext>(green).primary, flags, priority).green = green;
  });
}
#endif

}  // namespace null_driver

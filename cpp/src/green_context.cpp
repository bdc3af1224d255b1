// A green context is never made current: only one thread at a time may do that, and its streams need none.
#include "culite/green_context.hpp"

#include <string>

#include "allocation_scope.hpp"
#include "culite/error.hpp"
#include "culite/event.hpp"
#include "fence.hpp"

namespace culite {

GreenContext GreenContext::create(const Context& primary, CUdevResource resource) {
  const detail::AllocationScope scope{primary.get()};
  const Event idle = primary.event();
  CUdevResourceDesc description = nullptr;
  driver::cuDevResourceGenerateDesc(&description, &resource, 1);
  CUgreenCtx green = nullptr;
  driver::cuGreenCtxCreate(&green, description, primary.device().get(), CU_GREEN_CTX_DEFAULT_STREAM);
  detail::any_green_context = true;
  return {{green, primary.get(), static_cast<int>(resource.sm.smCount)},
          detail::own_allocation(primary, [green, idle] {
            // A stream that has been destroyed may still have work queued.
            try {
              driver::cuGreenCtxRecordEvent(green, idle.get());
              driver::cuEventSynchronize(idle.get());
            } catch (...) {
              detail::report_release_failure();
            }
            driver::cuGreenCtxDestroy(green);
          })};
}

std::vector<GreenContext> GreenContext::split(Device device, int multiprocessors, int count, bool with_rest) {
  const Context primary = device.context();
  CUdevResource whole{};
  driver::cuDeviceGetDevResource(device.get(), &whole, CU_DEV_RESOURCE_TYPE_SM);
  const auto refuse = [&] {
    throw ArgumentError("the " + std::to_string(whole.sm.smCount) + " multiprocessors of device " +
                        std::to_string(device.ordinal()) + " cannot be split into " + std::to_string(count) +
                        " groups of " + std::to_string(multiprocessors) + (with_rest ? " and a rest" : ""));
  };
  if (count < 1 || multiprocessors < 1 || 1.0 * count * multiprocessors > whole.sm.smCount) refuse();
  auto groups = static_cast<unsigned>(count);
  std::vector<CUdevResource> parts(groups);
  CUdevResource rest{};
  driver::cuDevSmResourceSplitByCount(parts.data(), &groups, &whole, &rest, 0,
                                      static_cast<unsigned>(multiprocessors));
  if (groups != parts.size() || (with_rest && rest.sm.smCount == 0)) refuse();
  if (with_rest) parts.push_back(rest);
  std::vector<GreenContext> made;
  made.reserve(parts.size());
  for (const CUdevResource& part : parts) made.push_back(create(primary, part));
  return made;
}

Stream GreenContext::stream([[maybe_unused]] int priority) const {
#if CUDA_VERSION >= 12050
  const ContextScope scope{view().context};
  CUstream stream = nullptr;
  driver::cuGreenCtxStreamCreate(&stream, get(), CU_STREAM_NON_BLOCKING, priority);
  Stream made{{stream, view().context},
              detail::own([stream, kept = owner()] { driver::cuStreamDestroy(stream); })};
  detail::register_stream(made);
  return made;
#else
  throw LibraryError(
      "cuGreenCtxStreamCreate needs a culite that was built with the headers of CUDA 12.5 or later");
#endif
}

}  // namespace culite

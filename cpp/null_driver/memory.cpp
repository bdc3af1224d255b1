#include "memory.hpp"

#include <cstdlib>

#include "api.hpp"
#include "capture.hpp"
#include "context.hpp"
#include "device.hpp"

namespace null_driver {

AllocationEntry* find_allocation(CUdeviceptr address) {
  auto& allocations = state().allocations;
  auto found = allocations.upper_bound(address);
  if (found == allocations.begin()) return nullptr;
  --found;
  return address - found->first < found->second.size ? &*found : nullptr;
}

CUdeviceptr allocate(std::size_t bytes, MemoryKind kind) {
  constexpr std::size_t alignment = 256;
  static unsigned long long allocations_made = 0;
  const Context& context = current_context();
  require(bytes > 0);
  void* memory = nullptr;
  require(bytes <= limits::memory && posix_memalign(&memory, alignment, bytes) == 0,
          CUDA_ERROR_OUT_OF_MEMORY);
  const auto address = reinterpret_cast<CUdeviceptr>(memory);
  state().allocations[address] = {bytes,
                                  kind,
                                  context.handle,
                                  context.device,
                                  ++allocations_made,
                                  std::shared_ptr<void>(memory, std::free)};
  return address;
}

NULL_API(cuMemAlloc, 3020, _v2, CUdeviceptr* address, std::size_t bytes) {
  return serve([&] {
    check_unsafe_call();
    CUdeviceptr& result = deref(address);
    result = allocate(bytes, MemoryKind::device);
  });
}

NULL_API(cuMemFree, 3020, _v2, CUdeviceptr address) {
  return serve([&] {
    if (address == 0) return;
    check_unsafe_call();
    const auto found = state().allocations.find(address);
    require(found != state().allocations.end());
    drain_context(found->second.context);
    state().allocations.erase(address);
  });
}

}  // namespace null_driver

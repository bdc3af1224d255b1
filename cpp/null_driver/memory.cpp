#include "memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "api.hpp"
#include "capture.hpp"
#include "context.hpp"
#include "device.hpp"

namespace null_driver {
namespace {

void release(CUdeviceptr address, std::initializer_list<MemoryKind> kinds) {
  if (address == 0) return;
  check_unsafe_call();
  const auto found = state().allocations.find(address);
  require(found != state().allocations.end() &&
          std::find(kinds.begin(), kinds.end(), found->second.kind) != kinds.end());
  drain_context(found->second.context);
  state().allocations.erase(address);
}

void allocate_host(void*& address, std::size_t bytes) {
  check_unsafe_call();
  address = bytes == 0 ? nullptr : reinterpret_cast<void*>(allocate(bytes, MemoryKind::host));
}

}  // namespace

AllocationEntry* find_allocation(CUdeviceptr address) {
  auto& allocations = state().allocations;
  auto found = allocations.upper_bound(address);
  if (found == allocations.begin()) return nullptr;
  --found;
  return address - found->first < found->second.size ? &*found : nullptr;
}

CUdeviceptr find_reservation(CUdeviceptr address) {
  auto found = state().reservations.upper_bound(address);
  if (found == state().reservations.begin()) return 0;
  --found;
  return address - found->first < found->second ? found->first : 0;
}

std::size_t page_size() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

CUdeviceptr add_allocation(std::shared_ptr<void> storage, std::size_t bytes, MemoryKind kind,
                           CUcontext context, CUdevice device) {
  static unsigned long long allocations_made = 0;
  const auto address = reinterpret_cast<CUdeviceptr>(storage.get());
  state().allocations[address] = {bytes, kind, context, device, ++allocations_made, std::move(storage)};
  return address;
}

std::shared_ptr<void> make_storage(std::size_t bytes, MemoryKind kind) {
  const std::size_t alignment = kind == MemoryKind::device ? page_size() : 256;
  void* memory = nullptr;
  require(bytes <= limits::memory && posix_memalign(&memory, alignment, round_up(bytes, alignment)) == 0,
          CUDA_ERROR_OUT_OF_MEMORY);
  return {memory, std::free};
}

CUdevice device_at(const CUmemLocation& location) {
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  check_device(location.id);
  return location.id;
}

CUdeviceptr allocate(std::size_t bytes, MemoryKind kind) {
  const Context& context = current_context();
  require(bytes > 0);
  return add_allocation(make_storage(bytes, kind), bytes, kind, context.handle, context.device);
}

NULL_API(cuMemAlloc, 3020, _v2, CUdeviceptr* address, std::size_t bytes) {
  return serve([&] {
    check_unsafe_call();
    CUdeviceptr& result = deref(address);
    result = allocate(bytes, MemoryKind::device);
  });
}

NULL_API(cuMemFree, 3020, _v2, CUdeviceptr address) {
  return serve([&] { release(address, {MemoryKind::device, MemoryKind::managed, MemoryKind::pooled}); });
}

NULL_API(cuMemHostAlloc, 2020, , void** address, std::size_t bytes, unsigned flags) {
  return serve([&] {
    require(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
    allocate_host(deref(address), bytes);
  });
}

NULL_API(cuMemAllocHost, 3020, _v2, void** address, std::size_t bytes) {
  return serve([&] { allocate_host(deref(address), bytes); });
}

NULL_API(cuMemHostGetDevicePointer, 3020, _v2, CUdeviceptr* address, void* host, unsigned flags) {
  return serve([&] {
    current_context();
    require(flags == 0 &&
            deref(find_allocation(reinterpret_cast<CUdeviceptr>(host))).second.kind == MemoryKind::host);
    deref(address) = reinterpret_cast<CUdeviceptr>(host);
  });
}

NULL_API(cuMemFreeHost, 2000, , void* address) {
  return serve([&] { release(reinterpret_cast<CUdeviceptr>(address), {MemoryKind::host}); });
}

NULL_API(cuMemAllocManaged, 6000, , CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  return serve([&] {
    check_unsafe_call();
    require(address != nullptr && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    *address = allocate(bytes, MemoryKind::managed);
  });
}

NULL_API(cuMemGetInfo, 3020, _v2, std::size_t* available, std::size_t* total) {
  return serve([&] {
    const CUdevice device = current_context().device;
    std::size_t used = 0;
    for (const auto& [address, allocation] : state().allocations) {
      if (allocation.device == device && allocation.kind != MemoryKind::host) used += allocation.size;
    }
    if (available != nullptr) *available = limits::memory - std::min(used, limits::memory);
    if (total != nullptr) *total = limits::memory;
  });
}

}  // namespace null_driver

// What the driver knows about an address.

#include "api.hpp"
#include "context.hpp"
#include "memory.hpp"

namespace null_driver {
namespace {

unsigned memory_type(const Allocation& allocation) {
  if (allocation.size == 0) return 0;
  return allocation.kind == MemoryKind::host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

bool host_can_access(const Allocation& allocation) {
  return allocation.size == 0 || allocation.kind == MemoryKind::host ||
         allocation.kind == MemoryKind::managed;
}

/// Those of the current context.
bool kernels_can_access(const Allocation& allocation) {
  if (host_can_access(allocation) || allocation.device == current_context().device) return true;
  return current_context().peers.contains(allocation.context);
}

void describe(void* out, CUpointer_attribute attribute, CUdeviceptr address) {
  const AllocationEntry ordinary{0, {.device = CU_DEVICE_INVALID}};
  const AllocationEntry* entry = find_allocation(address);
  const auto& [start, allocation] = entry == nullptr ? ordinary : *entry;
  // The range of a mapping is its whole reservation.
  const CUdeviceptr reserved = allocation.kind == MemoryKind::mapped ? find_reservation(address) : 0;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return store(out, allocation.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return store(out, memory_type(allocation));
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return store(out, entry == nullptr ? 0 : address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return store(out, reinterpret_cast<void*>(host_can_access(allocation) ? address : 0));
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return store(out, allocation.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return store(out, allocation.kind == MemoryKind::managed ? 1U : 0U);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return store(out, allocation.device);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return store(out, allocation.pool);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return store(out, reserved == 0 ? start : reserved);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return store(out, reserved == 0 ? allocation.size : state().reservations.at(reserved));
    default: throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

}  // namespace

NULL_API(cuPointerGetAttribute, 4000, , void* out, CUpointer_attribute attribute, CUdeviceptr address) {
  return serve([&] {
    const Allocation& allocation = deref(find_allocation(address)).second;
    require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || host_can_access(allocation));
    require(attribute != CU_POINTER_ATTRIBUTE_DEVICE_POINTER || kernels_can_access(allocation));
    describe(out, attribute, address);
  });
}

NULL_API(cuPointerGetAttributes, 7000, , unsigned count, CUpointer_attribute* attributes, void** out,
         CUdeviceptr address) {
  return serve([&] {
    require(count > 0 && attributes != nullptr && out != nullptr);
    for (unsigned i = 0; i < count; ++i) describe(out[i], attributes[i], address);
  });
}

NULL_API(cuMemGetAddressRange, 3020, _v2, CUdeviceptr* start, std::size_t* size, CUdeviceptr address) {
  return serve([&] {
    current_context();
    const AllocationEntry* entry = find_allocation(address);
    require(entry != nullptr, CUDA_ERROR_NOT_FOUND);
    if (start != nullptr) *start = entry->first;
    if (size != nullptr) *size = entry->second.size;
  });
}

}  // namespace null_driver

// Reserved addresses, and the memory that is mapped to them.
#include <algorithm>
#include <bit>

#include "api.hpp"
#include "device.hpp"
#include "file.hpp"
#include "memory.hpp"

namespace null_driver {
namespace {

constexpr std::size_t granularity = std::size_t{2} << 20;

struct Physical : Object {
  using Handle = void*;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  Physical(std::size_t bytes, CUdevice home) : file(bytes), size(bytes), device(home) {}

  File file;
  std::size_t size;
  CUdevice device;
};

void check_size(std::size_t bytes) { require(bytes > 0 && bytes % granularity == 0); }

CUdevice device_of(const CUmemAllocationProp* properties) {
  require(deref(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
  return device_at(properties->location);
}

bool has_mappings(CUdeviceptr address, std::size_t bytes) {
  const auto next = state().allocations.lower_bound(address);
  return find_allocation(address) != nullptr ||
         (next != state().allocations.end() && next->first - address < bytes);
}

/// The whole mappings that make up a range.
std::vector<CUdeviceptr> mappings(CUdeviceptr address, std::size_t bytes) {
  check_size(bytes);
  std::vector<CUdeviceptr> starts;
  while (bytes > 0) {
    const auto& [start, allocation] = deref(find_allocation(address));
    require(start == address && allocation.kind == MemoryKind::mapped && allocation.size <= bytes);
    starts.push_back(start);
    address += allocation.size;
    bytes -= allocation.size;
  }
  return starts;
}

}  // namespace

NULL_API(cuMemGetAllocationGranularity, 10020, , std::size_t* out, const CUmemAllocationProp* properties,
         CUmemAllocationGranularity_flags option) {
  return serve([&] {
    device_of(properties);
    require(option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    deref(out) = granularity;
  });
}

NULL_API(cuMemAddressReserve, 10020, , CUdeviceptr* address, std::size_t bytes, std::size_t alignment,
         CUdeviceptr hint, unsigned long long flags) {
  return serve([&] {
    check_size(bytes);
    require(address != nullptr && flags == 0 && hint % page_size() == 0 &&
            (alignment == 0 || std::has_single_bit(alignment)));
    alignment = std::max(alignment, granularity);
    require(bytes + alignment > bytes, CUDA_ERROR_OUT_OF_MEMORY);
    void* wide = mmap(reinterpret_cast<void*>(hint), bytes + alignment, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(wide != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    *address = round_up(reinterpret_cast<std::uintptr_t>(wide), alignment);
    const std::size_t before = *address - reinterpret_cast<std::uintptr_t>(wide);
    if (before > 0) munmap(wide, before);
    munmap(reinterpret_cast<void*>(*address + bytes), alignment - before);
    state().reservations[*address] = bytes;
  });
}

NULL_API(cuMemAddressFree, 10020, , CUdeviceptr address, std::size_t bytes) {
  return serve([&] {
    const auto found = state().reservations.find(address);
    require(found != state().reservations.end() && found->second == bytes && !has_mappings(address, bytes));
    munmap(reinterpret_cast<void*>(address), bytes);
    state().reservations.erase(found);
  });
}

NULL_API(cuMemCreate, 10020, , CUmemGenericAllocationHandle* handle, std::size_t bytes,
         const CUmemAllocationProp* properties, unsigned long long flags) {
  return serve([&] {
    check_size(bytes);
    require(handle != nullptr && flags == 0);
    require(bytes <= limits::memory, CUDA_ERROR_OUT_OF_MEMORY);
    const auto physical = std::make_shared<Physical>(bytes, device_of(properties));
    *handle = reinterpret_cast<CUmemGenericAllocationHandle>(state().handles.add(physical, nullptr));
  });
}

NULL_API(cuMemRelease, 10020, , CUmemGenericAllocationHandle handle) {
  return serve([&] { destroy<Physical>(reinterpret_cast<void*>(handle)); });
}

NULL_API(cuMemMap, 10020, , CUdeviceptr address, std::size_t bytes, std::size_t offset,
         CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return serve([&] {
    const auto& physical = get<Physical>(reinterpret_cast<void*>(handle));
    check_size(bytes);
    const CUdeviceptr reserved = find_reservation(address);
    require(flags == 0 && reserved != 0 && address % granularity == 0);
    require(bytes <= state().reservations.at(reserved) - (address - reserved) &&
            !has_mappings(address, bytes));
    require(offset == 0 && bytes == physical.size, CUDA_ERROR_NOT_SUPPORTED);
    const std::shared_ptr<void> storage{physical.file.map(reinterpret_cast<void*>(address), bytes),
                                        [bytes](void* pages) { detach_pages(pages, bytes, PROT_NONE); }};
    add_allocation(storage, bytes, MemoryKind::mapped, nullptr, physical.device);
    state().allocations.at(address).accessible = false;
  });
}

NULL_API(cuMemUnmap, 10020, , CUdeviceptr address, std::size_t bytes) {
  return serve([&] {
    for (const CUdeviceptr start : mappings(address, bytes)) state().allocations.erase(start);
  });
}

// One flag stands for all devices, and for reading and writing.
NULL_API(cuMemSetAccess, 10020, , CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* access,
         std::size_t count) {
  return serve([&] {
    require(access != nullptr && count > 0);
    bool accessible = false;
    for (std::size_t i = 0; i < count; ++i) {
      device_at(access[i].location);
      accessible = accessible || access[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
    }
    for (const CUdeviceptr start : mappings(address, bytes))
      state().allocations.at(start).accessible = accessible;
  });
}

}  // namespace null_driver

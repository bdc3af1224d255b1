// Advice about managed memory. It is remembered, and moves nothing.
#include <algorithm>
#include <span>

#include "api.hpp"
#include "capture.hpp"
#include "memory.hpp"

namespace null_driver {
namespace {

std::span<PageAdvice> pages(CUdeviceptr address, std::size_t bytes) {
  AllocationEntry* entry = find_allocation(address);
  require(entry != nullptr && entry->second.kind == MemoryKind::managed);
  Allocation& allocation = entry->second;
  const std::size_t offset = address - entry->first;
  require(bytes > 0 && bytes <= allocation.size - offset);
  allocation.advice.resize((allocation.size - 1) / page_size() + 1);
  const std::size_t first = offset / page_size();
  return std::span{allocation.advice}.subspan(first, (offset + bytes - 1) / page_size() + 1 - first);
}

int processor_at(const CUmemLocation& location) {
  const bool host =
      location.type >= CU_MEM_LOCATION_TYPE_HOST && location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT;
  return host ? CU_DEVICE_CPU : device_at(location);
}

void assign(std::span<PageAdvice> range, int PageAdvice::* field, int value) {
  for (PageAdvice& page : range) page.*field = value;
}

/// The value that all pages share, or the one that a fresh page has.
int common(std::span<PageAdvice> range, int PageAdvice::* field) {
  const int value = range.front().*field;
  const bool same =
      std::all_of(range.begin(), range.end(), [&](const PageAdvice& page) { return page.*field == value; });
  return same ? value : PageAdvice{}.*field;
}

int PageAdvice::* field_of(CUmem_range_attribute attribute) {
  switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: return &PageAdvice::read_mostly;
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION: return &PageAdvice::preferred_location;
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION: return &PageAdvice::last_prefetch_location;
    default: throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

}  // namespace

NULL_API(cuMemPrefetchAsync, 12020, _v2, CUdeviceptr address, std::size_t bytes, CUmemLocation location,
         unsigned flags, CUstream stream) {
  return serve([&] {
    refuse_during_capture(get_stream(stream));
    require(flags == 0);
    assign(pages(address, bytes), &PageAdvice::last_prefetch_location, processor_at(location));
  });
}

NULL_API(cuMemAdvise, 12020, _v2, CUdeviceptr address, std::size_t bytes, CUmem_advise advice,
         CUmemLocation location) {
  return serve([&] {
    const auto range = pages(address, bytes);
    switch (advice) {
      case CU_MEM_ADVISE_SET_READ_MOSTLY: assign(range, &PageAdvice::read_mostly, 1); break;
      case CU_MEM_ADVISE_UNSET_READ_MOSTLY: assign(range, &PageAdvice::read_mostly, 0); break;
      case CU_MEM_ADVISE_SET_PREFERRED_LOCATION:
        assign(range, &PageAdvice::preferred_location, processor_at(location));
        break;
      case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION:
        assign(range, &PageAdvice::preferred_location, CU_DEVICE_INVALID);
        break;
      case CU_MEM_ADVISE_SET_ACCESSED_BY:
      case CU_MEM_ADVISE_UNSET_ACCESSED_BY: processor_at(location); break;
      default: throw Failure{CUDA_ERROR_INVALID_VALUE};
    }
  });
}

NULL_API(cuMemRangeGetAttribute, 8000, , void* out, std::size_t size, CUmem_range_attribute attribute,
         CUdeviceptr address, std::size_t bytes) {
  return serve([&] {
    require(size == sizeof(int));
    deref(static_cast<int*>(out)) = common(pages(address, bytes), field_of(attribute));
  });
}

}  // namespace null_driver

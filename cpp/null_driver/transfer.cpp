// Copies and fills.
#include "transfer.hpp"

#include <cstring>

#include "api.hpp"
#include "capture.hpp"
#include "memory.hpp"

namespace null_driver {
namespace {

std::byte* row(const Region& region, std::size_t y) {
  return reinterpret_cast<std::byte*>(region.address + y * region.pitch);
}

/// A region that starts in an allocation must end in it. Returns whether it does start in one.
bool check_region(const Region& region) {
  if (region.width == 0 || region.height == 0) return true;
  require(region.address != 0 && (region.height == 1 || region.pitch >= region.width));
  const AllocationEntry* entry = find_allocation(region.address);
  if (entry == nullptr) return false;
  const std::size_t span = (region.height - 1) * region.pitch + region.width;
  require(span <= entry->second.size - (region.address - entry->first));
  return true;
}

void copy(const Region& to, const Region& from, CUstream handle, bool wait) {
  Stream& stream = get_stream(handle);
  Work work = copy_work(to, from);
  // Pageable memory is the caller's again when the call returns.
  wait = wait || !check_region(to) || !check_region(from);
  if (wait && !stream.capture) {
    stream.drain();
    work.effect();
  } else {
    stream.submit(std::move(work), CU_GRAPH_NODE_TYPE_MEMCPY);
  }
}

template <class T>
void fill(CUdeviceptr address, T value, std::size_t count, CUstream stream) {
  get_stream(stream).submit(fill_work({address, count * sizeof(T)}, value, sizeof(T)),
                            CU_GRAPH_NODE_TYPE_MEMSET);
}

}  // namespace

Work copy_work(const Region& to, const Region& from) {
  check_region(to);
  check_region(from);
  return {[to, from] {
    for (std::size_t y = 0; y < to.height && to.width > 0; ++y)
      std::memmove(row(to, y), row(from, y), to.width);
  }};
}

Work fill_work(const Region& to, unsigned value, std::size_t element_size) {
  require(check_region(to) && to.address % element_size == 0 && to.pitch % element_size == 0);
  return {[to, value, element_size] {
    for (std::size_t y = 0; y < to.height; ++y) {
      for (std::size_t x = 0; x < to.width; x += element_size)
        std::memcpy(row(to, y) + x, &value, element_size);
    }
  }};
}

NULL_API(cuMemcpy, 4000, , CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return serve([&] { copy({to, bytes}, {from, bytes}, nullptr, true); });
}

NULL_API(cuMemcpyAsync, 4000, , CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve([&] { copy({to, bytes}, {from, bytes}, stream, false); });
}

NULL_API(cuMemsetD8Async, 3020, , CUdeviceptr address, unsigned char value, std::size_t count,
         CUstream stream) {
  return serve([&] { fill(address, value, count, stream); });
}

NULL_API(cuMemsetD16Async, 3020, , CUdeviceptr address, unsigned short value, std::size_t count,
         CUstream stream) {
  return serve([&] { fill(address, value, count, stream); });
}

NULL_API(cuMemsetD32Async, 3020, , CUdeviceptr address, unsigned value, std::size_t count, CUstream stream) {
  return serve([&] { fill(address, value, count, stream); });
}

}  // namespace null_driver

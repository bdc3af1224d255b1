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

/// A region that starts in an allocation must end in it, or in the mappings that adjoin it. Returns
/// whether it does start in one.
bool check_region(const Region& region) {
  if (region.width == 0 || region.height == 0) return true;
  require(region.address != 0 && (region.height == 1 || region.pitch >= region.width));
  const AllocationEntry* entry = find_allocation(region.address);
  if (entry == nullptr) {
    require(find_reservation(region.address) == 0);
    return false;
  }
  std::size_t span = (region.height - 1) * region.pitch + region.width;
  for (CUdeviceptr at = region.address;;) {
    require(entry->second.accessible);
    const std::size_t rest = entry->second.size - (at - entry->first);
    if (span <= rest) return true;
    require(entry->second.kind == MemoryKind::mapped);
    span -= rest;
    at += rest;
    entry = find_allocation(at);
    require(entry != nullptr && entry->second.kind == MemoryKind::mapped);
  }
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

/// The side of a copy that must not be ordinary host memory.
Region on_device(CUdeviceptr address, std::size_t bytes) {
  require(bytes == 0 || find_allocation(address) != nullptr);
  return {address, bytes};
}

Region on_host(const void* address, std::size_t bytes) {
  return {reinterpret_cast<CUdeviceptr>(address), bytes};
}

template <class T>
void fill(CUdeviceptr address, T value, std::size_t count, CUstream stream) {
  get_stream(stream).submit(fill_work({address, count * sizeof(T)}, value, sizeof(T)),
                            CU_GRAPH_NODE_TYPE_MEMSET);
}

template <class T>
void fill_rows(CUdeviceptr address, std::size_t pitch, T value, std::size_t width, std::size_t height,
               CUstream stream) {
  get_stream(stream).submit(
      fill_work({address, width * sizeof(T), height, height > 1 ? pitch : 0}, value, sizeof(T)),
      CU_GRAPH_NODE_TYPE_MEMSET);
}

void copy_rows(const CUDA_MEMCPY2D& rows, CUstream stream, bool wait) {
  copy({start_of(rows.dstMemoryType, rows.dstHost, rows.dstDevice) + rows.dstY * rows.dstPitch +
            rows.dstXInBytes,
        rows.WidthInBytes, rows.Height, rows.dstPitch},
       {start_of(rows.srcMemoryType, rows.srcHost, rows.srcDevice) + rows.srcY * rows.srcPitch +
            rows.srcXInBytes,
        rows.WidthInBytes, rows.Height, rows.srcPitch},
       stream, wait);
}

}  // namespace

CUdeviceptr start_of(CUmemorytype type, const void* host, CUdeviceptr device) {
  if (type == CU_MEMORYTYPE_HOST) return reinterpret_cast<CUdeviceptr>(host);
  require(type == CU_MEMORYTYPE_UNIFIED ||
          (type == CU_MEMORYTYPE_DEVICE && find_allocation(device) != nullptr));
  return device;
}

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

#if CUDA_VERSION >= 12080
NULL_API(cuMemcpyBatchAsync, 12080, , CUdeviceptr* to, CUdeviceptr* from, std::size_t* sizes,
         std::size_t count, CUmemcpyAttributes* attributes, std::size_t* starts, std::size_t attribute_count,
         std::size_t* /*failed*/, CUstream stream) {
  return serve([&] {
    require(stream != nullptr && stream != CU_STREAM_LEGACY && attribute_count > 0 &&
            attribute_count <= count);
    require(deref(starts) == 0 && deref(attributes).srcAccessOrder != CU_MEMCPY_SRC_ACCESS_ORDER_INVALID);
    refuse_during_capture(get_stream(stream));
    // Last first, as a caller must not rely on their order.
    for (std::size_t i = count; i-- > 0;) copy({to[i], sizes[i]}, {from[i], sizes[i]}, stream, false);
  });
}
#endif

NULL_API(cuMemcpyHtoD, 3020, _v2, CUdeviceptr to, const void* from, std::size_t bytes) {
  return serve([&] { copy(on_device(to, bytes), on_host(from, bytes), nullptr, true); });
}

NULL_API(cuMemcpyHtoDAsync, 3020, _v2, CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return serve([&] { copy(on_device(to, bytes), on_host(from, bytes), stream, false); });
}

NULL_API(cuMemcpyDtoH, 3020, _v2, void* to, CUdeviceptr from, std::size_t bytes) {
  return serve([&] { copy(on_host(to, bytes), on_device(from, bytes), nullptr, true); });
}

NULL_API(cuMemcpyDtoHAsync, 3020, _v2, void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve([&] { copy(on_host(to, bytes), on_device(from, bytes), stream, false); });
}

NULL_API(cuMemcpyDtoD, 3020, _v2, CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return serve([&] { copy(on_device(to, bytes), on_device(from, bytes), nullptr, false); });
}

NULL_API(cuMemcpyDtoDAsync, 3020, _v2, CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve([&] { copy(on_device(to, bytes), on_device(from, bytes), stream, false); });
}

NULL_API(cuMemsetD8, 3020, _v2, CUdeviceptr address, unsigned char value, std::size_t count) {
  return serve([&] { fill(address, value, count, nullptr); });
}

NULL_API(cuMemsetD32, 3020, _v2, CUdeviceptr address, unsigned value, std::size_t count) {
  return serve([&] { fill(address, value, count, nullptr); });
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

NULL_API(cuMemcpy2DUnaligned, 3020, _v2, const CUDA_MEMCPY2D* rows) {
  return serve([&] { copy_rows(deref(rows), nullptr, true); });
}

NULL_API(cuMemcpy2DAsync, 3020, _v2, const CUDA_MEMCPY2D* rows, CUstream stream) {
  return serve([&] { copy_rows(deref(rows), stream, false); });
}

NULL_API(cuMemsetD2D8Async, 3020, , CUdeviceptr address, std::size_t pitch, unsigned char value,
         std::size_t width, std::size_t height, CUstream stream) {
  return serve([&] { fill_rows(address, pitch, value, width, height, stream); });
}

NULL_API(cuMemsetD2D16Async, 3020, , CUdeviceptr address, std::size_t pitch, unsigned short value,
         std::size_t width, std::size_t height, CUstream stream) {
  return serve([&] { fill_rows(address, pitch, value, width, height, stream); });
}

NULL_API(cuMemsetD2D32Async, 3020, , CUdeviceptr address, std::size_t pitch, unsigned value,
         std::size_t width, std::size_t height, CUstream stream) {
  return serve([&] { fill_rows(address, pitch, value, width, height, stream); });
}

}  // namespace null_driver

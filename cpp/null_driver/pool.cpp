// Stream-ordered allocation. A pool only keeps accounts; each allocation comes from the heap.
#include "pool.hpp"

#include <algorithm>

#include "api.hpp"
#include "capture.hpp"
#include "context.hpp"
#include "memory.hpp"

namespace null_driver {
namespace {

constexpr std::size_t chunk = std::size_t{32} << 20;

/// Its allocations keep a destroyed pool alive.
struct Pool : Object, std::enable_shared_from_this<Pool> {
  using Handle = CUmemoryPool;
  static constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

  CUdevice device = 0;
  std::size_t max_size = 0;
  cuuint64_t threshold = 0;
  cuuint64_t used = 0;
  cuuint64_t used_high = 0;
  cuuint64_t reserved = 0;
  cuuint64_t reserved_high = 0;

  void trim(cuuint64_t keep) {
    if (keep < reserved) reserved = std::min(reserved, round_up(std::max(keep, used), chunk));
  }

  cuuint64_t& attribute(CUmemPool_attribute name) {
    switch (name) {
      case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: return threshold;
      case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: return used;
      case CU_MEMPOOL_ATTR_USED_MEM_HIGH: return used_high;
      case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: return reserved;
      case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: return reserved_high;
      default: throw Failure{CUDA_ERROR_INVALID_VALUE};
    }
  }
};

std::array<CUmemoryPool, device_count> default_pools{};
/// Keeps the search for pools out of most synchronisations.
bool trim_due = false;

CUmemoryPool add_pool(CUdevice device, bool counted) {
  const auto pool = std::make_shared<Pool>();
  pool->device = device;
  return state().handles.add(pool, nullptr, counted);
}

CUmemoryPool default_pool(CUdevice device) {
  check_device(device);
  CUmemoryPool& handle = default_pools[static_cast<std::size_t>(device)];
  if (handle == nullptr) handle = add_pool(device, false);
  return handle;
}

void allocate_from(CUmemoryPool handle, CUdeviceptr& address, std::size_t bytes, const Stream& stream) {
  const auto pool = get<Pool>(handle).shared_from_this();
  refuse_during_capture(stream);
  address = 0;
  if (bytes == 0) return;
  const auto heap = make_storage(bytes, MemoryKind::pooled);
  require(pool->max_size == 0 || pool->used + bytes <= round_up(pool->max_size, chunk),
          CUDA_ERROR_OUT_OF_MEMORY);
  pool->used += bytes;
  pool->used_high = std::max(pool->used_high, pool->used);
  pool->reserved = std::max(pool->reserved, round_up(pool->used, chunk));
  pool->reserved_high = std::max(pool->reserved_high, pool->reserved);
  const auto give_back = [heap, pool, bytes](void* /*memory*/) {
    pool->used -= bytes;
    trim_due = true;
  };
  address = add_allocation({heap.get(), give_back}, bytes, MemoryKind::pooled, nullptr, pool->device);
  state().allocations.at(address).pool = handle;
}

}  // namespace

void trim_pools() {
  if (!trim_due) return;
  trim_due = false;
  for (Pool* pool : state().handles.all<Pool>()) pool->trim(pool->threshold);
}

NULL_API(cuDeviceGetDefaultMemPool, 11020, , CUmemoryPool* pool, CUdevice device) {
  return serve([&] { deref(pool) = default_pool(device); });
}

NULL_API(cuDeviceGetMemPool, 11020, , CUmemoryPool* pool, CUdevice device) {
  return serve([&] { deref(pool) = default_pool(device); });
}

NULL_API(cuMemPoolCreate, 11020, , CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return serve([&] {
    require(pool != nullptr && deref(properties).allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
    *pool = add_pool(device_at(properties->location), true);
    get<Pool>(*pool).max_size = properties->maxSize;
  });
}

NULL_API(cuMemPoolDestroy, 11020, , CUmemoryPool pool) {
  return serve([&] {
    require(pool != default_pool(get<Pool>(pool).device));
    destroy<Pool>(pool);
  });
}

NULL_API(cuMemPoolTrimTo, 11020, , CUmemoryPool pool, std::size_t keep) {
  return serve([&] { get<Pool>(pool).trim(keep); });
}

NULL_API(cuMemPoolGetAttribute, 11020, , CUmemoryPool pool, CUmemPool_attribute attribute, void* out) {
  return serve([&] { store(out, get<Pool>(pool).attribute(attribute)); });
}

NULL_API(cuMemPoolSetAttribute, 11020, , CUmemoryPool handle, CUmemPool_attribute attribute, void* in) {
  return serve([&] {
    auto& pool = get<Pool>(handle);
    cuuint64_t& field = pool.attribute(attribute);
    const cuuint64_t value = deref(static_cast<const cuuint64_t*>(in));
    // A high-water mark can only be reset, and the current figures cannot be set.
    require(&field == &pool.threshold ||
            (value == 0 && (&field == &pool.used_high || &field == &pool.reserved_high)));
    field = value;
    trim_due = true;
  });
}

NULL_API(cuMemAllocAsync, 11020, , CUdeviceptr* address, std::size_t bytes, CUstream handle) {
  return serve([&] {
    const Stream& stream = get_stream(handle);
    allocate_from(default_pool(get<Context>(stream.context()).device), deref(address), bytes, stream);
  });
}

NULL_API(cuMemAllocFromPoolAsync, 11020, , CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
         CUstream stream) {
  return serve([&] { allocate_from(pool, deref(address), bytes, get_stream(stream)); });
}

NULL_API(cuMemFreeAsync, 11020, , CUdeviceptr address, CUstream handle) {
  return serve([&] {
    Stream& stream = get_stream(handle);
    if (address == 0) return;
    refuse_during_capture(stream);
    const auto found = state().allocations.find(address);
    require(found != state().allocations.end());
    require(found->second.kind == MemoryKind::pooled || found->second.kind == MemoryKind::device);
    // The queue entry keeps the bytes for the work ahead of it.
    Work release{[storage = std::move(found->second.storage)] {}};
    state().allocations.erase(found);
    stream.enqueue(std::move(release));
  });
}

}  // namespace null_driver

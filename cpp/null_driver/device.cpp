#include "device.hpp"

#include <cstdio>
#include <limits>

#include "api.hpp"

namespace null_driver {
namespace {

int attribute_value(CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return limits::architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return limits::architecture % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return limits::multiprocessors;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return limits::threads_per_block;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return limits::block_depth;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return limits::grid_width;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return limits::grid_height;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return limits::shared_memory;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return limits::shared_memory_opt_in;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return limits::threads_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return limits::blocks_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return limits::shared_memory_per_multiprocessor;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return limits::reserved_shared_memory;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return limits::registers;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY: return 64 * 1024;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 50 * 1024 * 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH: return std::numeric_limits<int>::max();
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return limits::warp;
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED: return 1;
    default: return 0;
  }
}

}  // namespace

NULL_API(cuDeviceGetCount, 2000, , int* count) {
  return serve([&] { deref(count) = device_count; });
}

NULL_API(cuDeviceGet, 2000, , CUdevice* device, int ordinal) {
  return serve([&] {
    check_device(ordinal);
    deref(device) = ordinal;
  });
}

NULL_API(cuDeviceGetName, 2000, , char* name, int length, CUdevice device) {
  return serve([&] {
    check_device(device);
    require(name != nullptr && length > 0);
    std::snprintf(name, static_cast<std::size_t>(length), "Null device");
  });
}

NULL_API(cuDeviceGetPCIBusId, 4010, , char* id, int length, CUdevice device) {
  return serve([&] {
    check_device(device);
    require(id != nullptr && length > 0);
    std::snprintf(id, static_cast<std::size_t>(length), "0000:00:%02X.0", static_cast<unsigned>(device));
  });
}

NULL_API(cuDeviceGetAttribute, 2000, , int* value, CUdevice_attribute attribute, CUdevice device) {
  return serve([&] {
    check_device(device);
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    deref(value) = attribute_value(attribute);
  });
}

NULL_API(cuDeviceTotalMem, 3020, _v2, std::size_t* bytes, CUdevice device) {
  return serve([&] {
    check_device(device);
    deref(bytes) = limits::memory;
  });
}

NULL_API(cuDeviceGetUuid, 11040, _v2, CUuuid* uuid, CUdevice device) {
  return serve([&] {
    check_device(device);
    deref(uuid) = {"Null device"};
    uuid->bytes[sizeof uuid->bytes - 1] = static_cast<char>(device);
  });
}

NULL_API(cuDeviceCanAccessPeer, 4000, , int* can, CUdevice device, CUdevice peer) {
  return serve([&] {
    check_device(device);
    check_device(peer);
    deref(can) = device == peer ? 0 : 1;
  });
}

}  // namespace null_driver

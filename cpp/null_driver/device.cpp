#include "device.hpp"

#include <cstdio>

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
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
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

}  // namespace null_driver

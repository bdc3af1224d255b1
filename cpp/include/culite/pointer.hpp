#pragma once

// What the driver knows of an address. These need no context, and throw DriverError.

#include <array>
#include <cstddef>
#include <optional>

#include "culite/buffer.hpp"

namespace culite {

/// The allocation that holds an address.
struct PointerAttributes {
  MemoryKind kind;
  int device;
  CUdeviceptr base;
  std::size_t size;
  /// Never used again for another allocation in this process.
  unsigned long long buffer_id;
};

/// Empty for memory that CUDA does not know, such as ordinary host memory.
std::optional<PointerAttributes> pointer_attributes(CUdeviceptr address);

/// Host for pinned memory, and device for device and managed memory. Empty for memory that CUDA does not
/// know.
inline std::optional<CUmemorytype> memory_type(CUdeviceptr address) {
  unsigned type = 0;
  const CUresult status =
      driver::cuPointerGetAttribute.unchecked(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
  if (status == CUDA_ERROR_INVALID_VALUE) return std::nullopt;
  driver::cuPointerGetAttribute.check(status);
  return static_cast<CUmemorytype>(type);
}

/// How each side reaches an address, as the driver tells it.
struct PointerInfo {
  /// 0 for memory that CUDA does not know.
  CUmemorytype memory_type;
  /// For kernels of the current context.
  CUdeviceptr device_pointer;
  /// Null where the host cannot reach the memory.
  void* host_pointer;
  unsigned long long buffer_id;
};

inline PointerInfo pointer_info(CUdeviceptr address) {
  PointerInfo found{};
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                        CU_POINTER_ATTRIBUTE_HOST_POINTER, CU_POINTER_ATTRIBUTE_BUFFER_ID};
  std::array<void*, attributes.size()> values{&found.memory_type, &found.device_pointer, &found.host_pointer,
                                              &found.buffer_id};
  driver::cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address);
  return found;
}

}  // namespace culite

#pragma once

#include "state.hpp"

namespace null_driver {

using AllocationEntry = std::pair<const CUdeviceptr, Allocation>;

/// The allocation that holds `address`; null for ordinary host memory.
AllocationEntry* find_allocation(CUdeviceptr address);

/// The start of the reserved range that holds `address`, or 0.
CUdeviceptr find_reservation(CUdeviceptr address);

std::size_t page_size();

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

/// Records `storage` as an allocation. One without a context outlives all contexts.
CUdeviceptr add_allocation(std::shared_ptr<void> storage, std::size_t bytes, MemoryKind kind,
                           CUcontext context, CUdevice device);

/// Host memory, in whole pages for `MemoryKind::device`, so that they can be shared with another process.
std::shared_ptr<void> make_storage(std::size_t bytes, MemoryKind kind);

/// Checks a location that must be a device, and returns the device.
CUdevice device_at(const CUmemLocation& location);

/// Makes an allocation in the current context. It is host memory, whatever its kind.
CUdeviceptr allocate(std::size_t bytes, MemoryKind kind);

}  // namespace null_driver

#pragma once

#include "state.hpp"

namespace null_driver {

using AllocationEntry = std::pair<const CUdeviceptr, Allocation>;

/// The allocation that holds `address`; null for ordinary host memory.
AllocationEntry* find_allocation(CUdeviceptr address);

/// Makes an allocation in the current context. It is host memory, whatever its kind.
CUdeviceptr allocate(std::size_t bytes, MemoryKind kind);

}  // namespace null_driver

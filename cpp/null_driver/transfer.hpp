#pragma once

#include "stream.hpp"

namespace null_driver {

/// Rows of bytes; one row for a 1D operation.
struct Region {
  CUdeviceptr address;
  std::size_t width;
  std::size_t height = 1;
  std::size_t pitch = 0;
};

/// The address that one side of a 2D or 3D copy names.
CUdeviceptr start_of(CUmemorytype type, const void* host, CUdeviceptr device);

/// These check their regions now, and return the work.
Work copy_work(const Region& to, const Region& from);
Work fill_work(const Region& to, unsigned value, std::size_t element_size);

}  // namespace null_driver

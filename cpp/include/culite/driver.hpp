#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include "culite/detail/entry_point.hpp"

/// Every driver function that culite calls, as `driver::cuName(...)`. The first call opens and
/// starts the driver, and a failure throws DriverError.
namespace culite::driver {

#define CULITE_ENTRY(name, version, parameters) \
  inline constexpr detail::EntryPoint<#name, version, PFN_##name##_v##version> name;
#include "culite/detail/entry_points.inc"
#undef CULITE_ENTRY

/// The newest CUDA that the driver supports, as 1000 * major + 10 * minor. Does not start CUDA.
int version();

}  // namespace culite::driver

#pragma once

#include <compare>
#include <cstddef>
#include <string>

#include "culite/driver.hpp"
#include "culite/options.hpp"

namespace culite {

class Buffer;
class Context;
class Event;
class Stream;

struct ComputeCapability {
  int major = 0;
  int minor = 0;
  auto operator<=>(const ComputeCapability&) const = default;
};

// X(field, the attribute's name after CU_DEVICE_ATTRIBUTE_)
#define CULITE_DEVICE_PROPERTIES(X)                                    \
  X(multiprocessors, MULTIPROCESSOR_COUNT)                             \
  X(warp_size, WARP_SIZE)                                              \
  X(max_threads_per_block, MAX_THREADS_PER_BLOCK)                      \
  X(max_threads_per_multiprocessor, MAX_THREADS_PER_MULTIPROCESSOR)    \
  X(max_registers_per_block, MAX_REGISTERS_PER_BLOCK)                  \
  X(shared_memory_per_block, MAX_SHARED_MEMORY_PER_BLOCK)              \
  X(shared_memory_per_block_opt_in, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) \
  X(l2_cache_bytes, L2_CACHE_SIZE)                                     \
  X(clock_khz, CLOCK_RATE)                                             \
  X(memory_clock_khz, MEMORY_CLOCK_RATE)                               \
  X(memory_bus_bits, GLOBAL_MEMORY_BUS_WIDTH)                          \
  X(managed_memory, MANAGED_MEMORY)                                    \
  X(memory_pools, MEMORY_POOLS_SUPPORTED)                              \
  X(virtual_memory, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)               \
  X(cooperative_launch, COOPERATIVE_LAUNCH)                            \
  X(cluster_launch, CLUSTER_LAUNCH)                                    \
  X(tensor_maps, TENSOR_MAP_ACCESS_SUPPORTED)

/// The attributes most often needed; Device::attribute gives any. A feature is 1 where supported.
struct DeviceProperties {
#define CULITE_FIELD(field, attribute) int field = 0;
  CULITE_DEVICE_PROPERTIES(CULITE_FIELD)
#undef CULITE_FIELD
};

/// One GPU. A plain value that owns nothing; what it creates lives in its primary context.
/// Members throw DriverError, and LibraryError where there is no driver.
class Device {
 public:
  explicit Device(int ordinal) {
    driver::cuDeviceGet.about([ordinal] { return describe_missing(ordinal); }, &device_, ordinal);
  }

  static int count();

  /// The device of this thread's current context.
  static Device current() {
    Device device;
    driver::cuCtxGetDevice(&device.device_);
    return device;
  }

  [[nodiscard]] CUdevice get() const noexcept { return device_; }
  [[nodiscard]] int ordinal() const noexcept { return device_; }

  [[nodiscard]] int attribute(CUdevice_attribute attribute) const {
    int value = 0;
    driver::cuDeviceGetAttribute(&value, attribute, device_);
    return value;
  }

  [[nodiscard]] std::string name() const;
  [[nodiscard]] ComputeCapability compute_capability() const;
  /// As NVRTC spells it: "sm_90".
  [[nodiscard]] std::string architecture() const;
  /// In bytes.
  [[nodiscard]] std::size_t total_memory() const;

  [[nodiscard]] DeviceProperties properties() const;
  /// As nvidia-smi shows them.
  [[nodiscard]] std::string uuid() const;
  [[nodiscard]] std::string pci_bus_id() const;
  [[nodiscard]] bool can_access_peer(Device peer) const;

  /// The primary context, shared with the CUDA runtime. culite keeps it until the process ends,
  /// because starting it again takes about 100 ms.
  [[nodiscard]] Context context() const;

  [[nodiscard]] Stream stream(StreamOptions options = {}) const;
  [[nodiscard]] Event event(EventOptions options = {}) const;
  [[nodiscard]] Buffer allocate(std::size_t bytes) const;
  [[nodiscard]] Buffer allocate_pinned(std::size_t bytes) const;
  [[nodiscard]] Buffer allocate_managed(std::size_t bytes) const;
  void synchronize() const;

  bool operator==(const Device&) const = default;

 private:
  Device() = default;
  static std::string describe_missing(int ordinal);

  CUdevice device_ = 0;
};

}  // namespace culite

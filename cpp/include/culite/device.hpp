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

  /// The primary context, shared with the CUDA runtime. culite keeps it until the process ends,
  /// because starting it again takes about 100 ms.
  [[nodiscard]] Context context() const;

  [[nodiscard]] Stream stream(StreamOptions options = {}) const;
  [[nodiscard]] Event event(EventOptions options = {}) const;
  [[nodiscard]] Buffer allocate(std::size_t bytes) const;
  void synchronize() const;

  bool operator==(const Device&) const = default;

 private:
  Device() = default;
  static std::string describe_missing(int ordinal);

  CUdevice device_ = 0;
};

}  // namespace culite

#pragma once

#include <memory>

#include "culite/context.hpp"

namespace culite {

/// One of the driver's counted references to a device's primary context, for code that must let
/// the context go when it is done; Device::context() never does. Move-only. Throws DriverError.
class PrimaryContext {
 public:
  explicit PrimaryContext(Device device) : context_(retain(device), Release{device.get()}) {}

  explicit operator bool() const noexcept { return context_ != nullptr; }

  /// Throws ClosedError.
  [[nodiscard]] CUcontext get() const {
    if (!context_) detail::throw_closed("primary context reference");
    return context_.get();
  }

  /// Gives the reference back now, and throws if that fails.
  void close() {
    if (context_.release() != nullptr) driver::cuDevicePrimaryCtxRelease(context_.get_deleter().device);
  }

 private:
  struct Release {
    CUdevice device;
    void operator()(CUcontext /*context*/) const noexcept {
      try {
        driver::cuDevicePrimaryCtxRelease(device);
      } catch (...) {
        failed();
      }
    }
    /// The driver refuses calls from a host callback, so there the release is put off.
    [[gnu::cold]] void failed() const noexcept;
  };

  static CUcontext retain(Device device) {
    CUcontext context = nullptr;
    driver::cuDevicePrimaryCtxRetain(&context, device.get());
    return context;
  }

  std::unique_ptr<CUctx_st, Release> context_;
};

}  // namespace culite

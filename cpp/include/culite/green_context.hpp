#pragma once

#include <vector>

#include "culite/stream.hpp"

namespace culite {

struct GreenContextView {
  static constexpr const char* noun = "green context";
  CUgreenCtx raw;
  /// The device's primary one.
  CUcontext context;
  int multiprocessors;
  [[nodiscard]] bool empty() const noexcept { return raw == nullptr; }
};

/// Some of a device's multiprocessors. A kernel runs on them alone when it is launched on one of its streams.
/// Modules, memory and events stay those of the device's primary context. Members throw DriverError.
class GreenContext : public Handle<GreenContextView> {
 public:
  GreenContext() = default;

  /// Makes `count` green contexts that share no multiprocessor. Each has `multiprocessors`, rounded up to
  /// what the device can set apart. `with_rest` adds a last one that has all the others. Throws ArgumentError
  /// if the device has too few.
  static std::vector<GreenContext> split(Device device, int multiprocessors, int count = 1,
                                         bool with_rest = false);

  [[nodiscard]] CUgreenCtx get() const { return view().raw; }
  [[nodiscard]] int multiprocessors() const { return view().multiprocessors; }

  /// A non-blocking stream, from CUDA 12.5 on. It keeps this green context alive.
  [[nodiscard]] Stream stream(int priority = 0) const;

 private:
  using Handle::Handle;
  static GreenContext create(const Context& primary, CUdevResource resource);
};

}  // namespace culite

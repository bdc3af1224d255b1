#pragma once

namespace culite {

struct StreamOptions {
  /// A blocking stream orders its work with the legacy default stream.
  bool blocking = false;
  /// Lower numbers run first. The driver clamps it to the device's range.
  int priority = 0;
};

struct EventOptions {
  /// Needed by Event::milliseconds_since, and makes recording slower.
  bool timing = false;
  /// Sleep instead of spinning in Event::synchronize.
  bool blocking = false;
  /// Needed by Event::ipc_handle. Excludes timing.
  bool interprocess = false;
};

}  // namespace culite

#pragma once

#include <atomic>

namespace culite::detail {

/// Lives while a stream has work that may wait for the host: a callback, or a wait for a value. Now and then
/// the driver waits for all streams when it makes a graph, which could then never end.
class Stall {
 public:
  Stall() noexcept { ++alive; }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() { --alive; }

  static bool any() noexcept { return alive != 0; }

 private:
  static inline constinit std::atomic<unsigned> alive{0};
};

}  // namespace culite::detail

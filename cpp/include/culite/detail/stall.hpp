#pragma once

#include <atomic>
#include <mutex>

#include "culite/detail/entry_point.hpp"

namespace culite::detail {

/// Lives while a stream may have work that waits for the host: a callback, or a wait for a value. Now and
/// then the driver waits for all streams when it makes a graph, which could then never end.
class Stall {
 public:
  /// Must come before the work is queued. Waits for a graph that is being made.
  Stall() {
    // A forked child may have inherited the lock, and is refused at its first driver call.
    const auto no_graph = forked() ? std::unique_lock<std::mutex>() : std::unique_lock{making};
    ++alive;
  }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() { --alive; }

  /// While the result owns its lock, there is no stall.
  static std::unique_lock<std::mutex> keep_out() {
    std::unique_lock lock{making, std::try_to_lock};
    if (lock && alive != 0) lock.unlock();
    return lock;
  }

 private:
  static inline constinit std::mutex making;
  static inline constinit std::atomic<unsigned> alive{0};
};

}  // namespace culite::detail

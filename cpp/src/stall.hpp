#pragma once

#include <atomic>
#include <mutex>

namespace culite::detail {

/// Lives while a stream may have work that waits for the host: a callback, or a wait for a value. Now and
/// then the driver waits for all streams when it makes a graph, which could then never end.
class Stall {
 public:
  /// Must come before the work is queued. Waits for a graph that is being made.
  Stall() {
    const std::scoped_lock no_graph{making};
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

#pragma once

// The ordering rules of docs/culite.md, for every call that gives a stream work on memory. A call whose
// memory is settled (usage.hpp) needs none of this.

#include <optional>
#include <span>
#include <vector>

#include "culite/detail/capture.hpp"
#include "culite/detail/usage.hpp"
#include "culite/stream.hpp"

namespace culite::detail {

enum class Work : std::uint8_t {
  queued,     ///< A launch, or a copy or fill with a stream.
  blocking,   ///< It has no stream, and has finished on return.
  staged,     ///< It runs on the legacy default stream, and cannot be captured.
  watching,   ///< A wait for a value. It follows earlier work, but the write that ends it must not follow it.
  handed_on,  ///< An export: the stream is the consumer's, and culite queues nothing on it.
};

struct Call {
  CUcontext context;
  StreamRef stream;
  Work work = Work::queued;
  bool ordered = true;

  [[nodiscard]] Order order() const noexcept {
    if (!ordered) return Order::none;
    return stream.is_named() && (work == Work::queued || work == Work::watching) ? Order::named
                                                                                 : Order::implicit;
  }
};

/// One call, from the choice of its stream to the notes on what it used.
class Submission {
 public:
  /// Chooses the stream, and makes it wait for what it must. `owners` keep all that the call uses, and
  /// must outlive this. Throws ArgumentError for what a capture cannot express, and DriverError.
  Submission(const Call& call, std::span<const Owner> owners);

  [[nodiscard]] CUstream stream() const noexcept { return queue_.stream; }
  /// Whether the work enters a graph, and does not run now.
  [[nodiscard]] bool captured() const noexcept { return captured_; }

  /// After the work was given to stream(); for Work::blocking, after it has finished.
  void finish();

 private:
  /// culite's own memory.
  struct Own {
    Usage* usage;
    Order order;
    std::uint64_t version = 0;
  };
  /// Another library's array.
  struct Guest {
    const Lender* lender;
    std::optional<Queue> queue;
  };
  struct Held {
    const Owner* owner;
    /// The stream on which it needs no holding.
    std::optional<Queue> safe_on;
  };

  void sort(std::span<const Owner> owners, Order order);
  [[nodiscard]] Queue choose_queue() const;
  /// Refuses a call that would run at once, but belongs behind what is captured.
  void check_outside_capture(bool in_capture) const;
  bool enter_capture();
  void keep_for_foreign_graph(cuuint64_t id, CUgraph graph);
  void wait_for_earlier_work();
  void keep_writers_from_waiting();
  void wait_for(Queue other) const;

  Call call_;
  std::span<const Owner> owners_;
  std::vector<Own> own_;
  std::vector<Guest> guests_;
  std::vector<Held> held_;
  Queue queue_;
  /// The other libraries' streams, with which the call is ordered before and after.
  std::vector<Queue> peers_;
  /// The contexts in which others share the call's memory.
  std::vector<CUcontext> shared_in_;
  bool captured_ = false;
};

/// Waits on the host for the work that is queued on tracked memory.
void wait_for_work(const Owner& memory);

/// Notes a call that found its memory settled, but whose memory may have been unsettled meanwhile.
void note_late(Queue queue, Order order, std::span<const Owner> owners);

}  // namespace culite::detail

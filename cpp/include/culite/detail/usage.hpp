#pragma once

// What culite remembers of the work that is queued on a piece of memory. A launch records no event.
// It only notes its stream here, and the call that must wait for it records one later.

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "culite/detail/resource.hpp"

namespace culite::detail {

/// A stream with its context, without which a default stream's handle means nothing.
struct Queue {
  CUstream stream = nullptr;
  CUcontext context = nullptr;

  [[nodiscard]] bool is_legacy() const noexcept { return stream == nullptr || stream == CU_STREAM_LEGACY; }
  bool operator==(const Queue& other) const noexcept {
    return is_legacy() ? other.is_legacy() && context == other.context : stream == other.stream;
  }
};

/// Which earlier work on its memory a call waits for.
enum class Order : std::uint8_t {
  named,     ///< The caller chose the stream. It waits only for the calls that had none.
  implicit,  ///< culite chose the stream. It waits for all.
  none,      ///< The caller turned ordering off.
  /// As `implicit`, for memory that is reached as another library's array. The stream is that library's,
  /// so the call need not wait for others who share the memory.
  aliased,
};

inline bool waits_for_all(Order order) noexcept {
  return order == Order::implicit || order == Order::aliased;
}

/// One number for a kind of call: its queue and its order.
using CallKey = std::uintptr_t;

inline CallKey key_of(Queue queue, Order order) noexcept {
  const void* handle = queue.is_legacy() ? static_cast<const void*>(queue.context) : queue.stream;
  return reinterpret_cast<CallKey>(handle) * 4 + static_cast<CallKey>(order);
}

/// The key of a call that has finished when it returns.
inline constexpr CallKey blocking_key = 3;

/// Goes up whenever any memory takes a key back. A call that found its memory settled, and sees this
/// change before it has queued its work, must note its stream after all.
inline constinit std::atomic<std::uint64_t> unsettlings{0};

/// Set once a variable of any module has been asked for. Until then no launch need look at its own module's.
inline constinit std::atomic<bool> any_variables{false};

/// The other library that an array belongs to.
class Lender {
 public:
  Lender() = default;
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;
  virtual ~Lender() = default;

  /// The library's current stream on this thread. Throws ArgumentError if the array has moved.
  [[nodiscard]] virtual std::optional<Queue> queue() const { return std::nullopt; }
  /// For a library that tells no stream, but can make one wait for the array.
  virtual void order_before(CUstream /*stream*/) const {}

  /// Whether a call with no stream runs on queue().
  bool chooses_stream = true;
  /// Whether the library reuses freed memory only in the order of queue().
  bool frees_in_order = false;
  /// Other owners of the same memory, such as culite's buffer that the array lies in.
  std::vector<Owner> aliases;
};

/// How memory outlasts the work that is queued on it.
enum class Freeing : std::uint8_t {
  waits,            ///< Its release waits by itself, as cuMemFree does.
  after_streams,    ///< Its release is put off until the streams that used it have got that far.
  after_each_call,  ///< Each call holds it until that call's work is done.
};

/// What stays the same about a piece of memory while it is in use.
struct MemoryFacts {
  CUcontext context = nullptr;
  /// Set for device memory, which the kernels of another context may not reach.
  CUdeviceptr device_address = 0;
  Freeing freeing = Freeing::waits;
  /// Set where others may queue work on it, on streams that culite does not see.
  bool shared = false;
};

/// A stream that may still have work queued on the memory.
struct Use {
  Queue queue;
  /// Keeps the handle valid. Another library's stream has none, as it may be destroyed at any time.
  Owner keeper;
  bool implicit = false;
  std::uint64_t version = 0;

  /// False where only waiting for the whole context is sure to cover it.
  [[nodiscard]] bool reachable() const noexcept { return queue.is_legacy() || keeper != nullptr; }
};

class Usage {
 public:
  explicit Usage(MemoryFacts given, std::unique_ptr<Lender> lender = nullptr) noexcept;
  Usage(const Usage&) = delete;
  Usage& operator=(const Usage&) = delete;
  ~Usage() = default;

  /// Whether a call of this kind has nothing to wait for, and nothing new to note. Takes no lock.
  [[nodiscard, gnu::always_inline]] bool settled(CallKey key) const noexcept {
    return __builtin_expect(static_cast<long>(first_key() == key), 1) != 0 || among_keys(key);
  }
  /// The only one, in the usual case that one stream uses the memory.
  [[nodiscard, gnu::always_inline]] CallKey first_key() const noexcept {
    return keys_[0].load(std::memory_order_relaxed);
  }

  /// For memory that is allocated, and later freed, in the order of a stream. Before it is shared.
  void set_home(Queue queue, Owner keeper) noexcept;

  /// For a module's variables, whose address is known only once one is asked for. Before the usage is active.
  void place_at(CUdeviceptr address);

  /// What a call must wait for.
  struct Earlier {
    std::vector<Use> uses;
    /// To hand to note() or finished().
    std::uint64_t version = 0;
    bool shared = false;
  };
  /// Before a call. With `blocking`, finished() is to follow.
  Earlier before(Queue queue, Order order, bool blocking);
  /// After a call has queued its work, having waited for what before() gave at `version`.
  void note(Queue queue, Order order, std::uint64_t version);
  /// After a call that has waited on the host for all that before() gave at `version`.
  void finished(std::uint64_t version);

  /// Whether `queue` may still have work on the memory.
  [[nodiscard]] bool is_used_on(Queue queue);
  /// Lets `stand_in`, which waits for what `queue` has been given so far, take that stream's place.
  void replace_stream(Queue queue, Use stand_in);

  /// Notes a captured call, and returns the capture's other streams that it must wait for.
  std::vector<CUstream> note_captured(cuuint64_t capture, CUstream stream, Order order);
  /// The latest capture, if it took a call on this memory that one of this order must follow; else 0.
  [[nodiscard]] cuuint64_t latest_capture(Order order);

  /// Between these, others may queue work on the memory. With `unfinished`, some may be left.
  void share();
  void unshare(bool unfinished);
  [[nodiscard]] bool is_shared();

  /// The uses that a release must not overtake.
  std::vector<Use> take_for_release();

  [[nodiscard]] const Lender* lender() const noexcept { return lender_.get(); }

 private:
  struct Captured {
    CUstream stream;
    bool implicit;
  };

  [[nodiscard]] bool among_keys(CallKey key) const noexcept;
  [[nodiscard]] bool can_settle() const noexcept {
    return !lender_ && facts.freeing != Freeing::after_each_call;
  }
  // These need the lock.
  void settle(CallKey key) noexcept;
  void unsettle() noexcept;
  void add_home();
  void add(Use use);
  std::vector<Use> remove_if(const auto& doomed);

  void forget_idle_streams();

  /// The kinds of call that are settled; 0 is none. Enough for memory that eight threads share.
  std::array<std::atomic<CallKey>, 8> keys_{};

 public:
  MemoryFacts facts;

 private:
  std::unique_ptr<Lender> lender_;
  std::mutex mutex_;
  std::vector<Use> uses_;
  std::uint64_t version_ = 0;
  std::int64_t sharers_ = 0;
  /// Enters `uses_` only when another stream comes, which spares each allocation a heap block.
  Use home_;
  cuuint64_t capture_ = 0;
  std::vector<Captured> captured_;
};

/// Those that are null count as settled.
bool all_settled(std::span<const Usage* const> usages, CallKey key) noexcept;

/// The usage of memory that several owners share: an address range's, or a module's variables'.
struct SharedUsage {
  SharedUsage(MemoryFacts facts, bool in_use) : usage(facts), active(in_use ? &usage : nullptr) {}

  Usage usage;
  /// Null while no call needs to be noted, as before any of a module's variables has been asked for.
  std::atomic<Usage*> active;
};

/// An owner of memory, with its usage. Whatever keeps the owner can find the usage again with usage_of().
struct Tracked {
  Owner owner;
  Usage* usage = nullptr;
};

/// `memory` is released, as `facts` says, when the last copy of the owner has gone.
Tracked track(Owner memory, MemoryFacts facts, std::unique_ptr<Lender> lender = nullptr);
/// For another name of the same memory. `memory` must keep `usage` alive.
Tracked track(Owner memory, SharedUsage& usage);

/// Null unless `owner` is a copy of one that track() made.
Usage* usage_of(const Owner& owner) noexcept;

/// Adds the usages of culite's own memory that `owner` is, or that it lies in.
void find_own_usages(const Owner& owner, std::vector<Usage*>& found);

/// Whether the usage lies in the owner's own heap block, where a weak pointer keeps settled() safe to call.
bool holds_own_usage(const Owner& owner) noexcept;

/// Keeps `tracked` alive, and marks it as open to others' work until the last copy of the result has gone.
/// With `unfinished`, that work may then still be queued.
Owner lend(const Owner& tracked, bool unfinished);
bool is_loan(const Owner& owner) noexcept;

}  // namespace culite::detail

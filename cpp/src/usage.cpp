#include "culite/detail/usage.hpp"

#include <algorithm>

#include "fence.hpp"
#include "retirement.hpp"

namespace culite::detail {
namespace {

/// Beyond so many streams, a piece of memory looks for those that it can forget.
constexpr std::size_t few_streams = 8;

/// Holds `memory` until `uses` have finished. It is a release like any other, so it waits for the end of
/// a callback or of culite's capture.
Owner release_after(std::vector<Use> uses, Owner memory);

void fence_and_retire(const std::vector<Use>& uses, const Owner& memory) {
  if (forked()) return;
  if (!std::all_of(uses.begin(), uses.end(), can_fence_for_release))
    return defer(release_after(uses, memory));
  for (const Use& use : uses) retire_unless_done(fence(use), {memory});
}

Owner release_after(std::vector<Use> uses, Owner memory) {
  return own([uses = std::move(uses), memory = std::move(memory), release = &fence_and_retire] {
    release(uses, memory);
  });
}

/// The deleter of a tracked owner. The usage lies in the owner's own heap block.
struct Tracker {
  Tracker(Owner kept, SharedUsage* other) noexcept : other_usage(other), memory(std::move(kept)) {}
  /// A shared_ptr moves its deleter several times, so the usage is made only once it is in place.
  Tracker(Tracker&& other) noexcept : Tracker(std::move(other.memory), other.other_usage) {}
  Tracker& operator=(Tracker&&) = delete;
  ~Tracker() = default;

  std::optional<Usage> own_usage;
  SharedUsage* other_usage;
  Owner memory;

  Usage* usage() noexcept { return own_usage ? &*own_usage : other_usage->active.load(); }

  void operator()(const void* /*nothing*/) noexcept {
    // A deleter lives as long as any weak pointer, so all that it holds is let go here.
    Owner released = std::move(memory);
    if (!own_usage) return;
    try {
      std::vector<Use> uses = own_usage->take_for_release();
      if (released && !uses.empty() && own_usage->facts.freeing == Freeing::after_streams)
        release_after(std::move(uses), std::move(released));
    } catch (...) {
      report_release_failure();
    }
  }
};

/// The deleter of what lend() gives.
struct Loan {
  Owner tracked;
  std::vector<Usage*> usages;
  bool unfinished;

  void operator()(const void* /*nothing*/) {
    for (Usage* usage : usages) {
      if (!forked()) usage->unshare(unfinished);
    }
    tracked.reset();
  }
};

Owner make_tracked(Owner memory, SharedUsage* usage) {
  return {static_cast<const void*>(&few_streams), Tracker{std::move(memory), usage}};
}

}  // namespace

Usage::Usage(MemoryFacts given, std::unique_ptr<Lender> lender) noexcept
    : facts(given), lender_(std::move(lender)), sharers_(given.shared ? 1 : 0) {
  if (sharers_ == 0 && can_settle()) keys_[0].store(blocking_key, std::memory_order_relaxed);
}

bool Usage::among_keys(CallKey key) const noexcept {
  return std::any_of(keys_.begin(), keys_.end(),
                     [key](const auto& held) { return held.load(std::memory_order_relaxed) == key; });
}

void Usage::settle(CallKey key) noexcept {
  if (!can_settle() || among_keys(key)) return;
  auto* const unused = std::find(keys_.begin(), keys_.end() - 1, CallKey{0});
  unused->store(key, std::memory_order_relaxed);
}

void Usage::unsettle() noexcept {
  if (keys_[0] == 0) return;
  for (auto& key : keys_) key.store(0, std::memory_order_relaxed);
  ++unsettlings;
}

void Usage::set_home(Queue queue, Owner keeper) noexcept {
  home_ = {queue, std::move(keeper), true};
  const bool settles = queue.stream != CU_STREAM_PER_THREAD && queue.context == facts.context;
  keys_[0].store(settles ? key_of(queue, Order::named) : 0, std::memory_order_relaxed);
}

void Usage::place_at(CUdeviceptr address) {
  const std::scoped_lock lock{mutex_};
  facts.device_address = address;
}

void Usage::add_home() {
  if (!home_.implicit) return;
  add(home_);
  home_.implicit = false;
}

void Usage::add(Use use) {
  use.version = ++version_;
  const auto same = std::find_if(uses_.begin(), uses_.end(), [&](const Use& other) {
    return other.queue == use.queue && other.queue.context == use.queue.context;
  });
  if (same == uses_.end()) return uses_.push_back(std::move(use));
  same->implicit = same->implicit || use.implicit;
  same->version = use.version;
  // A new stream may have the handle of one that another library destroyed.
  if (!same->keeper) same->keeper = std::move(use.keeper);
}

/// The caller drops the result after the lock, as that may release streams.
std::vector<Use> Usage::remove_if(const auto& doomed) {
  const auto kept = std::partition(uses_.begin(), uses_.end(), [&](const Use& use) { return !doomed(use); });
  std::vector<Use> removed(std::make_move_iterator(kept), std::make_move_iterator(uses_.end()));
  uses_.erase(kept, uses_.end());
  return removed;
}

bool Usage::is_shared() {
  const std::scoped_lock lock{mutex_};
  return sharers_ != 0;
}

Usage::Earlier Usage::before(Queue queue, Order order, bool blocking) {
  const std::scoped_lock lock{mutex_};
  add_home();
  Earlier earlier{{}, version_, order == Order::implicit && sharers_ != 0};
  if (order == Order::none || (order == Order::named && among_keys(key_of(queue, order)))) return earlier;
  for (const Use& use : uses_) {
    if (!is_on(use, queue) && (use.implicit || waits_for_all(order))) earlier.uses.push_back(use);
  }
  // These uses are about to be forgotten, so from now on each further call on them must be noted.
  if (waits_for_all(order) && (blocking || !earlier.uses.empty())) unsettle();
  return earlier;
}

void Usage::note(Queue queue, Order order, std::uint64_t version) {
  const bool implicit = waits_for_all(order);
  Use use = remember(queue, implicit);
  std::vector<Use> removed;
  std::unique_lock lock{mutex_};
  const bool in_reach = facts.device_address == 0 || use.queue.context == facts.context;
  add_home();
  // An implicit call has waited for them, and stands for them now.
  if (implicit)
    removed = remove_if([&](const Use& other) { return other.version <= version && !is_on(other, queue); });
  const auto overlooked = [&](const Use& other) {
    return !is_on(other, queue) &&
           (implicit || (order == Order::named && other.implicit && other.version > version));
  };
  const bool waited_for_all = std::none_of(uses_.begin(), uses_.end(), overlooked);
  // The keys that promise no work on any other stream.
  const auto outdated = [&](const Use& other) {
    return !is_on(other, queue) && (implicit || among_keys(key_of(other.queue, Order::implicit)) ||
                                    among_keys(key_of(other.queue, Order::aliased)));
  };
  if (!removed.empty() || among_keys(blocking_key) || std::any_of(uses_.begin(), uses_.end(), outdated))
    unsettle();
  add(std::move(use));
  // Each call from another context asks again whether it can reach the memory.
  if (waited_for_all && in_reach && queue.stream != CU_STREAM_PER_THREAD &&
      (order != Order::implicit || sharers_ == 0)) {
    settle(key_of(queue, order));
  }
  const bool crowded = uses_.size() > few_streams && version_ % few_streams == 0;
  lock.unlock();
  if (crowded) forget_idle_streams();
}

void Usage::forget_idle_streams() {
  std::vector<Use> forgotten;
  {
    const std::scoped_lock lock{mutex_};
    unsettle();
    for (const Use& foreign : remove_if([](const Use& use) { return !use.reachable(); })) {
      Use merged = anywhere_in(foreign.queue.context);
      merged.implicit = foreign.implicit;
      add(std::move(merged));
    }
    forgotten = uses_;
  }
  std::erase_if(forgotten, [](const Use& use) { return !is_idle(use); });
  const std::scoped_lock lock{mutex_};
  // `forgotten` still holds their streams, and ends after the lock.
  remove_if([&](const Use& use) {
    return std::any_of(forgotten.begin(), forgotten.end(),
                       [&](const Use& idle) { return idle.version == use.version; });
  });
}

void Usage::finished(std::uint64_t version) {
  std::vector<Use> removed;
  const std::scoped_lock lock{mutex_};
  removed = remove_if([&](const Use& use) { return use.version <= version; });
  if (uses_.empty() && sharers_ == 0) settle(blocking_key);
}

bool Usage::is_used_on(Queue queue) {
  const std::scoped_lock lock{mutex_};
  add_home();
  return std::any_of(uses_.begin(), uses_.end(), [&](const Use& use) { return is_on(use, queue); });
}

void Usage::replace_stream(Queue queue, Use stand_in) {
  std::vector<Use> removed;
  const std::scoped_lock lock{mutex_};
  removed = remove_if([&](const Use& use) { return is_on(use, queue); });
  stand_in.implicit =
      std::any_of(removed.begin(), removed.end(), [](const Use& use) { return use.implicit; });
  unsettle();
  add(std::move(stand_in));
}

std::vector<CUstream> Usage::note_captured(cuuint64_t capture, CUstream stream, Order order) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(capture_, capture) != capture) captured_.clear();
  std::vector<CUstream> earlier;
  bool implicit = waits_for_all(order);
  std::erase_if(captured_, [&](const Captured& other) {
    if (other.stream == stream) {
      implicit = implicit || other.implicit;
      return true;
    }
    if (waits_for_all(order) || (order == Order::named && other.implicit)) earlier.push_back(other.stream);
    return waits_for_all(order);
  });
  captured_.push_back({stream, implicit});
  return earlier;
}

cuuint64_t Usage::latest_capture(Order order) {
  const std::scoped_lock lock{mutex_};
  const auto comes_first = [order](const Captured& call) {
    return waits_for_all(order) || (order == Order::named && call.implicit);
  };
  return std::any_of(captured_.begin(), captured_.end(), comes_first) ? capture_ : 0;
}

void Usage::share() {
  const std::scoped_lock lock{mutex_};
  if (sharers_++ == 0) unsettle();
}

void Usage::unshare(bool unfinished) {
  const std::scoped_lock lock{mutex_};
  --sharers_;
  if (unfinished) add(anywhere_in(facts.context));
}

std::vector<Use> Usage::take_for_release() {
  // No lock: the last owner has gone.
  lender_.reset();
  const Use home = std::move(home_);
  std::vector<Use> uses = std::move(uses_);
  if (home.queue.context == nullptr) return uses;
  std::erase_if(uses, [&](const Use& use) { return is_on(use, home.queue); });
  if (sharers_ != 0) uses.push_back(anywhere_in(facts.context));
  return uses;
}

bool all_settled(std::span<const Usage* const> usages, CallKey key) noexcept {
  return std::all_of(usages.begin(), usages.end(),
                     [key](const Usage* usage) { return usage == nullptr || usage->settled(key); });
}

Tracked track(Owner memory, MemoryFacts facts, std::unique_ptr<Lender> lender) {
  Owner owner = make_tracked(std::move(memory), nullptr);
  Usage& usage = std::get_deleter<Tracker>(owner)->own_usage.emplace(facts, std::move(lender));
  return {std::move(owner), &usage};
}

Tracked track(Owner memory, SharedUsage& usage) {
  return {make_tracked(std::move(memory), &usage), usage.active};
}

Usage* usage_of(const Owner& owner) noexcept {
  auto* const tracker = std::get_deleter<Tracker>(owner);
  return tracker == nullptr ? nullptr : tracker->usage();
}

bool holds_own_usage(const Owner& owner) noexcept {
  const auto* const tracker = std::get_deleter<Tracker>(owner);
  return tracker != nullptr && tracker->own_usage;
}

// NOLINTNEXTLINE(misc-no-recursion): aliases never lead back
void find_own_usages(const Owner& owner, std::vector<Usage*>& found) {
  auto* const tracker = std::get_deleter<Tracker>(owner);
  if (tracker == nullptr) return;
  Usage* const usage = tracker->own_usage ? &*tracker->own_usage : &tracker->other_usage->usage;
  if (usage->lender() == nullptr) return found.push_back(usage);
  for (const Owner& alias : usage->lender()->aliases) find_own_usages(alias, found);
}

Owner lend(const Owner& tracked, bool unfinished) {
  Loan loan{tracked, {}, unfinished};
  find_own_usages(tracked, loan.usages);
  for (Usage* usage : loan.usages) usage->share();
  return {tracked.get(), std::move(loan)};
}

bool is_loan(const Owner& owner) noexcept { return std::get_deleter<Loan>(owner) != nullptr; }

}  // namespace culite::detail

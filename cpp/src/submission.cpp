#include "culite/detail/submission.hpp"

#include <algorithm>
#include <array>

#include "captures.hpp"
#include "culite/error.hpp"
#include "fence.hpp"
#include "retirement.hpp"

namespace culite::detail {
namespace {

template <class T>
void add_once(std::vector<T>& all, const T& one) {
  if (std::find(all.begin(), all.end(), one) == all.end()) all.push_back(one);
}

void make_wait(Queue queue, const Event& event) {
  ByHandle{queue.context, queue.stream}(driver::cuStreamWaitEvent, queue.stream, event.get(), 0U);
}

/// Adds what is not covered yet. All the streams that cannot be reached come to one wait for their context.
void add_waits(std::vector<Use>& waits, const std::vector<Use>& more) {
  for (const Use& use : more) {
    const auto covers = [&](const Use& other) {
      return other.reachable() ? use.reachable() && other.queue == use.queue
                               : other.queue.context == use.queue.context;
    };
    if (std::none_of(waits.begin(), waits.end(), covers)) waits.push_back(use);
  }
}

/// Whether an open capture has taken a call on the memory that one of this order must follow.
bool is_in_open_capture(Usage& usage, Order order) {
  const cuuint64_t id = usage.latest_capture(order);
  return id != 0 && is_inside_capture(id);
}

}  // namespace

Submission::Submission(const Call& call, std::span<const Owner> owners) : call_(call), owners_(owners) {
  sort(owners, call.order());
  queue_ = choose_queue();
  for (const Guest& guest : guests_) {
    if (call_.ordered && guest.queue && *guest.queue != queue_) add_once(peers_, *guest.queue);
  }
  captured_ = enter_capture();
  if (!captured_) wait_for_earlier_work();
  if (call_.work == Work::watching) keep_writers_from_waiting();
}

// NOLINTNEXTLINE(misc-no-recursion): aliases never lead back
void Submission::sort(std::span<const Owner> owners, Order order) {
  for (const Owner& owner : owners) {
    Usage* const usage = usage_of(owner);
    if (usage == nullptr) continue;
    const Lender* const lender = usage->lender();
    const std::optional<Queue> current = lender == nullptr ? std::nullopt : lender->queue();
    if (usage->facts.freeing == Freeing::after_each_call)
      held_.push_back({&owner, current && lender->frees_in_order ? current : std::nullopt});
    if (lender == nullptr) {
      own_.push_back({usage, order});
    } else {
      guests_.push_back({lender, current});
      sort(lender->aliases,
           current && lender->chooses_stream && order == Order::implicit ? Order::aliased : order);
    }
  }
}

Queue Submission::choose_queue() const {
  const Queue given{call_.stream.get(), call_.context};
  if (call_.stream.is_named()) {
    Queue named = given;
    // A copy may run on a stream of another context.
    if (!is_default_stream(named.stream) && !guests_.empty()) named.context = context_of(named.stream);
    return named;
  }
  if (call_.work == Work::staged || call_.work == Work::handed_on) return given;
  const auto first = std::find_if(guests_.begin(), guests_.end(), [&](const Guest& guest) {
    return guest.queue && guest.lender->chooses_stream && guest.queue->context == call_.context;
  });
  const Queue library = first == guests_.end() ? given : first->queue.value_or(given);
  if (call_.work == Work::blocking || capture_of(library)) return library;
  // Whoever captures on this thread expects the launch in the graph.
  CUstream capturing = own_capturing_stream(call_.context);
  if (capturing == nullptr) capturing = capturing_library_stream(call_.context);
  return capturing == nullptr ? library : Queue{capturing, call_.context};
}

void Submission::check_outside_capture(bool in_capture) const {
  const bool at_once = call_.work == Work::blocking || call_.work == Work::staged;
  if (in_capture && !at_once) return;
  if (!in_capture && !any_capture()) return;
  const auto follows_captured = [](const Own& own) { return is_in_open_capture(*own.usage, own.order); };
  // Nothing is remembered of which arrays a capture has taken.
  const auto has_stream = [](const Guest& guest) { return guest.queue.has_value(); };
  if (in_capture || std::any_of(own_.begin(), own_.end(), follows_captured) ||
      (at_once && own_capturing_stream(call_.context) != nullptr &&
       std::any_of(guests_.begin(), guests_.end(), has_stream))) {
    throw ArgumentError(
        "this call is outside the capture, so it cannot follow what the capture has taken on the same "
        "memory. "
        "Make it before the capture begins, or give it the capturing stream if it takes one");
  }
}

bool Submission::enter_capture() {
  std::optional<Capture> capture = capture_of(queue_);
  std::vector<Queue> inside;
  for (const Queue& peer : peers_) {
    const auto other = capture_of(peer);
    if (other && !capture) capture = other;
    if (other && other->id != capture->id) throw ArgumentError("one call cannot take part in two captures");
    if (other) inside.push_back(peer);
  }
  check_outside_capture(capture.has_value());
  if (!capture) return false;
  if (call_.work == Work::watching) {
    throw ArgumentError(
        "a wait for a value cannot be captured, as the write that ends it would be ordered behind the graph. "
        "Make the wait on the stream before launching the graph");
  }
  if (queue_.is_legacy()) {
    throw ArgumentError(
        "an array's library is capturing, and the legacy default stream cannot join a capture. Leave the "
        "stream out");
  }
  // culite orders its own graphs when it launches them, which it cannot do for another library's.
  if (capture->foreign_graph != nullptr && inside.size() != peers_.size()) {
    throw ArgumentError(
        "another library is capturing this call, but an array's library has its current stream outside the "
        "capture, so the graph could not be ordered with it. Make the capturing stream that library's "
        "current one, or configure the launch with ordered=False");
  }
  peers_ = std::move(inside);
  for (const Own& own : own_) {
    for (CUstream earlier : own.usage->note_captured(capture->id, queue_.stream, own.order))
      wait_for({earlier, queue_.context});
  }
  for (const Queue& peer : peers_) wait_for(peer);
  if (capture->foreign_graph != nullptr) {
    keep_for_foreign_graph(capture->id, capture->foreign_graph);
  } else {
    keep_in_graph(*capture, owners_);
  }
  // A node that a green context's stream captured runs in that green context, which the stream keeps.
  if (any_green_context) keep_in_graph(*capture, std::array{remember(queue_, false).keeper});
  return true;
}

void Submission::keep_for_foreign_graph(cuuint64_t id, CUgraph graph) {
  // No event may enter the capture, so the earlier work must be over before the graph can exist.
  for (const Own& own : own_) {
    for (const Use& use : own.usage->before(queue_, own.order, false).uses) {
      if (use.reachable() && can_fence(use)) wait_on_host(use);
    }
  }
  std::vector<Owner> kept;
  for (const Owner& owner : owners_) {
    // A library keeps the memory of its own graphs by its own rule, and reuses it within them.
    const auto is_safe = [&](const Held& held) { return held.owner == &owner && held.safe_on == queue_; };
    const bool safe = std::any_of(held_.begin(), held_.end(), is_safe);
    for (const Owner& needed :
         safe ? std::span<const Owner>(usage_of(owner)->lender()->aliases) : std::span(&owner, 1))
      kept.insert(kept.end(), {lend(needed, false), needed});
  }
  keep_in_graph({id, graph}, kept);
}

void Submission::wait_for_earlier_work() {
  const bool blocking = call_.work == Work::blocking;
  std::vector<Use> waits;
  for (Own& own : own_) {
    const Usage::Earlier earlier = own.usage->before(queue_, own.order, blocking);
    own.version = earlier.version;
    add_waits(waits, earlier.uses);
    if (earlier.shared) add_once(shared_in_, own.usage->facts.context);
  }
  for (CUcontext context : shared_in_) add_waits(waits, {anywhere_in(context)});
  for (const Use& use : waits) {
    // A copy between two kinds of host memory may not wait for its stream, so the host does.
    blocking ? wait_on_host(use) : make_wait(queue_, fence(use));
  }
  for (const Guest& guest : guests_) {
    if (call_.ordered) guest.lender->order_before(queue_.stream);
  }
  for (const Queue& peer : peers_) wait_for(peer);
}

void Submission::keep_writers_from_waiting() {
  const auto is_shared = [](const Own& own) { return own.usage->is_shared(); };
  if (!guests_.empty() || std::any_of(own_.begin(), own_.end(), is_shared)) {
    throw ArgumentError(
        "wait_value: the word is exported, borrowed or another library's, so a call that writes it would be "
        "ordered behind this wait, and never run. Use a word that culite allocated, with no export of it "
        "alive");
  }
  // A later call would wait for all of a stream that has used the memory, and so for the wait that it is to
  // end.
  for (const Own& own : own_) {
    if (!own.usage->is_used_on(queue_)) continue;
    const Stream stand_in{Context::borrow(queue_.context)};
    stand_in.wait(mark(queue_));
    own.usage->replace_stream(queue_, {{stand_in.get(), queue_.context}, stand_in.owner()});
  }
}

void Submission::wait_for(Queue other) const { make_wait(queue_, mark(other)); }

void Submission::finish() {
  if (call_.work == Work::blocking) {
    for (const Own& own : own_) own.usage->finished(own.version);
    return;
  }
  if (call_.work == Work::watching) return retire(mark(queue_), {owners_.begin(), owners_.end()});
  std::vector<Owner> held;
  if (!captured_) {
    for (const Own& own : own_) own.usage->note(queue_, own.order, own.version);
    for (const Held& each : held_) {
      if (each.safe_on != queue_) held.push_back(*each.owner);
    }
  }
  if (call_.work == Work::handed_on || (held.empty() && peers_.empty() && shared_in_.empty())) return;
  const Event done = mark(queue_);
  if (!held.empty()) retire(done, std::move(held));
  for (const Queue& peer : peers_) make_wait(peer, done);
  for (CUcontext context : shared_in_) hold_back_context(context, done);
}

void wait_for_work(const Owner& memory) {
  Usage& usage = *usage_of(memory);
  if (usage.settled(blocking_key) && !(any_capture() && is_in_open_capture(usage, Order::implicit))) return;
  const ContextScope scope{usage.facts.context};
  Submission submission{{usage.facts.context, {}, Work::blocking}, {&memory, 1}};
  driver::cuStreamSynchronize(submission.stream());
  submission.finish();
}

void note_late(Queue queue, Order order, std::span<const Owner> owners) {
  std::vector<Usage*> usages;
  for (const Owner& owner : owners) find_own_usages(owner, usages);
  // Version 0: the call has waited for nothing.
  for (Usage* usage : usages) usage->note(queue, order, 0);
}

}  // namespace culite::detail

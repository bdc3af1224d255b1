#include "timeline.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <memory>

namespace launchbench {
namespace {

constexpr std::size_t most_slices = 8192;
constexpr std::size_t most_intervals = 1U << 16U;
constexpr std::size_t most_kernels = 4096;
constexpr std::size_t most_undecided = 64;
/// The slowest Python frameworks take some 50 us a launch. Five times that is other work than launching.
constexpr std::uint64_t long_stretch = 250'000;
/// Up to so many launches between two waits cannot build a queue, so the waits are what idles the GPU.
constexpr std::size_t few_launches = 4;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(), [&](auto start) { return text.starts_with(start); });
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string readable(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> text{
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr,
      &std::free};
  std::string found = text ? text.get() : name;
  std::replace_if(found.begin(), found.end(), [](char each) { return each == '\n' || each == '\t'; }, ' ');
  return found;
}

}  // namespace

CallKind kind_of(std::string_view function) {
  if (starts_with_any(function, {"cuLaunchKernel", "cuLaunchCooperativeKernel", "cuGraphLaunch"})) {
    return CallKind::launch;
  }
  // A copy within the GPU never blocks, and an asynchronous one does only if its host memory is pageable.
  const bool moves_memory = starts_with_any(function, {"cuMemcpy", "cuMemFree"});
  if (moves_memory && (has(function, "Async") || has(function, "DtoD"))) return CallKind::may_wait;
  if (moves_memory || has(function, "Synchronize")) return CallKind::wait;
  const bool loads =
      starts_with_any(function, {"cuModuleLoad", "cuLibraryLoad", "cuLink", "cuGraphInstantiate"});
  return loads ? CallKind::load : CallKind::other;
}

Timeline::Slice& Timeline::slice_at(std::uint64_t time) {
  while ((time - origin_) / width_ >= most_slices) {
    std::vector<Slice> wider((slices_.size() + 1) / 2);
    for (std::size_t at = 0; at < slices_.size(); ++at) {
      for (std::size_t column = 0; column < columns; ++column) wider[at / 2][column] += slices_[at][column];
    }
    slices_ = std::move(wider);
    width_ *= 2;
  }
  const std::size_t at = (time - origin_) / width_;
  if (at >= slices_.size()) slices_.resize(at + 1);
  return slices_[at];
}

void Timeline::spread(Column column, std::uint64_t start, std::uint64_t end) {
  start = std::max(start, origin_);
  if (start >= end) return;
  slice_at(end - 1);
  while (start < end) {
    const std::uint64_t next = std::min(end, start + width_ - ((start - origin_) % width_));
    slice_at(start)[column] += next - start;
    start = next;
  }
}

void Timeline::settle(bool as_waiting) {
  for (const auto& [start, end, is_launch] : undecided_) {
    const Column launching = is_launch ? in_launches : between_launches;
    spread(as_waiting ? around_waits : launching, start, end);
  }
  undecided_.clear();
}

void Timeline::hold(const Stretch& stretch) {
  undecided_.push_back(stretch);
  if (launches_since_wait_ > few_launches) settle(false);
  // So many calls and hardly a launch is polling.
  if (undecided_.size() > most_undecided) settle(true);
}

Timeline::Kernel& Timeline::kernel_named(const char* name) {
  if (const auto found = kernels_.find(std::string_view{name}); found != kernels_.end()) return found->second;
  return kernels_[kernels_.size() < most_kernels ? name : "other kernels"];
}

void Timeline::add_call(CallKind kind, std::uint64_t start, std::uint64_t end, const char* kernel) {
  if (first_call_ == 0) first_call_ = start;
  if (origin_ == 0 && kind != CallKind::launch) return;
  if (origin_ == 0) origin_ = now_ = start;
  const std::uint64_t from = std::max(start, now_);
  end = std::max(end, from);
  if (kind == CallKind::launch) ++launches_since_wait_;
  if (from - now_ > long_stretch) {
    spread(elsewhere, now_, from);
  } else {
    hold({now_, from, false});
  }
  now_ = end;
  bool is_load = kind == CallKind::load;
  if (kind == CallKind::launch) {
    Kernel& named = kernel_named(kernel == nullptr ? "a graph" : kernel);
    // A kernel is loaded at its first launch, which says nothing of what the others cost.
    is_load = named.launches++ == 0;
    named.launching += is_load ? 0 : end - from;
    last_activity_ = std::max(last_activity_, end);
  }
  if (is_load) {
    spread(loading, from, end);
  } else if (kind == CallKind::launch) {
    hold({from, end, true});
  } else if (kind == CallKind::wait || (kind == CallKind::may_wait && end - from > long_stretch)) {
    settle(launches_since_wait_ <= few_launches);
    spread(in_waits, from, end);
    launches_since_wait_ = 0;
  } else if (end - from > long_stretch) {
    spread(elsewhere, from, end);
  } else {
    hold({from, end, false});
  }
  ++slice_at(end)[kind == CallKind::launch ? launch_calls : other_calls];
  slice_at(end)[loads] += is_load ? 1 : 0;
}

void Timeline::add_work(std::uint64_t start, std::uint64_t end, const char* kernel) {
  // CUPTI gives no times for work that had not ended.
  if (origin_ == 0 || start == 0 || end <= start) return;
  if (kernel != nullptr) {
    Kernel& named = kernel_named(kernel);
    ++named.runs;
    named.running += end - start;
  }
  last_activity_ = std::max(last_activity_, end);
  auto next = busy_.upper_bound(start);
  if (next != busy_.begin() && std::prev(next)->second >= start) --next;
  for (; next != busy_.end() && next->first <= end; next = busy_.erase(next)) {
    start = std::min(start, next->first);
    end = std::max(end, next->second);
  }
  busy_.emplace_hint(next, start, end);
  if (busy_.size() > most_intervals) {
    spread(gpu_busy, busy_.begin()->first, busy_.begin()->second);
    busy_.erase(busy_.begin());
  }
}

void Timeline::write(Timeline timeline, std::ostream& out) {
  timeline.settle(timeline.launches_since_wait_ <= few_launches);
  for (const auto& [start, end] : timeline.busy_) timeline.spread(gpu_busy, start, end);
  const std::uint64_t origin = std::max(timeline.origin_, timeline.first_call_);
  out << "trace\t" << origin - timeline.first_call_ << '\t'
      << std::max(timeline.last_activity_, origin) - origin << '\t' << timeline.width_ << '\t'
      << timeline.dropped_ << '\n';
  for (const Slice& slice : timeline.slices_) {
    out << "slice";
    for (const std::uint64_t value : slice) out << '\t' << value;
    out << '\n';
  }
  for (const auto& [name, each] : timeline.kernels_) {
    out << "kernel\t" << each.launches << '\t' << each.launching << '\t' << each.runs << '\t' << each.running
        << '\t' << readable(name) << '\n';
  }
}

}  // namespace launchbench

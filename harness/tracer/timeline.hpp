// What a program and its GPU did over time, in a fixed amount of memory. Times are nanoseconds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace launchbench {

enum class CallKind : std::uint8_t { launch, wait, may_wait, load, other };

/// Goes by the name of a driver function.
CallKind kind_of(std::string_view function);

class Timeline {
 public:
  /// Calls come in the order of their ends. Where those of two threads overlap, the time counts once.
  void add_call(CallKind kind, std::uint64_t start, std::uint64_t end, const char* kernel);
  /// In any order. A copy or a fill has no name.
  void add_work(std::uint64_t start, std::uint64_t end, const char* kernel);
  void add_dropped(std::size_t records) { dropped_ += records; }

  /// As lines of tab-separated fields, which measure/profile/trace.py reads. It takes a copy.
  static void write(Timeline timeline, std::ostream& out);

 private:
  /// The first six are the host's time. The stretches between calls count as launching, as waiting where
  /// synchronizing calls come close together, or as `elsewhere` where they are long.
  enum Column : std::uint8_t {
    in_launches,
    between_launches,
    in_waits,
    around_waits,
    elsewhere,
    loading,
    gpu_busy,
    launch_calls,
    other_calls,
    loads,
    columns
  };
  using Slice = std::array<std::uint64_t, columns>;

  struct Stretch {
    std::uint64_t start;
    std::uint64_t end;
    bool is_launch;
  };

  struct Kernel {
    std::uint64_t launches = 0;
    std::uint64_t launching = 0;
    std::uint64_t runs = 0;
    std::uint64_t running = 0;
  };

  Slice& slice_at(std::uint64_t time);
  void spread(Column column, std::uint64_t start, std::uint64_t end);
  void settle(bool as_waiting);
  void hold(const Stretch& stretch);
  Kernel& kernel_named(const char* name);

  std::uint64_t first_call_ = 0;
  /// The first launch. Nothing before it is kept.
  std::uint64_t origin_ = 0;
  std::uint64_t now_ = 0;
  std::uint64_t last_activity_ = 0;
  std::uint64_t width_ = 16'000;
  std::vector<Slice> slices_;
  /// The host's time since its last wait, until it is known whether the next one follows closely.
  std::vector<Stretch> undecided_;
  std::size_t launches_since_wait_ = 0;
  /// The latest intervals in which the GPU worked, by their starts. None overlaps another.
  std::map<std::uint64_t, std::uint64_t> busy_;
  std::map<std::string, Kernel, std::less<>> kernels_;
  std::size_t dropped_ = 0;
};

}  // namespace launchbench

// Replayed launches: which launches get a graph, and launching through it. Each thread has its own graphs,
// because updating a graph and launching it are two calls. Each stream has its own too, because the launches
// of one graph run one after another.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <numeric>
#include <unordered_map>

#include "culite/detail/stall.hpp"
#include "culite/function.hpp"
#include "replay_graph.hpp"

namespace culite {
namespace {

/// Most kernels are launched only a few times, and a graph costs as much as ten launches.
constexpr std::uint64_t plain_calls_first = 8;
/// A thread's. It is enough for the kernels of a large model's step.
constexpr std::size_t most_graphs = 256;

/// Making and destroying a graph takes about 40 us. One in this time, after a first `most_graphs` at once,
/// keeps shapes that come and go from taking more than 2% of a thread's time.
constexpr std::chrono::milliseconds time_for_a_graph{2};

/// All that a launch's graph depends on.
struct ReplayKey {
  ReplayKey(const FunctionView& kernel, CUstream stream, const LaunchConfig& config)
      : words{kernel.replay,
              reinterpret_cast<std::uint64_t>(kernel.raw),
              reinterpret_cast<std::uint64_t>(stream),
              pair(config.grid.x, config.grid.y),
              pair(config.grid.z, config.block.x),
              pair(config.block.y, config.block.z),
              config.shared_memory} {}

  [[nodiscard]] std::uint64_t hash() const noexcept {
    // Unrelated odd factors, so that the products need not wait for each other.
    constexpr std::array<std::uint64_t, 7> factors{0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb,
                                                   0xff51afd7ed558ccd, 0xc4ceb9fe1a85ec53, 0xd6e8feb86659fd93,
                                                   0xa0761d6478bd642f};
    const std::uint64_t sum =
        std::inner_product(words.begin(), words.end(), factors.begin(), std::uint64_t{0});
    return (sum ^ sum >> 32U) * factors[0];
  }

  [[nodiscard]] detail::ReplayId code() const { return words[0]; }
  bool operator==(const ReplayKey&) const = default;

  static std::uint64_t pair(unsigned low, unsigned high) { return std::uint64_t{high} << 32U | low; }

  std::array<std::uint64_t, 7> words;
};

struct HashOfKey {
  std::uint64_t operator()(const ReplayKey& key) const noexcept { return key.hash(); }
};

/// Counts the recent launches that have no graph, with no allocation. It forgets all when it is half full, so
/// shapes that keep changing never come to a graph.
class RecentLaunches {
 public:
  /// Returns false if the launch has been seen often enough. Else counts it.
  bool count(std::uint64_t hash) {
    if (used_ == slots_.size() / 2) *this = {};
    const std::uint64_t tag = hash & ~count_bits;
    std::size_t at = (hash >> 32U) % slots_.size();
    while (slots_[at] != 0 && (slots_[at] & ~count_bits) != tag) at = (at + 1) % slots_.size();
    if (slots_[at] == tag + plain_calls_first) return false;
    if (slots_[at] == 0) ++used_;
    slots_[at] = (slots_[at] | tag) + 1;
    return true;
  }

 private:
  static constexpr std::uint64_t count_bits = 0xff;

  /// A hash, with a count in its lowest bits.
  std::array<std::uint64_t, 4 * most_graphs> slots_{};
  std::size_t used_ = 0;
};

/// One launch of a replayed kernel, counted among those that are under way. The driver launches graphs one at
/// a time, but kernels side by side, so from three threads at once the plain launch is faster.
class AmongThreads {
 public:
  /// The threads that launch replayed kernels. Up to two need not be watched.
  alignas(64) static inline constinit std::atomic<unsigned> known{0};

  /// `plain_left` is the thread's own.
  explicit AmongThreads(unsigned& plain_left) noexcept
      : counted_(known.load(std::memory_order_relaxed) > most_at_once) {
    if (!counted_) return;
    if (under_way.fetch_add(1, std::memory_order_relaxed) >= most_at_once) plain_left = calm_after;
    crowded_ = plain_left > 0;
    if (crowded_) --plain_left;
  }
  AmongThreads(const AmongThreads&) = delete;
  AmongThreads& operator=(const AmongThreads&) = delete;
  ~AmongThreads() {
    if (counted_) under_way.fetch_sub(1, std::memory_order_relaxed);
  }

  [[nodiscard]] bool is_crowded() const noexcept { return crowded_; }

 private:
  static constexpr unsigned most_at_once = 2;
  /// Launches. Python's threads meet in the driver only now and then.
  static constexpr unsigned calm_after = 256;
  alignas(64) static inline constinit std::atomic<unsigned> under_way{0};

  bool counted_;
  bool crowded_ = false;
};

/// A graph's node runs in its kernel's context, whatever the stream. A plain launch is refused on another
/// context's stream, and keeps to the multiprocessors of a green context's.
bool is_stream_of(CUcontext context, CUstream stream) {
  CUcontext own = nullptr;
  return driver::cuStreamGetCtx.unchecked(stream, &own) == CUDA_SUCCESS && own == context;
}

/// A later stream may get the same handle. For one kernel and thread, a default stream is always the same.
[[gnu::always_inline]] inline bool read_id(CUstream stream, unsigned long long& id) {
  return detail::is_default_stream(stream) || driver::cuStreamGetId.unchecked(stream, &id) == CUDA_SUCCESS;
}

class ThreadReplays {
 public:
  ThreadReplays() { ++AmongThreads::known; }
  ThreadReplays(const ThreadReplays&) = delete;
  ThreadReplays& operator=(const ThreadReplays&) = delete;
  ~ThreadReplays() {
    --AmongThreads::known;
    for (const auto& [key, entry] : graphs_) detail::destroy_replay_graph(key.code(), entry.graph);
  }

  /// Null where the launch is to be a plain one. Finding that there is no graph calls nothing of the driver.
  [[gnu::always_inline]] const detail::ReplayGraph* graph_for(const FunctionView& function, CUstream stream,
                                                              const LaunchConfig& config,
                                                              const CUDA_KERNEL_NODE_PARAMS& launch) {
    const ReplayKey key{function, stream, config};
    if (latest_ == nullptr || latest_->first != key) {
      const auto found = graphs_.find(key);
      if (found == graphs_.end())
        return recent_.count(key.hash()) ? nullptr : make(key, function, stream, launch);
      latest_ = &*found;
    }
    Entry& entry = latest_->second;
    unsigned long long stream_id = 0;
    if (!read_id(stream, stream_id) || stream_id != entry.stream_id) [[unlikely]] {
      evict(key);
      return nullptr;
    }
    entry.last_use = ++uses_;
    return entry.graph.executable == nullptr ? nullptr : &entry.graph;
  }

  unsigned plain_left = 0;

 private:
  struct Entry {
    /// Empty for a launch that must always be plain.
    detail::ReplayGraph graph;
    unsigned long long stream_id = 0;
    std::uint64_t last_use = 0;
  };
  using Graphs = std::unordered_map<ReplayKey, Entry, HashOfKey>;

  [[gnu::noinline]] const detail::ReplayGraph* make(const ReplayKey& key, const FunctionView& function,
                                                    CUstream stream, const CUDA_KERNEL_NODE_PARAMS& launch) {
    const std::unique_lock no_stall = detail::Stall::keep_out();
    if (!no_stall || !may_make_graph()) return nullptr;
    const ContextScope scope{function.context};
    unsigned long long stream_id = 0;
    if (!read_id(stream, stream_id)) return nullptr;
    if (graphs_.size() == most_graphs) {
      evict(std::ranges::min_element(graphs_, {}, [](const auto& each) {
              return each.second.last_use;
            })->first);
    }
    Entry& entry = graphs_.try_emplace(key, Entry{{}, stream_id, ++uses_}).first->second;
    if (is_stream_of(function.context, stream))
      entry.graph = detail::make_replay_graph(function.replay, function.context, launch);
    return entry.graph.executable == nullptr ? nullptr : &entry.graph;
  }

  [[gnu::noinline]] void evict(const ReplayKey& key) {
    latest_ = nullptr;
    const auto evicted = graphs_.extract(key);
    detail::destroy_replay_graph(evicted.key().code(), evicted.mapped().graph);
  }

  /// A token bucket, which `paid_until_` stands for.
  bool may_make_graph() {
    const auto now = std::chrono::steady_clock::now();
    if (paid_until_ - now >= static_cast<int>(most_graphs) * time_for_a_graph) return false;
    paid_until_ = std::max(paid_until_, now) + time_for_a_graph;
    return true;
  }

  /// Most loops repeat one launch, which then needs no look-up.
  Graphs::value_type* latest_ = nullptr;
  std::uint64_t uses_ = 0;
  Graphs graphs_;
  std::chrono::steady_clock::time_point paid_until_;
  RecentLaunches recent_;
};

/// Null before the thread's first replayed launch, and again once the thread is ending.
thread_local constinit ThreadReplays* thread_replays = nullptr;

/// Apart from the pointer, which stays valid for a launch from a later destructor.
struct ThreadReplaysOwner {
  static inline thread_local constinit bool has_ended = false;

  std::unique_ptr<ThreadReplays> owned = std::make_unique<ThreadReplays>();

  ThreadReplaysOwner() { thread_replays = owned.get(); }
  ThreadReplaysOwner(const ThreadReplaysOwner&) = delete;
  ThreadReplaysOwner& operator=(const ThreadReplaysOwner&) = delete;
  ~ThreadReplaysOwner() {
    thread_replays = nullptr;
    has_ended = true;
  }
};

[[gnu::noinline]] ThreadReplays* start_thread_replays() {
  if (ThreadReplaysOwner::has_ended) return nullptr;
  thread_local const ThreadReplaysOwner owner;
  return thread_replays;
}

}  // namespace

Function Function::replayed() const {
  FunctionView same = view();
  same.replay = same.code->replay_id();
  return {same, owner()};
}

[[gnu::hot]] void Function::launch_replayed(const LaunchConfig& config, CUstream stream, void** extra) const {
  const auto launch_plain = [&] {
    if (const CUresult status = try_launch(config, stream, extra); status != CUDA_SUCCESS)
      launch_again(status, config, stream, extra);
  };
  ThreadReplays* const replays = thread_replays != nullptr ? thread_replays : start_thread_replays();
  if (replays == nullptr) return launch_plain();
  const AmongThreads among{replays->plain_left};
  if (config.extended() || among.is_crowded()) return launch_plain();
  const FunctionView& function = view();
  const CUDA_KERNEL_NODE_PARAMS launch{function.raw,   config.grid.x,  config.grid.y,  config.grid.z,
                                       config.block.x, config.block.y, config.block.z, config.shared_memory,
                                       nullptr,        extra};
  const detail::ReplayGraph* const graph = replays->graph_for(function, stream, config, launch);
  if (graph == nullptr) return launch_plain();
  const ContextScope scope{function.context};
  // Where the driver refuses the update, the plain launch either works or tells why it cannot.
  if (extra != nullptr && driver::cuGraphExecKernelNodeSetParams.unchecked(graph->executable, graph->node,
                                                                           &launch) != CUDA_SUCCESS) {
    return launch_plain();
  }
  driver::cuGraphLaunch.about([this] { return name(); }, graph->executable, stream);
}

}  // namespace culite

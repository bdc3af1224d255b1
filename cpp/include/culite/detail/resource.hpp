#pragma once

#include <atomic>
#include <memory>
#include <tuple>
#include <utility>

namespace culite {

/// Keeps something alive, whatever it is.
using Owner = std::shared_ptr<const void>;

namespace detail {

/// For a destructor's catch block: hands the exception to the close() in progress on this thread,
/// or else to the release error handler.
void report_release_failure() noexcept;

/// Runs `release(state)`, which may block, for a destructor, and reports its failure.
void run_release(void (*release)(void*), void* state) noexcept;

template <class Release>
void run_release(Release& release) noexcept {
  run_release([](void* state) { (*static_cast<Release*>(state))(); }, &release);
}

/// Drops `owner`, and throws the first failure of what that released.
void drop_reporting(Owner owner);

/// Lets a language binding give up its interpreter lock around releases, which can block.
struct BlockingHooks {
  void* (*enter)() noexcept = nullptr;
  void (*leave)(void*) noexcept = nullptr;
};

/// Call before any object exists.
void set_blocking_hooks(BlockingHooks hooks) noexcept;

/// True inside a host callback, which must not call CUDA, and during a capture, which a release
/// could ruin.
bool must_defer_release() noexcept;

/// Holds `owner` until the next release_deferred().
void defer(Owner owner);

/// Drops what was deferred, unless that must still wait. Synchronizing and allocating call it.
void release_deferred() noexcept;

/// Set for the thread that is running a host callback.
bool& in_host_callback() noexcept;

/// The captures that culite has open, in all threads.
inline constinit std::atomic<int> open_captures{0};

template <class Release>
class Resource {
 public:
  explicit Resource(Release&& release) : release_(std::move(release)) {}
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  ~Resource() {
    if (!must_defer_release()) {
      run_release(release_);
      return;
    }
    try {
      defer(std::make_shared<Resource>(std::move(release_)));
    } catch (...) {
      report_release_failure();
    }
  }

 private:
  Release release_;
};

/// Returns an owner whose last copy calls `release`. What `release` captures outlives that call,
/// which is how an object keeps alive what it needs.
template <class Release>
Owner own(Release release) {
  try {
    return std::make_shared<Resource<Release>>(std::move(release));
  } catch (...) {
    run_release(release);  // NOLINT(bugprone-use-after-move): only the allocation, before the move, throws
    throw;
  }
}

/// Returns an owner that holds `things` and releases nothing of its own.
template <class... Things>
Owner hold(Things... things) {
  return std::make_shared<std::tuple<Things...>>(std::move(things)...);
}

}  // namespace detail
}  // namespace culite

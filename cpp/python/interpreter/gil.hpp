#pragma once

#include <Python.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

namespace culite::python {

/// False for a free-threaded interpreter. There "holding the GIL" means being attached to the
/// interpreter, which keeps out no other thread, but makes the collector wait.
#ifdef Py_GIL_DISABLED
inline constexpr bool has_gil = false;
#else
inline constexpr bool has_gil = true;
#endif

/// Takes the GIL back. Before 3.14, Python ends a daemon thread that tries this during shutdown by
/// unwinding its stack, which aborts the process in a destructor. Such a thread is parked instead,
/// as 3.14 itself does.
[[gnu::hot]] inline void restore_thread(PyThreadState* thread) noexcept {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    for (;;) pause();
  }
}

/// Calls into Python, which may end the thread in the same way at any point.
inline PyObject* call_or_park(PyObject* callable) noexcept {
  try {
    return PyObject_CallNoArgs(callable);
  } catch (...) {
    for (;;) pause();
  }
}

/// How threads that launch in a loop take turns at the GIL. A thread that finds it taken sleeps, and waking
/// that takes longer than a launch. Such threads hold the GIL only for a moment, so they spin first. Only one
/// at a time asks for the GIL: one that wakes beside another sends that to sleep in its place.
class GilTurn {
 public:
  static PyThreadState* release_gil() noexcept {
    // This thread has the GIL, so a running turn is its own or is over.
    const bool ends_turn = has_gil && (turn.load(std::memory_order_relaxed) & running) != 0;
    PyThreadState* const thread = PyEval_SaveThread();
    if (ends_turn) turn.store(vacant, std::memory_order_relaxed);
    return thread;
  }

  static void take_gil(PyThreadState* thread) noexcept {
    const bool has_turn = has_gil && (try_take(vacant) || await_turn());
    restore_thread(thread);
    if (has_turn) turn.store(++turns_taken << 2U | running, std::memory_order_relaxed);
  }

 private:
  /// `running` has a count above it, which tells one turn from the next.
  static constexpr std::uint32_t vacant = 0;
  static constexpr std::uint32_t asking = 1;
  static constexpr std::uint32_t running = 2;

  /// A thread that has run for so long has gone on to other work. It must outlast the waking of a sleeper,
  /// or eight threads never all get awake.
  static constexpr std::chrono::microseconds longest_turn{15};
  static constexpr std::chrono::microseconds longest_spin{200};

  static bool try_take(std::uint32_t from) noexcept {
    return turn.compare_exchange_strong(from, asking, std::memory_order_relaxed);
  }

  [[gnu::noinline]] static bool await_turn() noexcept {
    const auto begun = std::chrono::steady_clock::now();
    std::uint32_t seen = vacant;
    for (auto now = begun, since = begun; now - begun < longest_spin;
         now = std::chrono::steady_clock::now()) {
      const std::uint32_t state = turn.load(std::memory_order_relaxed);
      if (std::exchange(seen, state) != state) since = now;
      const bool is_late = now - since > longest_turn;
      if ((state == vacant || (is_late && state != asking)) && try_take(state)) return true;
      // The thread that asks may need this core.
      if (is_late) sched_yield();
    }
    return false;
  }

  /// Only a hint, as the GIL itself keeps the threads apart.
  alignas(64) static inline constinit std::atomic<std::uint32_t> turn{vacant};
  /// Guarded by the GIL.
  static inline constinit std::uint32_t turns_taken = 0;
};

/// Releases the GIL for a scope. Every driver call that can wait for the GPU runs inside one.
class WithoutGil {
 public:
  WithoutGil() : thread_(GilTurn::release_gil()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { restore_thread(thread_); }

  [[nodiscard]] PyThreadState* thread() const noexcept { return thread_; }

 private:
  PyThreadState* thread_;
};

/// WithoutGil for a launch.
class WithoutGilInTurn {
 public:
  WithoutGilInTurn() : thread_(GilTurn::release_gil()) {}
  WithoutGilInTurn(const WithoutGilInTurn&) = delete;
  WithoutGilInTurn& operator=(const WithoutGilInTurn&) = delete;
  ~WithoutGilInTurn() { GilTurn::take_gil(thread_); }

 private:
  PyThreadState* thread_;
};

/// Set once culite has been given a Python callback. Guarded by the GIL, and unused without one.
inline constinit bool has_callbacks = false;

/// Whether nothing else in the process is known to want the GIL, which must be held.
inline bool runs_alone() noexcept {
  if constexpr (!has_gil) return false;
  // Only this thread's own state is read, as another's may be freed at any time.
  PyThreadState* const thread = PyThreadState_Get();
  return !has_callbacks && PyThreadState_Next(thread) == nullptr &&
         PyInterpreterState_ThreadHead(thread->interp) == thread;
}

/// For a driver call that never waits for the GPU, though it may for a lock that another thread's
/// blocked call holds. Releasing the GIL costs more than most such calls, so a lone thread keeps it.
class BrieflyWithoutGil {
 public:
  BrieflyWithoutGil() : thread_(runs_alone() ? nullptr : GilTurn::release_gil()) {}
  BrieflyWithoutGil(const BrieflyWithoutGil&) = delete;
  BrieflyWithoutGil& operator=(const BrieflyWithoutGil&) = delete;
  ~BrieflyWithoutGil() {
    if (thread_ != nullptr) restore_thread(thread_);
  }

 private:
  PyThreadState* thread_;
};

}  // namespace culite::python

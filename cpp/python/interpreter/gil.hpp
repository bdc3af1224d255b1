#pragma once

#include <Python.h>
#include <unistd.h>

#include <atomic>
#include <chrono>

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

/// Releases the GIL for a scope. Every driver call that can wait for the GPU runs inside one.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { restore_thread(thread_); }

  [[nodiscard]] PyThreadState* thread() const noexcept { return thread_; }

 private:
  PyThreadState* thread_;
};

/// WithoutGil for a launch. A thread that finds the GIL taken sleeps, and waking it takes longer than a
/// launch. Threads that launch in a loop each hold the GIL only for a moment, so they take turns by spinning
/// first.
class WithoutGilInTurn {
 public:
  WithoutGilInTurn() : thread_(PyEval_SaveThread()) {
    if constexpr (has_gil) taken.store(false, std::memory_order_relaxed);
  }
  WithoutGilInTurn(const WithoutGilInTurn&) = delete;
  WithoutGilInTurn& operator=(const WithoutGilInTurn&) = delete;
  ~WithoutGilInTurn() {
    if (has_gil && taken.exchange(true, std::memory_order_relaxed)) [[unlikely]] {
      await_turn();
    }
    restore_thread(thread_);
  }

 private:
  /// The other thread may have gone on to other work. A sleep costs about as much as this.
  static constexpr std::chrono::microseconds longest_spin{3};

  [[gnu::noinline]] static void await_turn() noexcept {
    const auto end = std::chrono::steady_clock::now() + longest_spin;
    while ((taken.load(std::memory_order_relaxed) || taken.exchange(true, std::memory_order_relaxed)) &&
           std::chrono::steady_clock::now() < end) {
    }
  }

  /// Only a hint: set from when a thread takes the GIL after a launch until any thread begins the next.
  static inline constinit std::atomic<bool> taken{false};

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
  BrieflyWithoutGil() : thread_(runs_alone() ? nullptr : PyEval_SaveThread()) {}
  BrieflyWithoutGil(const BrieflyWithoutGil&) = delete;
  BrieflyWithoutGil& operator=(const BrieflyWithoutGil&) = delete;
  ~BrieflyWithoutGil() {
    if (thread_ != nullptr) restore_thread(thread_);
  }

 private:
  PyThreadState* thread_;
};

}  // namespace culite::python

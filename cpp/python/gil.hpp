#pragma once

#include <Python.h>
#include <unistd.h>

namespace culite::python {

/// Takes the GIL back. Before 3.14, Python ends a daemon thread that tries this during shutdown by
/// unwinding its stack, which aborts the process in a destructor. Such a thread is parked instead,
/// as 3.14 itself does.
inline void restore_thread(PyThreadState* thread) noexcept {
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

/// Releases the GIL for a scope. Every driver call that can block, or wait for a lock that a
/// blocked call holds, runs inside one.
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

}  // namespace culite::python

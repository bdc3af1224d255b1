#pragma once

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

namespace culite::detail {

/// A string literal that can be a template argument.
template <std::size_t N>
struct Literal {
  constexpr Literal(const char (&literal)[N]) { std::copy_n(literal, N, text); }
  char text[N]{};
};

/// Opens and starts the driver if need be, and returns `name` in the ABI of CUDA `version`.
/// `unbind` is called in a forked child. Throws LibraryError, ForkError or DriverError.
void* resolve(const char* name, int version, void (*unbind)());

/// Throws LibraryError, naming `feature`, unless the driver is for CUDA `version` or later.
void require_driver(int version, const char* feature);

inline constinit std::atomic<bool> is_forked{false};

/// True in a process that was forked after culite had started CUDA.
inline bool forked() noexcept { return is_forked.load(std::memory_order_relaxed); }

[[noreturn, gnu::cold]] void throw_driver_error(CUresult status, const char* call,
                                                std::string_view subject = {});

template <Literal Name, int Version, class Function>
class EntryPoint;

/// One driver function. Its pointer starts at a stub that looks the function up, and returns to
/// the stub after a fork, so that a call tests for neither.
template <Literal Name, int Version, class... Args>
class EntryPoint<Name, Version, CUresult (*)(Args...)> {
 public:
  using Function = CUresult (*)(Args...);
  static constexpr const char* name = Name.text;

  /// Calls the driver and returns its status.
  [[nodiscard]] CUresult unchecked(Args... args) const {
    return function_.load(std::memory_order_acquire)(args...);
  }

  /// Calls the driver and throws DriverError on failure.
  void operator()(Args... args) const { check(unchecked(args...)); }

  /// The same, with `subject()` at the head of the message. It is called only on failure.
  template <class Subject>
  void about(const Subject& subject, Args... args) const {
    if (const CUresult status = unchecked(args...); status != CUDA_SUCCESS) [[unlikely]] {
      throw_driver_error(status, name, subject());
    }
  }

  /// For queries: false where the driver answers "not ready".
  [[nodiscard]] bool ready(Args... args) const {
    const CUresult status = unchecked(args...);
    if (status == CUDA_ERROR_NOT_READY) return false;
    check(status);
    return true;
  }

  static void check(CUresult status) {
    if (status != CUDA_SUCCESS) [[unlikely]] {
      throw_driver_error(status, name);
    }
  }

 private:
  static CUresult first_call(Args... args) {
    const auto function = reinterpret_cast<Function>(resolve(name, Version, &unbind));
    function_.store(function, std::memory_order_release);
    return function(args...);
  }
  static void unbind() { function_.store(&first_call, std::memory_order_release); }

  static inline constinit std::atomic<Function> function_{&first_call};
};

}  // namespace culite::detail

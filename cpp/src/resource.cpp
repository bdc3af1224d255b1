#include "culite/detail/resource.hpp"

#include <atomic>
#include <cstdio>
#include <exception>

#include "culite/detail/entry_point.hpp"
#include "culite/error.hpp"

namespace culite {
namespace {

void print_failure(const std::exception& error) noexcept {
  std::fprintf(stderr, "culite: could not release an object: %s\n", error.what());
}

std::atomic<ReleaseErrorHandler> release_error_handler{&print_failure};
detail::BlockingHooks blocking_hooks;
thread_local std::exception_ptr* closing_failure = nullptr;

}  // namespace

ReleaseErrorHandler set_release_error_handler(ReleaseErrorHandler handler) noexcept {
  return release_error_handler.exchange(handler == nullptr ? &print_failure : handler);
}

namespace detail {

void set_blocking_hooks(BlockingHooks hooks) noexcept { blocking_hooks = hooks; }

void report_release_failure() noexcept {
  // The parent's resources are not a child's to release.
  if (forked()) return;
  try {
    throw;
  } catch (const std::exception& error) {
    // At exit the driver may have shut down first, and has then released everything.
    const auto* from_driver = dynamic_cast<const DriverError*>(&error);
    if (from_driver != nullptr && from_driver->status() == CUDA_ERROR_DEINITIALIZED) return;
    if (closing_failure != nullptr && !*closing_failure) {
      *closing_failure = std::current_exception();
    } else {
      release_error_handler.load()(error);
    }
  }
}

void run_release(void (*release)(void*), void* state) noexcept {
  void* token = blocking_hooks.enter == nullptr ? nullptr : blocking_hooks.enter();
  try {
    release(state);
  } catch (...) {
    report_release_failure();
  }
  if (token != nullptr) blocking_hooks.leave(token);
}

void drop_reporting(Owner owner) {
  std::exception_ptr failure;
  std::exception_ptr* const outer = std::exchange(closing_failure, &failure);
  owner.reset();
  closing_failure = outer;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace detail
}  // namespace culite

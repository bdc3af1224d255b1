#include "culite/detail/resource.hpp"

#include <atomic>
#include <cstdio>
#include <exception>
#include <mutex>
#include <vector>

#include "culite/detail/entry_point.hpp"
#include "culite/error.hpp"

namespace culite {
namespace {

void print_failure(const std::exception& error) noexcept {
  std::fprintf(stderr, "culite: in a destructor or callback: %s\n", error.what());
}

std::atomic<ReleaseErrorHandler> release_error_handler{&print_failure};
thread_local std::exception_ptr* closing_failure = nullptr;

struct Deferred {
  std::mutex mutex;
  std::vector<Owner> owners;
};

/// Never destroyed, because callbacks may still run while the process exits.
Deferred& deferred() {
  static auto* const shared = new Deferred;
  return *shared;
}

}  // namespace

ReleaseErrorHandler set_release_error_handler(ReleaseErrorHandler handler) noexcept {
  return release_error_handler.exchange(handler == nullptr ? &print_failure : handler);
}

namespace detail {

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
  } catch (...) {
    release_error_handler.load()(Error("a callback threw something that is not an exception"));
  }
}

bool& in_host_callback() noexcept {
  thread_local bool inside = false;
  return inside;
}

void defer(Owner owner) {
  const std::scoped_lock lock{deferred().mutex};
  deferred().owners.push_back(std::move(owner));
  any_deferred = true;
}

void drop_deferred() noexcept {
  if (must_defer_release() || forked()) return;
  std::vector<Owner> owners;
  const std::scoped_lock lock{deferred().mutex};
  // `owners` ends after `lock`, so the releases run unlocked.
  owners.swap(deferred().owners);
  any_deferred = false;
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

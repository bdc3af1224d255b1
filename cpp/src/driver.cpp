#include "culite/driver.hpp"

#include <pthread.h>

#include <atomic>
#include <string>

#include "culite/error.hpp"
#include "shared_library.hpp"

namespace culite {
namespace {

/// The entry points that are bound. A list with no lock, so that a forked child can walk it.
struct Binding {
  void (*unbind)();
  Binding* next;
};
std::atomic<Binding*> bindings{nullptr};

constexpr const char* use_spawn =
    "CUDA cannot be used in a process that was forked after CUDA started. Start the process with spawn "
    "instead: multiprocessing.get_context(\"spawn\") in Python, posix_spawn in C++";

void after_fork() {
  detail::is_forked = true;
  for (const Binding* binding = bindings; binding != nullptr; binding = binding->next) binding->unbind();
}

std::string release_name(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

const detail::SharedLibrary& driver_library() {
  static const auto library = detail::SharedLibrary::driver();
  return library;
}

[[noreturn]] void refuse_old_driver(const char* feature, int version) {
  int installed = 0;
  PFN_cuDriverGetVersion_v2020 get_version = nullptr;
  driver_library().bind(get_version, "cuDriverGetVersion");
  get_version(&installed);
  throw LibraryError(std::string(feature) + " needs a driver for CUDA " +
                     release_name(std::max(version, 12000)) + " or later, but " + driver_library().path() +
                     " is for CUDA " + release_name(installed));
}

void* look_up(const char* name, int version) {
  const auto get =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(driver_library().find("cuGetProcAddress_v2"));
  void* function = nullptr;
  // A missing function comes back as success with a null pointer.
  if (get == nullptr ||
      get(name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr) != CUDA_SUCCESS ||
      function == nullptr) {
    refuse_old_driver(name, version);
  }
  return function;
}

void start() {
  // A start that throws is tried again by the next call.
  [[maybe_unused]] static const int registered = [] {
    const CUresult status = reinterpret_cast<PFN_cuInit_v2000>(look_up("cuInit", 2000))(0);
    // This is how the driver answers in a child of a process in which another library started it.
    if (status == CUDA_ERROR_NOT_INITIALIZED) {
      throw ForkError(
          std::string("cuInit failed with CUDA_ERROR_NOT_INITIALIZED, as it does after a fork. ") +
          use_spawn);
    }
    driver::cuInit.check(status);
    return pthread_atfork(nullptr, nullptr, after_fork);
  }();
}

bool works_before_start(std::string_view name) {
  return name == "cuDriverGetVersion" || name.starts_with("cuGetError");
}

}  // namespace

namespace detail {

void* resolve(const char* name, int version, void (*unbind)()) {
  if (works_before_start(name)) return look_up(name, version);
  if (is_forked) throw ForkError(use_spawn);
  start();
  void* function = look_up(name, version);
  auto* binding = new Binding{unbind, bindings};
  while (!bindings.compare_exchange_weak(binding->next, binding)) {
  }
  return function;
}

void require_driver(int version, const char* feature) {
  if (driver::version() < version) refuse_old_driver(feature, version);
}

}  // namespace detail

int driver::version() {
  int version = 0;
  cuDriverGetVersion(&version);
  return version;
}

}  // namespace culite

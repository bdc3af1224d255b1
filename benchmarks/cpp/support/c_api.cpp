// The baseline as a worker sees it through ctypes. A function that fails returns a negative
// number, and leaves its message for lb_error.
#include <algorithm>
#include <exception>
#include <stdexcept>
#include <string>

#include "culite/libraries.hpp"
#include "support/raw_driver.hpp"
#include "support/registry.hpp"
#include "support/testbed.hpp"

namespace launchbench {
namespace {

std::string last_error;

template <class Body>
std::int64_t attempt(const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return 0;
    } else {
      return static_cast<std::int64_t>(body());
    }
  } catch (const std::exception& error) {
    last_error = error.what();
    return -1;
  }
}

/// Receives named bytes.
using Sink = void (*)(const char* name, const void* bytes, std::size_t size);

void send(const std::map<std::string, std::string>& items, Sink sink) {
  for (const auto& [name, value] : items) sink(name.c_str(), value.data(), value.size());
}

std::uintptr_t as_integer(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

#define LB_API extern "C" LAUNCHBENCH_EXPORT

LB_API const char* lb_error() { return last_error.c_str(); }

LB_API std::int64_t lb_add_package_directory(const char* folder) {
  return attempt([&] { culite::add_package_directory(folder); });
}

LB_API std::int64_t lb_describe_testbed(Sink sink) {
  return attempt([&] { send(describe_testbed(), sink); });
}

LB_API std::int64_t lb_describe_nvrtc(Sink sink) {
  return attempt([&] { send(describe_nvrtc(), sink); });
}

LB_API std::int64_t lb_compile_kernels(Sink sink) {
  return attempt([&] { send({{"cubin", kernels().cubin}, {"ptx", kernels().ptx}}, sink); });
}

LB_API std::int64_t lb_use_kernels(const char* cubin, std::size_t size, const char* ptx) {
  return attempt([&] { use_kernels({{cubin, size}, ptx}); });
}

LB_API std::int64_t lb_context() {
  return attempt([] { return as_integer(testbed().context); });
}

LB_API std::int64_t lb_stream() {
  return attempt([] { return as_integer(testbed().stream); });
}

LB_API std::int64_t lb_drain() { return attempt(drain); }

/// The memory lasts until the process ends.
LB_API std::int64_t lb_allocate(std::size_t bytes) {
  return attempt([&] {
    CUdeviceptr address = 0;
    CHECKED(cuMemAlloc, &address, bytes);
    return address;
  });
}

LB_API std::int64_t lb_arguments(const char* name, Sink sink) {
  return attempt([&] {
    const auto& arguments = find_case(name).arguments;
    sink("arguments", arguments.data(), arguments.size());
  });
}

/// Checks the effect of an operation in another language. `run` returns a negative number if it fails.
LB_API std::int64_t lb_verify(const char* name, std::int64_t (*run)(std::size_t), const CUdeviceptr* pointers,
                              std::size_t count) {
  const auto checked_run = [run](std::size_t times) {
    const std::int64_t result = run(times);
    if (result < 0) throw std::runtime_error("the operation failed");
    return static_cast<std::uint64_t>(result);
  };
  return attempt([&] { find_case(name).verify({checked_run, {pointers, pointers + count}}); });
}

/// Returns an operation for lb_time and lb_destroy.
LB_API std::int64_t lb_prepare(const char* name, const char* path) {
  return attempt([&] { return as_integer(new Operation(prepare(find_case(name), path))); });
}

/// Returns the operation that does nothing, whose time is that of the loop and the timer.
LB_API std::int64_t lb_prepare_empty() {
  const auto loop = [](std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) asm volatile("");
    return std::uint64_t{0};
  };
  return attempt([&] { return as_integer(new Operation{loop}); });
}

LB_API std::int64_t lb_time(const Operation* operation, std::size_t count) {
  return attempt([&] { return time_batch(*operation, count); });
}

LB_API std::int64_t lb_destroy(const Operation* operation) {
  return attempt([&] { delete operation; });
}

}  // namespace launchbench

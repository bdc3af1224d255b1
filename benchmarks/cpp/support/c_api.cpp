// The baseline as a worker sees it through ctypes. A function that fails returns -1, or -2 for
// what is unsupported, and leaves its message for lb_error.
#include <dlfcn.h>

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <string>

#include "culite/compile.hpp"
#include "culite/libraries.hpp"
#include "support/known_paths.hpp"
#include "support/raw_driver.hpp"
#include "support/registry.hpp"
#include "support/testbed.hpp"
#include "support/timing.hpp"

namespace launchbench {
namespace {

thread_local std::string last_error;

template <class Body>
std::int64_t attempt(const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return 0;
    } else {
      return static_cast<std::int64_t>(body());
    }
  } catch (const Unsupported& reason) {
    last_error = reason.what();
    return -2;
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

/// For an operation in another language, which returns a negative number if it fails.
auto checked(std::int64_t (*run)(std::size_t)) {
  return [run](std::size_t times) {
    const std::int64_t result = run(times);
    if (result < 0) throw std::runtime_error("the operation failed");
    return static_cast<std::uint64_t>(result);
  };
}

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

LB_API std::int64_t lb_describe_cupti(Sink sink) {
  return attempt([&] { send(describe_cupti(), sink); });
}

LB_API std::int64_t lb_compile_kernels(Sink sink) {
  return attempt([&] {
    send({{"cubin", kernels().cubin}, {"ptx", kernels().ptx}, {"empty_cubin", kernels().empty_cubin}}, sink);
  });
}

LB_API std::int64_t lb_use_kernels(const char* cubin, std::size_t size, const char* ptx,
                                   const char* empty_cubin, std::size_t empty_size) {
  return attempt([&] { use_kernels({{cubin, size}, ptx, {empty_cubin, empty_size}}); });
}

LB_API std::int64_t lb_context() {
  return attempt([] { return as_integer(testbed().context); });
}

LB_API std::int64_t lb_stream(std::size_t thread) {
  return attempt([&] { return as_integer(stream_of_thread(thread)); });
}

LB_API std::int64_t lb_drain(std::size_t thread) {
  return attempt([&] { drain(thread); });
}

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
    const Case& origin = origin_of(find_case(name));
    const auto arguments = origin.arguments ? origin.arguments() : std::vector<std::byte>();
    sink("arguments", arguments.data(), arguments.size());
  });
}

/// Checks the effect of an operation in another language.
LB_API std::int64_t lb_verify(const char* name, std::int64_t (*run)(std::size_t), const CUdeviceptr* pointers,
                              std::size_t count, std::size_t own_kernel) {
  return attempt(
      [&] { verify(find_case(name), {checked(run), {pointers, pointers + count}, own_kernel != 0}); });
}

/// Returns what lb_time, lb_run and lb_destroy take. A null path gives the empty loop.
LB_API std::int64_t lb_prepare(const char* name, const char* path) {
  return attempt([&] {
    const Case& which = find_case(name);
    return as_integer(new Prepared(path == nullptr ? prepare_empty(which) : prepare(which, path)));
  });
}

LB_API std::int64_t lb_time(const Prepared* prepared, std::int64_t* calls, std::size_t count) {
  return attempt([&] { return time_round(*prepared, {calls, count}); });
}

/// Does the operation and nothing else, so that its driver calls can be counted.
LB_API std::int64_t lb_run(const Prepared* prepared, std::size_t count) {
  return attempt([&] { prepared->operations.front().run(count); });
}

LB_API std::int64_t lb_destroy(const Prepared* prepared) {
  return attempt([&] { delete prepared; });
}

/// callgrind is told to write its counts here.
LB_API __attribute__((noinline)) void lb_marked() { asm volatile(""); }

/// callgrind does not see libffi's call as one, so the function that it watches is a level down.
LB_API std::int64_t lb_mark() {
  lb_marked();
  return 0;
}

/// Does the operation between marks, for each of `counts`, so that nothing of Python is counted.
LB_API std::int64_t lb_run_marked(const Prepared* prepared, const std::size_t* counts, std::size_t runs) {
  return attempt([&] {
    lb_marked();
    for (const std::size_t count : std::span(counts, runs)) {
      prepared->operations.front().run(count);
      lb_marked();
    }
  });
}

LB_API std::int64_t lb_reset_signal() { return attempt(reset_signal); }

LB_API std::int64_t lb_wait_for_signal() { return attempt(wait_for_signal); }

LB_API std::int64_t lb_use_cores(const int* cores, std::size_t count) {
  return attempt([&] { use_cores({cores, cores + count}); });
}

LB_API std::int64_t lb_enter_thread(std::size_t thread) {
  return attempt([&] { enter_thread(thread); });
}

LB_API std::int64_t lb_time_startup(const char* path, const char* cache_folder, std::size_t cached,
                                    Sink sink) {
  return attempt([&] {
    for (const auto& [step, time] : time_startup(find_path(path), cache_folder, cached != 0)) {
      send({{step, std::to_string(time)}}, sink);
    }
  });
}

/// Calls the entry point of a path's library, lb_add_NAME.
LB_API std::int64_t lb_add_path(void (*add)()) { return attempt(add); }

/// Adds a plug-in's path, and sends the names of its cases. Functions are bound at their first call, since a
/// library may mention some that the null driver lacks.
LB_API std::int64_t lb_add_plugin(const char* file, const char* path, Sink sink) {
  return attempt([&] {
    void* const library = dlopen(file, RTLD_LAZY);
    if (library == nullptr) throw std::runtime_error(dlerror());
    const auto add = reinterpret_cast<void (*)()>(dlsym(library, "lb_add_plugin_path"));
    if (add == nullptr) throw std::runtime_error("the plug-in has no LAUNCHBENCH_PATH");
    add();
    for (const Case& which : cases()) {
      if (has_case(find_path(path), which)) sink(which.name.c_str(), "", 0);
    }
  });
}

LB_API std::int64_t lb_compile(const char* source, Sink sink) {
  return attempt([&] {
    const auto image = culite::compile_image(source, {.architecture = architecture()});
    send({{"cubin", image.code}, {"ptx", image.ptx}}, sink);
  });
}

/// As lb_prepare, for the driver making the launches that `run` makes.
LB_API std::int64_t lb_prepare_same_launch(std::int64_t (*run)(std::size_t)) {
  return attempt([&] { return as_integer(new Prepared{Timing::batch, {same_launch({checked(run)})}}); });
}

LB_API std::int64_t lb_path_versions(const char* path, Sink sink) {
  return attempt([&] {
    if (const auto& versions = find_path(path).versions) send(versions(), sink);
  });
}

}  // namespace launchbench

// The driver loads this library when CUDA_INJECTION64_PATH names it, and calls InitializeInjection.
// LAUNCHBENCH_CUPTI names CUPTI's library, and LAUNCHBENCH_TRACE_DIR the folder for each process's file.
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#include "cupti.hpp"
#include "timeline.hpp"

namespace launchbench {
namespace {

constexpr std::size_t buffer_bytes = 1U << 20U;
/// So that a program which is killed, or leaves through _exit, loses only its last moments.
constexpr std::chrono::seconds between_writes{1};

struct Tracer {
  cupti::Api api{};
  std::string file;
  pid_t process = getpid();
  std::mutex mutex;
  Timeline timeline;
  std::mutex writing;
  bool finished = false;
};

/// Any call that CUPTI makes for that thread is not the program's.
thread_local bool is_writer = false;

/// Never destroyed, since the driver is still called while the process exits.
Tracer& tracer() {
  static auto* const shared = new Tracer;
  return *shared;
}

/// Has CUPTI deliver its records, and writes the file. Returns false once the last has been written.
bool write(bool is_last) {
  Tracer& own = tracer();
  const std::scoped_lock one_writer{own.writing};
  if (own.finished) return false;
  own.finished = is_last;
  own.api.cuptiActivityFlushAll(is_last ? cupti::flush_forced : 0);
  std::unique_lock lock{own.mutex};
  Timeline copy = own.timeline;
  lock.unlock();
  const std::string partial = own.file + ".partial";
  {
    std::ofstream out{partial};
    Timeline::write(std::move(copy), out);
    if (is_last) out << "end\n";
  }
  static_cast<void>(std::rename(partial.c_str(), own.file.c_str()));
  return true;
}

void on_call(void* /*user*/, int domain, std::uint32_t /*id*/, const cupti::Callback* call) {
  if (domain != cupti::driver_api_domain) return;
  // One driver function may call another.
  thread_local int depth = 0;
  thread_local std::uint64_t start = 0;
  Tracer& own = tracer();
  if (call->site == cupti::api_enter) {
    if (depth++ == 0) own.api.cuptiGetTimestamp(&start);
    return;
  }
  // The call that loaded this library was entered before it.
  if (depth == 0) return;
  if (--depth > 0) return;
  std::uint64_t end = 0;
  own.api.cuptiGetTimestamp(&end);
  if (is_writer) return;
  const CallKind kind = kind_of(call->function);
  const bool names_a_kernel = std::string_view{call->function}.starts_with("cuLaunch");
  const std::scoped_lock lock{own.mutex};
  own.timeline.add_call(kind, start, end,
                        kind == CallKind::launch && names_a_kernel ? call->kernel : nullptr);
}

void on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::calloc(buffer_bytes, 1));
  *size = *buffer == nullptr ? 0 : buffer_bytes;
  *most_records = 0;
}

void on_complete(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t used) {
  Tracer& own = tracer();
  cupti::Work* work = nullptr;
  // The lock is taken for each record, so that the program's threads never wait long.
  while (used > 0 && own.api.cuptiActivityGetNextRecord(buffer, used, &work) == 0) {
    const bool is_kernel = work->kind == cupti::Activity::kernel;
    const std::scoped_lock lock{own.mutex};
    own.timeline.add_work(work->start, work->end,
                          is_kernel ? reinterpret_cast<cupti::Kernel*>(work)->name : nullptr);
  }
  std::free(buffer);
  std::size_t dropped = 0;
  own.api.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  const std::scoped_lock lock{own.mutex};
  own.timeline.add_dropped(dropped);
}

void keep_writing() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  is_writer = true;
  for (bool goes_on = true; goes_on; goes_on = write(false)) std::this_thread::sleep_for(between_writes);
}

void finish() {
  is_writer = true;
  if (tracer().process == getpid()) write(true);
}

/// A copy that the program has loaded itself comes first, since two cannot work in one process.
void* open_cupti(const std::string& file) {
  for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
    if (void* const loaded = dlopen(name, RTLD_NOW | RTLD_NOLOAD)) return loaded;
  }
  if (void* const library = dlopen(file.c_str(), RTLD_NOW)) return library;
  throw std::runtime_error(dlerror());
}

void start(const std::string& file) {
  void* const library = open_cupti(file);
  cupti::Api& api = tracer().api;
  const auto bind = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, name));
    if (function == nullptr) throw std::runtime_error(std::string("CUPTI has no ") + name);
  };
  bind(api.cuptiSubscribe, "cuptiSubscribe");
  bind(api.cuptiEnableDomain, "cuptiEnableDomain");
  bind(api.cuptiGetTimestamp, "cuptiGetTimestamp");
  bind(api.cuptiActivityRegisterCallbacks, "cuptiActivityRegisterCallbacks");
  bind(api.cuptiActivityEnable, "cuptiActivityEnable");
  bind(api.cuptiActivityGetNextRecord, "cuptiActivityGetNextRecord");
  bind(api.cuptiActivityGetNumDroppedRecords, "cuptiActivityGetNumDroppedRecords");
  bind(api.cuptiActivityFlushAll, "cuptiActivityFlushAll");
  const auto check = [](int status) {
    if (status != 0)
      throw std::runtime_error("CUPTI refused to trace, with status " + std::to_string(status));
  };
  void* subscriber = nullptr;
  check(api.cuptiSubscribe(&subscriber, on_call, nullptr));
  check(api.cuptiActivityRegisterCallbacks(on_request, on_complete));
  using cupti::Activity;
  for (const Activity kind : {Activity::kernel, Activity::copy, Activity::peer_copy, Activity::fill}) {
    check(api.cuptiActivityEnable(kind));
  }
  check(api.cuptiEnableDomain(1, subscriber, cupti::driver_api_domain));
  check(std::atexit(finish));
  std::ofstream{tracer().file} << '\n';
  std::thread{keep_writing}.detach();
}

}  // namespace
}  // namespace launchbench

/// Returns 1 whatever happens, so that the program runs on.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  const char* const folder = std::getenv("LAUNCHBENCH_TRACE_DIR");
  const char* const library = std::getenv("LAUNCHBENCH_CUPTI");
  auto& own = launchbench::tracer();
  if (folder == nullptr || library == nullptr || !own.file.empty()) return 1;
  own.file = std::string(folder) + "/" + std::to_string(own.process) + ".trace";
  try {
    launchbench::start(library);
  } catch (const std::exception& error) {
    std::ofstream{own.file} << "error\t" << error.what() << '\n';
  }
  return 1;
}

#include "control.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

#include "api.hpp"

namespace null_driver {
namespace {

struct Observer {
  std::map<std::string_view, long> calls;
  std::string fail_name;
  long fail_after = -1;
  CUresult fail_status = CUDA_SUCCESS;
  const char* failed = nullptr;
};

Observer& observer() {
  static auto* const shared = new Observer;
  return *shared;
}

/// With NULL_DRIVER_CALLS_DIR set, counts all of a process's calls, and leaves them in a file there.
class Tally {
 public:
  Tally() {
    if (folder_ != nullptr) state().observing = true;
  }
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;

  ~Tally() {
    // A forked child holds its parent's counts too.
    if (folder_ == nullptr || process_ != getpid()) return;
    const std::scoped_lock lock{state().mutex};
    std::ofstream file{std::string(folder_) + "/" + std::to_string(process_) + ".calls"};
    for (const auto& [name, count] : observer().calls) file << name << ' ' << count << '\n';
  }

 private:
  const char* folder_ = std::getenv("NULL_DRIVER_CALLS_DIR");
  pid_t process_ = getpid();
};

const Tally tally;

}  // namespace

void observe(const char* function) {
  const char* name = function + std::strlen("api_");
  Observer& seen = observer();
  ++seen.calls[name];
  if (seen.fail_after < 0 || !(seen.fail_name.empty() || seen.fail_name == name)) return;
  if (seen.fail_after-- == 0) {
    seen.failed = name;
    throw Failure{seen.fail_status};
  }
}

}  // namespace null_driver

using null_driver::observer;
using null_driver::state;

void nullDriverResetCalls() {
  const std::scoped_lock lock{state().mutex};
  state().observing = true;
  observer().calls.clear();
  state().observed_launches.clear();
}

int nullDriverLaunch(long index, NullDriverLaunch* out) {
  const std::scoped_lock lock{state().mutex};
  if (index < 0 || index >= std::ssize(state().observed_launches)) return 0;
  *out = state().observed_launches[static_cast<std::size_t>(index)];
  return 1;
}

long nullDriverCalls(const char* name) {
  const std::scoped_lock lock{state().mutex};
  long total = 0;
  for (const auto& [function, count] : observer().calls) {
    if (name == nullptr || function == name) total += count;
  }
  return total;
}

void nullDriverFail(const char* name, long skip, int status) {
  const std::scoped_lock lock{state().mutex};
  state().observing = true;
  observer().fail_name = name == nullptr ? "" : name;
  observer().fail_after = skip;
  observer().fail_status = static_cast<CUresult>(status);
  observer().failed = nullptr;
}

const char* nullDriverFailed() {
  const std::scoped_lock lock{state().mutex};
  return observer().failed;
}

long nullDriverLiveObjects() {
  const std::scoped_lock lock{state().mutex};
  return state().handles.live() + static_cast<long>(state().allocations.size() + state().reservations.size());
}

long nullDriverLastArguments(void* out, long capacity) {
  const std::scoped_lock lock{state().mutex};
  const auto& arguments = state().last_arguments;
  const auto size = static_cast<long>(arguments.size());
  std::copy_n(arguments.begin(), std::clamp(capacity, 0L, size), static_cast<std::byte*>(out));
  return size;
}

void nullDriverKernelBody(const char* name, void (*body)(const void*)) {
  const std::scoped_lock lock{state().mutex};
  if (body == nullptr) {
    state().kernel_bodies.erase(name);
  } else {
    state().kernel_bodies[name] = body;
  }
}

// Plays CUPTI, with the real headers' types, and a program on a GPU, by a made-up clock.
// Usage: PROGRAM ROUNDS LAUNCHES KERNEL_NS HOST_NS WAITS TRACER_NS. Each round launches so many kernels,
// waits for them if asked, and then spends HOST_NS with no CUDA call. It is its own libcupti, which an empty
// name opens.
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <dlfcn.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>

namespace {
using Record = CUpti_ActivityKernel9;
std::uint64_t now = 1'000'000'000, gpu_free = 0, tracer_cost = 0;
CUpti_CallbackFunc on_call;
CUpti_BuffersCallbackRequestFunc request;
CUpti_BuffersCallbackCompleteFunc complete;
std::set<CUpti_ActivityKind> enabled;
bool driver_enabled;
std::uint8_t* buffer;
std::size_t capacity, used;

void deliver() {
  // CUPTI promises no order.
  std::reverse(reinterpret_cast<Record*>(buffer), reinterpret_cast<Record*>(buffer + used));
  if (buffer) complete(nullptr, 0, buffer, capacity, used);
  buffer = nullptr;
  used = 0;
}

void call(const char* name, std::uint64_t length, const char* kernel = nullptr) {
  CUpti_CallbackData data{};
  data.functionName = name;
  data.symbolName = kernel;
  for (const auto site : {CUPTI_API_ENTER, CUPTI_API_EXIT}) {
    data.callbackSite = site;
    if (driver_enabled) on_call(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, 0, &data);
    now += site == CUPTI_API_ENTER ? length : 0;
  }
}

void launch(const char* kernel, std::uint64_t length) {
  now += 4000;
  // A full queue blocks the launch.
  const std::uint64_t blocked = std::max(gpu_free, now + 1000 * length) - now - 1000 * length;
  call("cuLaunchKernel", 3000 + tracer_cost + blocked, kernel);
  Record record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = kernel;
  record.start = std::max(gpu_free, now);
  gpu_free = record.end = record.start + length;
  if (!enabled.contains(record.kind)) return;
  // The second is the same work on another stream, which must not count twice.
  for (int stream = 0; stream < (std::getenv("TWO_STREAMS") ? 2 : 1); ++stream) {
    std::size_t most = 0;
    if (!buffer) request(&buffer, &capacity, &most);
    std::memcpy(buffer + used, &record, sizeof record);
    if ((used += sizeof record) + sizeof record > capacity) deliver();
  }
}

void wait() { call("cuStreamSynchronize", std::max(gpu_free, now) - now + 6000); }
}  // namespace

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  on_call = callback;
  return std::getenv("REFUSE") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}
CUptiResult cuptiEnableDomain(std::uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain domain) {
  driver_enabled = enable && domain == CUPTI_CB_DOMAIN_DRIVER_API;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetTimestamp(std::uint64_t* time) { return *time = now, CUPTI_SUCCESS; }
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc a,
                                           CUpti_BuffersCallbackCompleteFunc b) {
  return request = a, complete = b, CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  const std::set known{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                       CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
  return enabled.insert(kind), known.contains(kind) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}
CUptiResult cuptiActivityGetNextRecord(std::uint8_t* from, std::size_t size, CUpti_Activity** record) {
  std::uint8_t* const next = *record ? reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record) : from;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < from + size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, std::uint32_t, std::size_t* dropped) {
  return *dropped = std::getenv("DROP") ? 1 : 0, CUPTI_SUCCESS;
}
CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
  if (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) deliver();
  return CUPTI_SUCCESS;
}

static_assert(offsetof(CUpti_ActivityMemcpy5, start) == offsetof(Record, start));
static_assert(offsetof(CUpti_ActivityMemset4, end) == offsetof(Record, end));
static_assert(offsetof(CUpti_ActivityMemcpyPtoP4, end) == offsetof(Record, end));

int main(int, char** words) {
  const auto number = [&](int at) { return std::strtoull(words[at], nullptr, 10); };
  tracer_cost = number(6);
  reinterpret_cast<int (*)()>(
      dlsym(dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection"))();
  call("cuDevicePrimaryCtxRetain", 200'000'000);
  for (int left = std::getenv("MANY_FILLS") ? 300 : 1; left > 0; --left) launch("fill", 2000);
  now += 2'000'000'000;  // A compiler at work.
  call("cuModuleLoadData", 1'000'000);
  for (auto round = number(1); round > 0; --round) {
    for (auto left = number(2); left > 0; --left) launch("_Z5saxpyfPKfPfi", number(3));
    if (number(5)) wait();
    if (const char* copy = std::getenv("COPY")) call(copy, 4000);
    now += number(4);
  }
  wait();
  if (std::getenv("LATE_LOAD")) call("cuLaunchKernel", 60'000'000, "sum");
  now += 3'000'000'000;  // It saves its results.
  call("cuMemFree_v2", 1000);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss);
  std::fflush(stdout);
  if (std::getenv("ABRUPT")) std::_Exit(0);
}

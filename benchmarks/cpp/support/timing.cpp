#include "support/timing.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

#include "support/raw_driver.hpp"
#include "support/testbed.hpp"

namespace launchbench {
namespace {

constexpr std::int64_t signal_time_out = 10'000'000'000;

std::vector<int> thread_cores;

std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

volatile int* signal_flag() {
  static volatile int* const flag = [] {
    void* memory = nullptr;
    CHECKED(cuMemHostAlloc, &memory, sizeof(int), CU_MEMHOSTALLOC_DEVICEMAP);
    return static_cast<int*>(memory);
  }();
  return flag;
}

std::int64_t time_calls(const Operation& operation, Timing timing, std::span<std::int64_t> calls) {
  std::int64_t total = 0;
  for (std::int64_t& call : calls) {
    if (timing == Timing::idle) drain();
    if (timing == Timing::signal) reset_signal();
    const std::int64_t start = now();
    operation.run(1);
    call = (timing == Timing::signal ? wait_for_signal() : now()) - start;
    total += call;
  }
  return total;
}

/// From when the first thread starts until the last one's stream is empty.
std::int64_t time_threads(const std::vector<Operation>& operations, std::size_t count) {
  const std::size_t threads = operations.size();
  std::vector<std::int64_t> starts(threads);
  std::vector<std::int64_t> ends(threads);
  std::vector<std::exception_ptr> failures(threads);
  std::atomic<std::size_t> ready = 0;
  const auto work = [&](std::size_t thread) {
    try {
      enter_thread(thread);
      operations[thread].run(count / threads / 16);
      drain(thread);
      // Spinning, since waking from a barrier takes as long as several launches.
      for (++ready; ready < threads;) std::this_thread::yield();
      starts[thread] = now();
      operations[thread].run(count / threads);
      drain(thread);
      ends[thread] = now();
    } catch (...) {
      failures[thread] = std::current_exception();
      ready += threads;
    }
  };
  {
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (std::size_t thread = 0; thread < threads; ++thread) workers.emplace_back(work, thread);
  }
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return std::ranges::max(ends) - std::ranges::min(starts);
}

}  // namespace

std::int64_t time_round(const Prepared& prepared, std::span<std::int64_t> calls) {
  if (prepared.timing == Timing::threads) return time_threads(prepared.operations, calls.size());
  const Operation& operation = prepared.operations.front();
  if (prepared.timing == Timing::batch) {
    operation.run(calls.size() / 16);
    const std::int64_t start = now();
    operation.run(calls.size());
    const std::int64_t end = now();
    drain();
    return end - start;
  }
  time_calls(operation, prepared.timing, calls.first((calls.size() + 15) / 16));
  const std::int64_t total = time_calls(operation, prepared.timing, calls);
  drain();
  if (prepared.timing != Timing::sustained) return total;
  // Where the GPU sets the pace it hides the timer's cost, so the rate has a loop of its own.
  const std::int64_t start = now();
  operation.run(calls.size());
  drain();
  return now() - start;
}

CUdeviceptr signal_address() {
  CUdeviceptr address = 0;
  CHECKED(cuMemHostGetDevicePointer, &address, const_cast<int*>(signal_flag()), 0);
  return address;
}

void reset_signal() {
  drain();
  *signal_flag() = 0;
}

std::int64_t wait_for_signal() {
  const volatile int* const flag = signal_flag();
  std::int64_t deadline = 0;
  // The clock is read seldom, since a signal goes unseen meanwhile.
  for (std::size_t polls = 1; *flag == 0; ++polls) {
    if (polls % (1U << 20U) != 0) continue;
    if (deadline == 0) deadline = now() + signal_time_out;
    if (now() > deadline) throw std::runtime_error("the kernel's store did not arrive within 10 s");
  }
  return now();
}

void use_cores(std::vector<int> cores) { thread_cores = std::move(cores); }

void enter_thread(std::size_t thread) {
  CHECKED(cuCtxSetCurrent, testbed().context);
  if (thread >= thread_cores.size()) return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(static_cast<std::size_t>(thread_cores[thread]), &only);
  if (sched_setaffinity(0, sizeof only, &only) != 0) throw std::runtime_error("cannot pin a thread");
}

}  // namespace launchbench

// The little of CUPTI that the tracer uses, so that it builds without CUPTI's headers and suits any release.
// A record's later versions only add fields at its end. The tests' stand-in is built with the real headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace launchbench::cupti {

inline constexpr int driver_api_domain = 1;
inline constexpr int api_enter = 0;
inline constexpr std::uint32_t flush_forced = 1;

// NOLINTNEXTLINE(performance-enum-size): it is a field of CUPTI's records
enum class Activity : std::uint32_t { copy = 1, fill = 2, kernel = 10, peer_copy = 22 };

/// The start of CUpti_CallbackData.
struct Callback {
  int site;
  const char* function;
  const void* parameters;
  void* result;
  const char* kernel;
};

/// The start of the records of kernels, copies and fills.
struct Work {
  Activity kind;
  std::array<std::byte, 12> other;
  std::uint64_t start;
  std::uint64_t end;
};

struct Kernel {
  Work work;
  std::array<std::byte, 72> other;
  const char* name;
};

using OnCall = void (*)(void* user, int domain, std::uint32_t id, const Callback* call);
using OnRequest = void (*)(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
using OnComplete = void (*)(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                            std::size_t used);

/// Each returns zero for success.
struct Api {
  int (*cuptiSubscribe)(void** subscriber, OnCall, void* user);
  int (*cuptiEnableDomain)(std::uint32_t enable, void* subscriber, int domain);
  int (*cuptiGetTimestamp)(std::uint64_t* now);
  int (*cuptiActivityRegisterCallbacks)(OnRequest, OnComplete);
  int (*cuptiActivityEnable)(Activity);
  int (*cuptiActivityGetNextRecord)(std::uint8_t* buffer, std::size_t used, Work** record);
  int (*cuptiActivityGetNumDroppedRecords)(void* context, std::uint32_t stream, std::size_t* dropped);
  int (*cuptiActivityFlushAll)(std::uint32_t flag);
};

}  // namespace launchbench::cupti

// Starting the driver, and finding its functions.
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "api.hpp"
#include "control.h"
#include "stream.hpp"

namespace null_driver {
namespace {

struct Abi {
  std::string_view name;
  int version;
  auto operator<=>(const Abi&) const = default;
};

constexpr Abi header_abis[] = {
#include "abi_versions.inc"
};

constexpr std::pair<CUresult, const char*> status_names[] = {
#include "status_names.inc"
};

std::map<Abi, void*>& exports() {
  static auto* const functions = new std::map<Abi, void*>;
  return *functions;
}

std::atomic<bool> started{false};
std::atomic<bool> forked{false};

/// NULL_DRIVER_VERSION plays an older driver.
int driver_version() {
  const char* chosen = std::getenv("NULL_DRIVER_VERSION");
  return chosen == nullptr ? CUDA_VERSION : static_cast<int>(std::strtol(chosen, nullptr, 10));
}

void* find_function(std::string_view name, int version) {
  const int limit = std::min(version, driver_version());
  int newest = 0;
  for (const Abi& abi : header_abis) {
    if (abi.name == name && abi.version <= limit) newest = std::max(newest, abi.version);
  }
  const auto found = exports().find({name, newest});
  return found == exports().end() ? nullptr : found->second;
}

CUresult name_status(CUresult status, const char** name) {
  if (name == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *name = nullptr;
  for (const auto& [known, text] : status_names) {
    if (known == status) *name = text;
  }
  return *name == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

}  // namespace

Export::Export(const char* name, int version, void* function) noexcept {
  exports()[{name, version}] = function;
}

CUresult admission() noexcept {
  if (!started.load(std::memory_order_relaxed)) return CUDA_ERROR_NOT_INITIALIZED;
  return in_host_function() ? CUDA_ERROR_NOT_PERMITTED : CUDA_SUCCESS;
}

NULL_API(cuInit, 2000, , unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (forked) return CUDA_ERROR_NOT_INITIALIZED;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible == '\0') return CUDA_ERROR_NO_DEVICE;
  if (!started.exchange(true)) {
    pthread_atfork(nullptr, nullptr, [] {
      forked = true;
      started = false;
    });
  }
  return CUDA_SUCCESS;
}

NULL_API(cuDriverGetVersion, 2020, , int* version) {
  if (version == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *version = driver_version();
  return CUDA_SUCCESS;
}

NULL_API(cuGetErrorName, 6000, , CUresult status, const char** name) { return name_status(status, name); }

NULL_API(cuGetErrorString, 6000, , CUresult status, const char** text) {
  const CUresult result = name_status(status, text);
  if (result == CUDA_SUCCESS) *text = "from the null driver";
  return result;
}

// The tables are undocumented and are not imitated. NVRTC calls this without checking that it exists.
NULL_API(cuGetExportTable, 3000, , const void** table, const CUuuid* /*id*/) {
  if (table != nullptr) *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}

NULL_API(cuGetProcAddress, 12000, _v2, const char* name, void** function, int version, cuuint64_t /*flags*/,
         CUdriverProcAddressQueryResult* found) {
  if (name == nullptr || function == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *function = find_function(name, version);
  if (found != nullptr) {
    *found = *function == nullptr ? CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND : CU_GET_PROC_ADDRESS_SUCCESS;
  }
  return CUDA_SUCCESS;
}

}  // namespace null_driver

const char* nullDriverFunction(long index) {
  std::string_view previous;
  for (const auto& [abi, function] : null_driver::exports()) {
    if (abi.name != std::exchange(previous, abi.name) && index-- == 0)
      return abi.name.data();  // NOLINT(*-data-usage): a literal
  }
  return nullptr;
}

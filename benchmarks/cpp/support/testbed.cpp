#include "support/testbed.hpp"

#include <array>
#include <optional>

#include "culite/compile.hpp"
#include "culite/nvrtc.hpp"
#include "support/raw_driver.hpp"

namespace launchbench {
namespace {

constexpr const char* kernel_source =
#include "kernel_source.inc"
    ;

#ifdef __clang__
constexpr std::array compiler_version{__clang_major__, __clang_minor__, __clang_patchlevel__};
constexpr const char* compiler_family = "clang";
#else
constexpr std::array compiler_version{__GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__};
constexpr const char* compiler_family = "gcc";
#endif

std::optional<Kernels> compiled_kernels;

std::string dotted(int major, int minor) { return std::to_string(major) + "." + std::to_string(minor); }
std::string release_name(int version) { return dotted(version / 1000, version % 1000 / 10); }

int attribute(CUdevice_attribute which) {
  int value = 0;
  CHECKED(cuDeviceGetAttribute, &value, which, testbed().device);
  return value;
}

std::string architecture() {
  return "sm_" + std::to_string(10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

}  // namespace

const Testbed& testbed() {
  static const Testbed shared = [] {
    Testbed made{};
    CHECKED(cuInit, 0);
    CHECKED(cuDeviceGet, &made.device, 0);
    CHECKED(cuDevicePrimaryCtxRetain, &made.context, made.device);
    CHECKED(cuCtxSetCurrent, made.context);
    CHECKED(cuStreamCreate, &made.stream, CU_STREAM_NON_BLOCKING);
    return made;
  }();
  return shared;
}

const Kernels& kernels() {
  if (!compiled_kernels) {
    auto image = culite::compile_image(kernel_source,
                                       {.name = "launch.cu", .architecture = architecture(), .cache = false});
    compiled_kernels = Kernels{std::move(image.code), std::move(image.ptx)};
  }
  return *compiled_kernels;
}

void use_kernels(Kernels compiled) { compiled_kernels = std::move(compiled); }

void drain() { CHECKED(cuStreamSynchronize, testbed().stream); }

std::map<std::string, std::string> describe_testbed() {
  std::array<char, 256> name{};
  std::array<char, 32> bus{};
  int version = 0;
  CHECKED(cuDeviceGetName, name.data(), static_cast<int>(name.size()), testbed().device);
  CHECKED(cuDeviceGetPCIBusId, bus.data(), static_cast<int>(bus.size()), testbed().device);
  CHECKED(cuDriverGetVersion, &version);
  const auto [major, minor, patch] = compiler_version;
  return {{"driver_kind", raw_driver().is_null ? "null" : "gpu"},
          {"driver_library", raw_driver().path},
          {"driver_cuda", release_name(version)},
          {"gpu", name.data()},
          {"pci_bus_id", bus.data()},
          {"architecture", architecture()},
          {"toolkit", release_name(CUDA_VERSION)},
          {"compiler", compiler_family},
          {"compiler_version", dotted(major, minor) + "." + std::to_string(patch)},
          {"compiler_flags", BUILD_FLAGS}};
}

std::map<std::string, std::string> describe_nvrtc() {
  const auto& api = culite::nvrtc::api();
  int major = 0;
  int minor = 0;
  culite::nvrtc::check(api.nvrtcVersion(&major, &minor), "nvrtcVersion");
  return {{"nvrtc", dotted(major, minor)}, {"nvrtc_library", api.path}};
}

}  // namespace launchbench

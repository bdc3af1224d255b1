#include "support/testbed.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <optional>

#include "culite/compile.hpp"
#include "culite/error.hpp"
#include "culite/nvrtc.hpp"
#include "shared_library.hpp"
#include "support/inputs.hpp"
#include "support/operation.hpp"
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

}  // namespace

Held<CUmodule> load_module(const std::string& cubin) {
  CUmodule module = nullptr;
  CHECKED(cuModuleLoadData, &module, cubin.data());
  return {module, raw_driver().cuModuleUnload};
}

LoadedKernel::LoadedKernel(Held<CUmodule> loaded, const char* name) : module(std::move(loaded)) {
  CHECKED(cuModuleGetFunction, &function, module.get(), name);
}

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
    const culite::CompileOptions options{.name = "launch.cu", .architecture = architecture(), .cache = false};
    auto image = culite::compile_image(kernel_source, options);
    compiled_kernels = Kernels{std::move(image.code), std::move(image.ptx),
                               culite::compile_image(inputs::empty_source, options).code};
  }
  return *compiled_kernels;
}

void use_kernels(Kernels compiled) { compiled_kernels = std::move(compiled); }

CUstream stream_of_thread(std::size_t thread) {
  static std::vector<CUstream> streams{testbed().stream};
  while (streams.size() <= thread) CHECKED(cuStreamCreate, &streams.emplace_back(), CU_STREAM_NON_BLOCKING);
  return streams[thread];
}

void drain(std::size_t thread) { CHECKED(cuStreamSynchronize, stream_of_thread(thread)); }

CUdeviceptr argument_address(std::size_t index) {
  constexpr std::size_t count = 1024;
  static const CUdeviceptr first = [] {
    CUdeviceptr address = 0;
    CHECKED(cuMemAlloc, &address, count * argument_spacing);
    return address;
  }();
  if (index >= count) throw std::runtime_error("a launch case has too many pointers");
  return first + (index * argument_spacing);
}

std::string architecture() {
  return "sm_" + std::to_string(10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

void require_capability(int major) {
  if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < major) {
    throw Unsupported("it needs compute capability " + dotted(major, 0));
  }
}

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

void* open_cudart(int major) {
  using culite::detail::SharedLibrary;
  if (SharedLibrary::driver().find("nullDriverCalls") != nullptr) {
    throw Unsupported("the CUDA runtime does not start on the null driver");
  }
  // The structs of one major release are not those of another.
  const std::string wanted = "libcudart.so." + std::to_string(major);
  try {
    const std::string file = SharedLibrary::toolkit("cudart", "cuda_runtime").path();
    if (file.find(wanted) != std::string::npos) return dlopen(file.c_str(), RTLD_NOW);
  } catch (const culite::LibraryError&) {
    throw Unsupported(wanted + " was not found");
  }
  throw Unsupported("another release of libcudart comes before " + wanted);
}

std::map<std::string, std::string> describe_cupti() {
  // The toolkit's installer keeps CUPTI apart from the other libraries.
  const char* const home = std::getenv("CUDA_HOME");
  const std::string apart =
      (home == nullptr ? "/usr/local/cuda" : home) + std::string("/extras/CUPTI/lib64/libcupti.so");
  try {
    return {{"cupti_library", culite::detail::SharedLibrary::toolkit("cupti", "cuda_cupti").path()}};
  } catch (const culite::LibraryError&) {
    if (dlopen(apart.c_str(), RTLD_NOW) == nullptr) throw;
    return {{"cupti_library", apart}};
  }
}

std::map<std::string, std::string> describe_nvrtc() {
  const auto& api = culite::nvrtc::api();
  int major = 0;
  int minor = 0;
  culite::nvrtc::check(api.nvrtcVersion(&major, &minor), "nvrtcVersion");
  return {{"nvrtc", dotted(major, minor)}, {"nvrtc_library", api.path}};
}

}  // namespace launchbench

#include "culite/error.hpp"

#include <string>

#include "culite/driver.hpp"
#include "culite/handle.hpp"

namespace culite::detail {
namespace {

const char* advice(CUresult status) {
  switch (status) {
    case CUDA_ERROR_NO_DEVICE: return "Check CUDA_VISIBLE_DEVICES, and that nvidia-smi lists a GPU.";
    case CUDA_ERROR_STUB_LIBRARY: return "Take the toolkit's stubs folder out of LD_LIBRARY_PATH.";
    case CUDA_ERROR_NO_BINARY_FOR_GPU: return "Compile for this device's architecture.";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return "The compiler is newer than the driver: compile to a cubin.";
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_LAUNCH_FAILED:
      return "An earlier kernel may be the cause; compute-sanitizer finds it. The context is now unusable.";
    default: return nullptr;
  }
}

}  // namespace

void throw_driver_error(CUresult status, const char* call, std::string_view subject) {
  std::string message = subject.empty() ? std::string() : std::string(subject).append(": ");
  message.append(call).append(" failed");
  // Asking for the device after a failed start would only try to start again.
  if (CUdevice device = 0;
      std::string_view(call) != "cuInit" && driver::cuCtxGetDevice.unchecked(&device) == CUDA_SUCCESS) {
    message.append(" on device ").append(std::to_string(device));
  }
  const char* name = nullptr;
  const char* text = nullptr;
  if (driver::cuGetErrorName.unchecked(status, &name) == CUDA_SUCCESS &&
      driver::cuGetErrorString.unchecked(status, &text) == CUDA_SUCCESS) {
    message.append(" with ").append(name).append(" (").append(text).append(")");
  } else {
    message.append(" with status ").append(std::to_string(status));
  }
  if (const char* hint = advice(status)) message.append(". ").append(hint);
  throw DriverError(status, message);
}

void throw_closed(const char* noun) { throw ClosedError(std::string("the ") + noun + " is closed"); }

}  // namespace culite::detail

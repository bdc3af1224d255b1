#include <memory>

#include "culite/compile.hpp"
#include "culite/error.hpp"
#include "culite/nvrtc.hpp"

namespace culite {
namespace {

struct DestroyProgram {
  void operator()(nvrtcProgram program) const { nvrtc::api().nvrtcDestroyProgram(&program); }
};
using Program = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyProgram>;

std::string output(const Program& program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                   nvrtcResult (*get)(nvrtcProgram, char*)) {
  std::size_t size = 0;
  nvrtc::check(get_size(program.get(), &size), "reading NVRTC's output");
  std::string bytes(size, '\0');
  if (size != 0) nvrtc::check(get(program.get(), bytes.data()), "reading NVRTC's output");
  return bytes;
}

std::string without_terminator(std::string text) {
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

}  // namespace

Image compile_image(const std::string& source, const CompileOptions& options) {
  if (options.architecture.empty()) {
    throw ArgumentError("compiling without a device needs an architecture, such as \"sm_90\"");
  }
  const nvrtc::Api& api = nvrtc::api();
  nvrtcProgram created = nullptr;
  nvrtc::check(api.nvrtcCreateProgram(&created, source.c_str(), options.name.c_str(), 0, nullptr, nullptr),
               "nvrtcCreateProgram");
  const Program program{created};

  const std::string architecture = "--gpu-architecture=" + options.architecture;
  std::vector<const char*> flags{architecture.c_str()};
  for (const auto& option : options.options) flags.push_back(option.c_str());
  const nvrtcResult status = api.nvrtcCompileProgram(created, static_cast<int>(flags.size()), flags.data());

  Image image;
  image.log = without_terminator(output(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog));
  if (status != NVRTC_SUCCESS) {
    throw CompileError(options.name + " did not compile (" + api.nvrtcGetErrorString(status) + ")",
                       image.log);
  }
  image.ptx = without_terminator(output(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX));
  image.code = output(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  // A virtual architecture gives no cubin.
  if (image.code.empty()) image.code = image.ptx;
  return image;
}

}  // namespace culite

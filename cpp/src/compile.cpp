#include "culite/compile.hpp"

namespace culite {

Module compile(const std::string& source, const Context& context, CompileOptions options) {
  if (options.architecture.empty()) options.architecture = context.device().architecture();
  return {context, compile_image(source, options)};
}

Module compile(const std::string& source, Device device, CompileOptions options) {
  return compile(source, device.context(), std::move(options));
}

}  // namespace culite

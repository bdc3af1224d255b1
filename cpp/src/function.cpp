#include "culite/function.hpp"

#include "culite/error.hpp"

namespace culite {
namespace {

std::string describe(Dim3 size) {
  return std::to_string(size.x) + "x" + std::to_string(size.y) + "x" + std::to_string(size.z);
}

}  // namespace

void detail::throw_bad_extent(const std::string& value) {
  throw ArgumentRangeError("a grid or block cannot have the size " + value);
}

Function::Function(CUfunction function, CUcontext context, Signature signature, Owner owner) {
  auto state = std::make_shared<const std::pair<Signature, Owner>>(std::move(signature), std::move(owner));
  const FunctionView view{function, context, &state->first};
  *this = Function(view, std::move(state));
}

void Function::throw_launch_error(CUresult status, const LaunchConfig& config) const {
  detail::throw_driver_error(status, "cuLaunchKernel",
                             name() + " (grid " + describe(config.grid) + ", block " +
                                 describe(config.block) + ", " + std::to_string(config.shared_memory) +
                                 " bytes of shared memory)");
}

}  // namespace culite

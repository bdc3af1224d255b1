#include "culite/function.hpp"

#include "culite/error.hpp"
#include "launch_attributes.hpp"
#include "type_names.hpp"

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

Function Function::declared_as(std::string_view types) const {
  Signature declared = signature();
  const std::vector<Parameter> given = detail::read_type_list(types);
  if (given.size() != declared.parameters.size()) declared.refuse_count(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    Parameter& parameter = declared.parameters[i];
    Parameter type =
        given[i].size == 0 ? Parameter{.size = parameter.size, .kind = ParameterKind::aggregate} : given[i];
    // A plain char says nothing about the sign.
    if (type.kind == ParameterKind::integer && parameter.size == 1 &&
        parameter.kind != ParameterKind::unknown) {
      type.kind = parameter.kind;
    }
    if (!accepts(parameter, type)) declared.refuse(i, "declared as " + type.describe());
    parameter.kind = type.kind;
  }
  return {get(), view().context, std::move(declared), owner()};
}

void Function::set_attribute(CUfunction_attribute attribute, int value) const {
  const ContextScope scope{view().context};
  driver::cuFuncSetAttribute.about([this] { return name(); }, get(), attribute, value);
}

int Function::max_active_blocks(int block_size, std::size_t shared_memory) const {
  const ContextScope scope{view().context};
  int blocks = 0;
  driver::cuOccupancyMaxActiveBlocksPerMultiprocessor.about([this] { return name(); }, &blocks, get(),
                                                            block_size, shared_memory);
  return blocks;
}

int Function::max_active_clusters(const LaunchConfig& config) const {
  const ContextScope scope{view().context};
  int clusters = 0;
  driver::cuOccupancyMaxActiveClusters.about([this] { return name(); }, &clusters, get(),
                                             detail::ExtendedConfig{config}.get());
  return clusters;
}

Occupancy Function::suggest_block_size(std::size_t shared_memory, int limit) const {
  const ContextScope scope{view().context};
  Occupancy best;
  driver::cuOccupancyMaxPotentialBlockSize.about([this] { return name(); }, &best.min_grid_size,
                                                 &best.block_size, get(), nullptr, shared_memory, limit);
  return best;
}

void Function::launch_slowly(const LaunchConfig& config, void** extra) const {
  if (detail::any_capture()) detail::keep_if_captured(view().context, config.stream.get(), {&owner(), 1});
  if (!config.extended()) return launch_plainly(get(), config, extra);
  const CUresult status =
      driver::cuLaunchKernelEx.unchecked(detail::ExtendedConfig{config}.get(), get(), nullptr, extra);
  if (status != CUDA_SUCCESS) throw_launch_error(status, driver::cuLaunchKernelEx.name, config);
}

void Function::throw_launch_error(CUresult status, const char* call, const LaunchConfig& config) const {
  detail::throw_driver_error(status, call,
                             name() + " (grid " + describe(config.grid) + ", block " +
                                 describe(config.block) + ", " +
                                 (config.cluster ? "cluster " + describe(*config.cluster) + ", " : "") +
                                 std::to_string(config.shared_memory) + " bytes of shared memory)");
}

}  // namespace culite

#include "culite/function.hpp"

#include "culite/error.hpp"
#include "launch_attributes.hpp"
#include "type_names.hpp"

namespace culite {

void detail::throw_bad_extent(const std::string& value) {
  throw ArgumentRangeError("a grid or block cannot have the size " + value);
}

Function::Function(CUfunction function, CUcontext context, Signature signature, Owner owner) {
  auto state = std::make_unique<std::pair<Signature, detail::Code>>(std::move(signature), context);
  const FunctionView view{function, context, &state->first, &state->second};
  *this = Function(view, detail::own([state = std::move(state), owner = std::move(owner)] {
                     state->second.drop_graphs();
                   }));
}

Function Function::declared_as(std::string_view types) const {
  Signature declared = signature();
  const std::vector<Parameter> given = detail::read_type_list(types);
  const std::vector<std::string> names = detail::split_type_list(types);
  if (given.size() != declared.parameters.size()) declared.refuse_count(given.size());
  declared.types.resize(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    Parameter& parameter = declared.parameters[i];
    Parameter type = given[i];
    if (type.size == 0) {
      type.size = parameter.size;
      type.kind = ParameterKind::aggregate;
    }
    declared.check_declared(i, type);
    // A declaration adds to what the compiler told, and takes nothing away.
    if (!declared.types[i].empty() && parameter.kind != ParameterKind::integer) continue;
    type.offset = parameter.offset;
    parameter = type;
    declared.types[i] = names[i];
  }
  const auto kept = std::make_shared<const std::pair<Signature, Owner>>(std::move(declared), owner());
  FunctionView same = view();
  same.signature = &kept->first;
  return {same, detail::track(kept, same.code->variables).owner};
}

void Function::set_attribute(CUfunction_attribute attribute, int value) const {
  const ContextScope scope{view().context};
  driver::cuFuncSetAttribute.about([this] { return name(); }, get(), attribute, value);
}

int Function::max_active_blocks(int block_size, std::size_t shared_memory) const {
  const ContextScope scope{view().context};
  if (shared_memory != 0) allow_shared_memory(shared_memory);
  int blocks = 0;
  driver::cuOccupancyMaxActiveBlocksPerMultiprocessor.about([this] { return name(); }, &blocks, get(),
                                                            block_size, shared_memory);
  return blocks;
}

int Function::max_active_clusters(const LaunchConfig& config) const {
  const ContextScope scope{view().context};
  if (config.shared_memory != 0) allow_shared_memory(config.shared_memory);
  int clusters = 0;
  driver::cuOccupancyMaxActiveClusters.about([this] { return name(); }, &clusters, get(),
                                             detail::ExtendedConfig{config, config.stream.get()}.get());
  return clusters;
}

Occupancy Function::suggest_block_size(std::size_t shared_memory, int limit) const {
  const ContextScope scope{view().context};
  if (shared_memory != 0) allow_shared_memory(shared_memory);
  Occupancy best;
  driver::cuOccupancyMaxPotentialBlockSize.about([this] { return name(); }, &best.min_grid_size,
                                                 &best.block_size, get(), nullptr, shared_memory, limit);
  return best;
}

}  // namespace culite

#include "launch.hpp"

#include <cstring>
#include <utility>

#include "api.hpp"
#include "capture.hpp"
#include "module.hpp"

namespace null_driver {
namespace {

constexpr std::size_t most_observed_launches = 4096;

void check_shape(const Function& function, const LaunchShape& shape) {
  const auto& [grid, block, shared_memory] = shape;
  const std::uint64_t threads = std::uint64_t{block[0]} * block[1] * block[2];
  require(block[0] <= limits::threads_per_block && block[1] <= limits::threads_per_block &&
          block[2] <= limits::block_depth && threads > 0 && threads <= limits::threads_per_block);
  require(grid[0] > 0 && grid[1] > 0 && grid[2] > 0 && grid[0] <= limits::grid_width &&
          grid[1] <= limits::grid_height && grid[2] <= limits::grid_height);
  require(std::cmp_less_equal(shared_memory, function.max_shared_memory));
}

void copy_buffer(void** extra, std::vector<std::byte>& packed) {
  const void* buffer = nullptr;
  std::size_t size = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = extra[1];
    } else {
      require(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
      size = deref(static_cast<const std::size_t*>(extra[1]));
    }
  }
  require(size <= packed.size(), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  require(packed.empty() || (buffer != nullptr && size > 0));
  if (size > 0) std::memcpy(packed.data(), buffer, size);
}

/// A call of memcpy for each small argument would drown what the bindings cost.
void copy_argument(std::byte* to, const std::byte* from, std::size_t size) {
  switch (size) {
    case 8: std::memcpy(to, from, 8); break;
    case 4: std::memcpy(to, from, 4); break;
    case 1: *to = *from; break;
    default: std::memcpy(to, from, size);
  }
}

void launch(CUfunction given, const LaunchShape& shape, CUstream handle, void** parameters, void** extra,
            const LaunchOptions* options = nullptr) {
  Stream& stream = get_stream(handle);
  const Function& function = get_function(given, stream.context());
  require(function.context == stream.context(), CUDA_ERROR_INVALID_HANDLE);
  read_launch(function, shape, parameters, extra, state().last_arguments);
  if (options != nullptr) options->check(function, shape);
  if (state().observing && state().observed_launches.size() < most_observed_launches) {
    state().observed_launches.push_back(
        {given, handle, extra != nullptr ? 1 : 0, options != nullptr ? 1 : 0});
  }
  if (stream.capture) {
    const LaunchOptions chosen = options == nullptr ? LaunchOptions{} : *options;
    Node& node = stream.capture->add(stream, CU_GRAPH_NODE_TYPE_KERNEL);
    node.launch = {function.handle, shape, state().last_arguments, chosen};
  } else if (state().kernel_bodies.empty()) {
    stream.enqueue({});
  } else {
    stream.enqueue(body_of({function.handle, shape, state().last_arguments}));
  }
}

}  // namespace

Work body_of(const Launch& launch) {
  const auto* const function = state().handles.find<Function>(launch.function);
  const auto found = state().kernel_bodies.find(function == nullptr ? "" : function->name);
  if (found == state().kernel_bodies.end()) return {};
  return {[body = found->second, arguments = launch.arguments] { body(arguments.data()); }, true};
}

void read_launch(const Function& function, const LaunchShape& shape, void** parameters, void** extra,
                 std::vector<std::byte>& packed) {
  check_shape(function, shape);
  require(parameters == nullptr || extra == nullptr);
  packed.resize(function.argument_bytes());
  if (extra != nullptr) return copy_buffer(extra, packed);
  require(parameters != nullptr || packed.empty());
  std::byte* const out = packed.data();
  for (const auto [offset, size] : function.layout) {
    copy_argument(out + offset, &deref(static_cast<const std::byte*>(*parameters++)), size);
  }
}

NULL_API(cuLaunchKernel, 4000, , CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_memory, CUstream stream,
         void** parameters, void** extra) {
  return serve([&] {
    launch(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_memory}, stream,
           parameters, extra);
  });
}

NULL_API(cuLaunchKernelEx, 11060, , const CUlaunchConfig* config, CUfunction handle, void** parameters,
         void** extra) {
  return serve([&] {
    const LaunchOptions options{deref(config)};
    launch(handle, shape_of(*config), config->hStream, parameters, extra,
           config->numAttrs > 0 ? &options : nullptr);
  });
}

NULL_API(cuLaunchCooperativeKernel, 9000, , CUfunction function, unsigned grid_x, unsigned grid_y,
         unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_memory,
         CUstream stream, void** parameters) {
  return serve([&] {
    LaunchOptions options;
    options.cooperative = true;
    launch(function, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_memory}, stream,
           parameters, nullptr, &options);
  });
}

}  // namespace null_driver

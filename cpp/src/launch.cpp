// What a launch does beyond its inline part: ordering, attributes, and making sense of a failure.
#include <algorithm>
#include <mutex>

#include "culite/error.hpp"
#include "culite/kernel.hpp"
#include "launch_attributes.hpp"

namespace culite {
namespace {

std::string describe(Dim3 size) {
  return std::to_string(size.x) + "x" + std::to_string(size.y) + "x" + std::to_string(size.z);
}

Device device_of(const Function& function) { return Context::borrow(function.view().context).device(); }

std::size_t most_shared_memory(const Function& function) {
  return static_cast<std::size_t>(
      device_of(function).attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
      function.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
}

/// Empty where the launch's shape breaks no limit.
std::string broken_limit(const Function& function, const LaunchConfig& config) {
  const auto limits = [device = device_of(function)](CUdevice_attribute x) {
    const auto along = [&](int axis) { return device.attribute(static_cast<CUdevice_attribute>(x + axis)); };
    return Dim3{along(0), along(1), along(2)};
  };
  const auto outside = [](Dim3 size, Dim3 most) {
    return size.x == 0 || size.y == 0 || size.z == 0 || size.x > most.x || size.y > most.y || size.z > most.z;
  };
  if (const Dim3 most = limits(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X); outside(config.grid, most))
    return "A grid has at least 1 block along each axis, and at most " + describe(most);
  const int threads = function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (1.0 * config.block.x * config.block.y * config.block.z > threads)
    return "A block of this kernel has at most " + std::to_string(threads) + " threads";
  if (const Dim3 most = limits(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X); outside(config.block, most))
    return "A block has at least 1 thread along each axis, and at most " + describe(most);
  if (const std::size_t most = most_shared_memory(function); config.shared_memory > most)
    return "A block of this kernel has at most " + std::to_string(most) + " bytes of dynamic shared memory";
  const auto divides = [](unsigned part, unsigned whole) { return part != 0 && whole % part == 0; };
  if (const auto& cluster = config.cluster;
      cluster && !(divides(cluster->x, config.grid.x) && divides(cluster->y, config.grid.y) &&
                   divides(cluster->z, config.grid.z))) {
    return "A cluster must divide the grid along each axis";
  }
  return {};
}

}  // namespace

void detail::throw_launch_error(CUresult status, const char* call, const Function& function,
                                const LaunchConfig& config, const char* otherwise) {
  const ContextScope scope{function.view().context};
  const bool about_shape = status == CUDA_ERROR_INVALID_VALUE ||
                           status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
                           status == CUDA_ERROR_INVALID_CLUSTER_SIZE;
  std::string limit = about_shape ? broken_limit(function, config) : "";
  if (limit.empty()) limit = otherwise;
  try {
    throw_driver_error(status, call,
                       function.name() + " (grid " + describe(config.grid) + ", block " +
                           describe(config.block) + ", " +
                           (config.cluster ? "cluster " + describe(*config.cluster) + ", " : "") +
                           std::to_string(config.shared_memory) + " bytes of shared memory)");
  } catch (const DriverError& error) {
    throw DriverError(status, error.what() + (limit.empty() ? "" : ". " + limit));
  }
}

std::vector<Owner> detail::reachable_memory(const Function& function,
                                            std::initializer_list<const Owner*> arguments) {
  std::vector<Owner> owners;
  owners.reserve(arguments.size() + 1);
  std::size_t index = 0;
  for (const Owner* owner : arguments) {
    if (owner != nullptr) function.check_reach(index, owners.emplace_back(*owner));
    ++index;
  }
  return owners;
}

void Function::check_reach(std::size_t index, const Owner& memory) const {
  const detail::Usage* const usage = detail::usage_of(memory);
  if (usage == nullptr || usage->facts.device_address == 0 || usage->facts.context == view().context) return;
  const Device home = Context::borrow(usage->facts.context).device();
  const ContextScope scope{view().context};
  CUdeviceptr reached = 0;
  if (home == Device::current() ||
      driver::cuPointerGetAttribute.unchecked(&reached, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                              usage->facts.device_address) == CUDA_SUCCESS) {
    return;
  }
  signature().refuse(index, "in the memory of device " + std::to_string(home.ordinal()),
                     "The kernel runs on device " + std::to_string(Device::current().ordinal()) +
                         ": copy the data there, or call enable_peer_access on the kernel's context");
}

void Function::allow_shared_memory(std::size_t bytes) const {
  constexpr auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  if (std::cmp_less_equal(bytes, attribute(limit)) || bytes > most_shared_memory(*this)) return;
  // Or one thread could lower what another has just raised.
  static constinit std::mutex raising;
  const std::scoped_lock lock{raising};
  if (std::cmp_greater(bytes, attribute(limit))) set_attribute(limit, static_cast<int>(bytes));
}

[[gnu::hot]] CUresult Function::try_launch(const LaunchConfig& config, CUstream stream, void** extra) const {
  const auto launch = [&] {
    if (!config.extended()) return launch_plainly(get(), config, stream, extra);
    return driver::cuLaunchKernelEx.unchecked(detail::ExtendedConfig{config, stream}.get(), get(), nullptr,
                                              extra);
  };
  if (!detail::is_default_stream(stream)) return launch();
  const ContextScope scope{view().context};
  return launch();
}

void Function::launch_again(CUresult status, const LaunchConfig& config, CUstream stream,
                            void** extra) const {
  const ContextScope scope{view().context};
  if (detail::may_lack_context(status)) status = try_launch(config, stream, extra);
  if (status == CUDA_ERROR_INVALID_VALUE && config.shared_memory != 0) {
    allow_shared_memory(config.shared_memory);
    status = try_launch(config, stream, extra);
  }
  if (status == CUDA_SUCCESS) return;
  detail::throw_launch_error(
      status, config.extended() ? driver::cuLaunchKernelEx.name : driver::cuLaunchKernel.name, *this, config);
}

void Function::launch_packed(const LaunchConfig& config, const void* arguments, std::size_t bytes,
                             std::vector<Owner> owners) const {
  // A launch with no memory needs no list, which counts in a capture.
  if (!owners.empty()) owners.push_back(owner());
  const ContextScope scope{view().context};
  // Beforehand, as a launch that fails ruins a capture.
  if (config.shared_memory != 0) allow_shared_memory(config.shared_memory);
  detail::Submission submission{{view().context, config.stream, detail::Work::queued, config.ordered},
                                owners.empty() ? std::span(&owner(), 1) : std::span<const Owner>(owners)};
  detail::PackedArguments packed{arguments, bytes};
  CUstream stream = submission.stream();
  if (view().replay != 0 && !submission.captured()) {
    launch_replayed(config, stream, packed.extra());
  } else if (const CUresult status = try_launch(config, stream, packed.extra()); status != CUDA_SUCCESS) {
    launch_again(status, config, stream, packed.extra());
  }
  submission.finish();
}

void BoundLaunch::launch_with_lenders() const {
  std::optional<detail::Queue> queue;
  if (config_.stream.is_named()) queue = {config_.stream.get(), function_.view().context};
  const auto is_at_home = [&](const detail::Lender* lender) {
    const auto current = lender->frees_in_order && lender->aliases.empty() ? lender->queue() : std::nullopt;
    if (!queue) queue = current;
    return current && current == queue && current->context == function_.view().context;
  };
  if (std::all_of(lenders_.begin(), lenders_.end(), is_at_home) && queue) return launch(queue->stream);
  function_.launch_packed(config_, arguments_.data(), arguments_.size(), {memory_.begin(), memory_.end()});
}

void Function::note_late(detail::Queue queue, detail::Order order, std::vector<Owner> owners) const {
  owners.push_back(owner());
  detail::note_late(queue, order, owners);
}

}  // namespace culite

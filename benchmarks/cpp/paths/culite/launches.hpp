// culite's launches, for the plain path and the replayed one.
#pragma once

#include <memory>
#include <utility>

#include "culite/culite.hpp"
#include "support/everyday.hpp"
#include "support/path.hpp"

namespace launchbench::culite_launches {

template <class T, std::size_t>
using Repeat = T;

inline culite::LaunchConfig configure(Attribute attribute, CUstream stream) {
  culite::LaunchConfig config{.grid = 1,
                              .block = 1,
                              .stream = stream,
                              .cooperative = attribute == Attribute::cooperative,
                              .programmatic = attribute == Attribute::programmatic};
  if (attribute == Attribute::cluster) config.cluster = 1;
  if (attribute == Attribute::priority) config.priority = inputs::priority;
  return config;
}

inline culite::Module load_module() {
  return {culite::Device{0}.context(), {.code = kernels().cubin, .ptx = kernels().ptx}};
}

template <class... Params>
culite::Kernel<Params...> find(const culite::Module& module, std::string_view name, bool replayed) {
  const auto kernel = module.kernel<Params...>(name);
  return replayed ? kernel.replayed() : kernel;
}

inline std::pair<std::vector<culite::Buffer>, std::vector<CUdeviceptr>> allocate(std::size_t count,
                                                                                 std::size_t bytes) {
  std::vector<culite::Buffer> buffers(count);
  std::vector<CUdeviceptr> pointers;
  for (culite::Buffer& buffer : buffers) {
    buffer = culite::Device{0}.allocate(bytes);
    pointers.push_back(buffer.address());
  }
  return {buffers, pointers};
}

/// Each argument is passed by itself, as a caller of the typed kernel writes it. Pointers are
/// passed as pointers, as on the driver paths.
template <class Launch, std::size_t... Index>
Operation make(const Launch& launch, CUstream stream, bool replayed,
               std::index_sequence<Index...> /*indices*/) {
  const auto kernel =
      find<Repeat<typename Launch::Argument, Index>...>(load_module(), launch.kernel, replayed);
  const culite::LaunchConfig config = configure(launch.attribute, stream);
  const auto sets = std::make_shared<typename Launch::Sets>();
  [[maybe_unused]] const auto* const first = (*sets)[0].data();
  if constexpr (Launch::pre_packed) {
    return repeat(kernel.bind(config, first[Index]...), Launch::pointers());
  } else {
    return {[sets, kernel, config](std::size_t count) {
              for (std::size_t i = 0; i < count; ++i) {
                [[maybe_unused]] const auto* const set = (*sets)[i % 2].data();
                kernel(config, set[Index]...);
              }
              return std::uint64_t{0};
            },
            Launch::pointers()};
  }
}

/// The same with culite's own buffers, whose use each launch must note.
template <class Launch, std::size_t... Index>
Operation make_with_buffers(const Launch& launch, CUstream stream, bool replayed,
                            std::index_sequence<Index...> /*indices*/) {
  const auto kernel = find<Repeat<int*, Index>...>(load_module(), launch.kernel, replayed);
  auto [all, pointers] = allocate(2 * Launch::count, sizeof(int));
  return {
      [buffers = std::move(all), kernel, config = configure(launch.attribute, stream)](std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
          const culite::Buffer* const set = &buffers[i % 2 * Launch::count];
          kernel(config, set[Index]...);
        }
        return std::uint64_t{0};
      },
      pointers};
}

template <std::size_t Floats, std::size_t Arrays, std::size_t Ints>
Operation make_call(const CallCase<Floats, Arrays, Ints>& call, CUstream stream, bool replayed) {
  const auto find_typed = [replayed](const culite::Module& module, const std::string& symbol) {
    return typename CallCase<Floats, Arrays, Ints>::template Set<float*>{}.spread(
        [&]<class... Params>(Params... /*types*/) { return find<Params...>(module, symbol, replayed); });
  };
  const auto [buffers, pointers] = allocate(2 * Arrays, inputs::call_elements * sizeof(float));
  return call.loop(call.kernels(load_module, find_typed), buffers, pointers,
                   [stream](const auto& kernel, unsigned blocks, const auto&... arguments) {
                     kernel({.grid = blocks, .block = inputs::call_threads, .stream = stream}, arguments...);
                   });
}

inline void add_to(Path& path, bool replayed) {
  for_each_launch_case([&]<class Launch>(Launch launch) {
    path.add(launch.name, [launch, replayed](CUstream stream) {
      constexpr auto indices = std::make_index_sequence<Launch::count>{};
      if constexpr (std::is_same_v<typename Launch::Argument, types::buffer>) {
        return make_with_buffers(launch, stream, replayed, indices);
      } else {
        return make(launch, stream, replayed, indices);
      }
    });
  });
  for_each_call_case([&](auto call) {
    path.add(call.name, [call, replayed](CUstream stream) { return make_call(call, stream, replayed); });
  });
  // culite's own buffers have no stream of their own to be ordered with.
  path.lacks.emplace_back("everyday.saxpy_other_stream");
}

}  // namespace launchbench::culite_launches

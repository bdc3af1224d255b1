#include <memory>
#include <utility>

#include "culite/culite.hpp"
#include "culite_path/path.hpp"
#include "support/launch_case.hpp"
#include "support/testbed.hpp"

namespace launchbench {
namespace {

template <class T, std::size_t>
using Repeat = T;

/// Each argument is passed by itself, as a caller of the typed kernel writes it. Pointers are
/// passed as pointers, as on the driver paths.
template <class Launch, std::size_t... Index>
Operation make(const Launch& launch, std::index_sequence<Index...> /*indices*/) {
  const culite::Context context = culite::Device{0}.context();
  const auto kernel = culite::Module(context, {.code = kernels().cubin, .ptx = kernels().ptx})
                          .kernel<Repeat<typename Launch::Argument, Index>...>(launch.kernel);
  const culite::LaunchConfig config{.grid = 1, .block = 1, .stream = testbed().stream};

  struct alignas(64) Arguments {
    std::array<typename Launch::Set, 2> sets = Launch::values();
    std::vector<culite::Buffer> buffers;
  };
  const auto arguments = std::make_shared<Arguments>();
  Operation operation;
  if constexpr (Launch::takes_pointers) {
    for (auto& set : arguments->sets) {
      for (auto& pointer : set) {
        const culite::Buffer& buffer = arguments->buffers.emplace_back(context, sizeof(int));
        pointer = buffer.data<int>();
        operation.pointers.push_back(buffer.address());
      }
    }
  }

  if constexpr (Launch::pre_packed) {
    operation.run = [arguments,
                     bound = kernel.bind(config, arguments->sets[0][Index]...)](std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) bound();
      return std::uint64_t{0};
    };
  } else {
    operation.run = [arguments, kernel, config](std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) {
        [[maybe_unused]] const auto* const set = arguments->sets[i % 2].data();
        kernel(config, set[Index]...);
      }
      return std::uint64_t{0};
    };
  }
  return operation;
}

}  // namespace

void add_culite_launch() {
  for_each_launch_case([]<class Launch>(Launch launch) {
    find_case(launch.name).paths.push_back({"culite", [launch] {
                                              return make(launch, std::make_index_sequence<Launch::count>{});
                                            }});
  });
}

}  // namespace launchbench

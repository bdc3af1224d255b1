#include "support/everyday.hpp"

#include <numeric>

#include "paths/driver/launcher.hpp"
#include "paths/driver/path.hpp"

namespace launchbench {
namespace {

template <class Case>
Operation driver_call(const Case& call, CUstream stream) {
  return call.loop(driver_kernels(call),
                   [stream, launch = raw_driver().cuLaunchKernel](const LoadedKernel& kernel, unsigned blocks,
                                                                  auto&... arguments) {
                     std::array<void*, Case::count> parameters{static_cast<void*>(&arguments)...};
                     check(launch(kernel.function, blocks, 1, 1, inputs::call_threads, 1, 1, 0, stream,
                                  parameters.data(), nullptr),
                           "cuLaunchKernel");
                   });
}

/// One set of arguments, as the checks need it.
struct ExpectedCall {
  template <class Set>
  explicit ExpectedCall(Set set) : arrays(set.arrays.begin(), set.arrays.end()), count(set.ints[0]) {
    set.spread([&](const auto&... each) { (append(std::as_bytes(std::span(&each, 1))), ...); });
    // Where every element of the other arrays is 1.
    added = set.floats[0] * static_cast<float>(arrays.size() - 1) +
            std::accumulate(set.floats.begin() + 1, set.floats.end(), 0.0F) +
            static_cast<float>(std::accumulate(set.ints.begin() + 1, set.ints.end(), 0));
  }

  void append(std::span<const std::byte> argument) {
    arguments.emplace_back(argument.begin(), argument.end());
  }

  [[nodiscard]] std::vector<std::span<const std::byte>> spans() const {
    return {arguments.begin(), arguments.end()};
  }

  /// The arguments within bytes that the driver has laid out.
  [[nodiscard]] std::vector<std::span<const std::byte>> found_in(std::span<const std::byte> packed) const {
    std::vector<std::span<const std::byte>> given;
    std::size_t end = 0;
    for (const auto& argument : arguments) {
      const std::size_t size = argument.size();
      end = (end + size - 1) / size * size + size;
      if (end <= packed.size()) given.push_back(packed.subspan(end - size, size));
    }
    return given;
  }

  std::vector<CUdeviceptr> arrays;
  int count;
  float added = 0;
  std::vector<std::vector<std::byte>> arguments;
};

using BothSets = std::array<ExpectedCall, 2>;

void verify_captured(const Call& call, const Operation& operation, const BothSets& sets) {
  const TwoLaunches captured{operation};
  // A path's own kernel has a shape and parameters of its own.
  if (operation.own_kernel) return;
  // A graph does not promise the order of its list of nodes.
  const bool swapped =
      std::ranges::equal(captured.launches[0].arguments, sets[1].arguments, std::ranges::equal);
  for (const std::size_t turn : {0U, 1U}) {
    const CapturedLaunch& launch = captured.launches.at(swapped ? 1 - turn : turn);
    const std::string symbol = call.symbol(turn % call.variants);
    expect_arguments(launch.arguments, sets.at(turn).spans());
    expect(launch.kernel == symbol, "launched " + launch.kernel + ", not " + symbol);
    expect(launch.grid[0] - inputs::call_blocks < call.grids && launch.grid[1] * launch.grid[2] == 1 &&
               launch.block == std::array{inputs::call_threads, 1U, 1U},
           "the grid and block are not the case's");
  }
  expect(call.grids == 1 || captured.launches[0].grid != captured.launches[1].grid,
         "the grid does not change");
}

/// Each kernel's turn, or each set's, must leave exactly its sum in its set's last array.
void verify_sums(const Call& call, const Operation& operation, const BothSets& sets) {
  constexpr unsigned float_one = 0x3f800000;
  for (const CUdeviceptr array : operation.pointers)
    CHECKED(cuMemsetD32Async, array, float_one, inputs::call_elements, testbed().stream);
  const std::size_t turns = std::max<std::size_t>(2, call.variants * call.modules);
  operation.run(turns);
  drain();
  for (const std::size_t set : {0U, 1U}) {
    float sum = 1;
    for (std::size_t turn = set; turn < turns; turn += 2)
      sum += sets.at(set).added + static_cast<float>(turn % call.variants);
    std::vector<float> expected(inputs::call_elements, 1);
    std::fill_n(expected.begin(), sets.at(set).count, sum);
    std::vector<float> found(inputs::call_elements);
    CHECKED(cuMemcpyDtoH, found.data(), sets.at(set).arrays.back(), found.size() * sizeof(float));
    expect(found == expected, "the kernel's result did not arrive: got " + std::to_string(found[0]) +
                                  ", not " + std::to_string(sum));
  }
}

void verify_call(const Call& call, const Operation& operation, const BothSets& sets) {
  // A path's own kernel may wait or compile, which a capture forbids, and on a GPU its sums tell more.
  if (operation.capturable && (!operation.own_kernel || raw_driver().is_null))
    verify_captured(call, operation, sets);
  for (std::size_t round = 0; round < settling_launches; ++round) {
    operation.run(call.variants * call.modules);
    drain();
  }
  if (!raw_driver().is_null) return verify_sums(call, operation, sets);
  if (operation.own_kernel) return;
  for (const std::size_t set : {0U, 1U})
    expect_arguments(sets.at(set).found_in(arguments_of_last(operation, set + 1)), sets.at(set).spans());
}

}  // namespace

void add_driver_everyday(Path& path) {
  for_each_call_case([&path]<class Called>(Called call) {
    Case& which = add_case(path, call.name, [call](CUstream stream) { return driver_call(call, stream); });
    which.verify = [call](const Operation& operation) {
      pointer_of(operation, Called::array_count - 1);
      verify_call(call, operation,
                  {ExpectedCall(Called::set(0, operation.pointers)),
                   ExpectedCall(Called::set(1, operation.pointers))});
    };
  });
}

}  // namespace launchbench

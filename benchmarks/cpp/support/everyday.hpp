// The calls that people write every day: the grid is given at each one, and the arguments change.
//
// A kernel takes floats, then arrays of floats, then ints. For each index below the first int, it adds this
// to the last array: the first float times the sum of the other arrays, plus all other numbers, plus its
// variant.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "support/inputs.hpp"
#include "support/launch_case.hpp"
#include "support/operation.hpp"

namespace launchbench {

/// A case's kernels and grids. The worker's catalogue.py describes the members.
struct Call {
  const char* name;
  const char* kernel;
  std::size_t variants;
  std::size_t modules;
  unsigned grids;

  [[nodiscard]] std::string symbol(std::size_t variant) const {
    return variants == 1 ? kernel : std::string(kernel).append("_").append(std::to_string(variant));
  }

  /// All the kernels, in their turns. `load()` gives a new module, and `find(module, symbol)` a kernel of it.
  template <class Load, class Find>
  [[nodiscard]] auto kernels(const Load& load, const Find& find) const {
    std::vector<decltype(find(load(), symbol(0)))> all;
    for (std::size_t copy = 0; copy < modules; ++copy) {
      const auto module = load();
      for (std::size_t variant = 0; variant < variants; ++variant)
        all.push_back(find(module, symbol(variant)));
    }
    return all;
  }
};

template <std::size_t Floats, std::size_t Arrays, std::size_t Ints>
struct CallCase : Call {
  static constexpr std::size_t count = Floats + Arrays + Ints;

  /// One call's arguments. `Array` is a pointer, or a path's own kind of array.
  template <class Array>
  struct Set {
    std::array<float, Floats> floats;
    std::array<Array, Arrays> arrays;
    std::array<int, Ints> ints;

    /// Calls `function` with each argument by itself.
    template <class Function>
    [[gnu::always_inline]] auto spread(const Function& function) {
      return [&]<std::size_t... F, std::size_t... A, std::size_t... I>(
                 std::index_sequence<F...>, std::index_sequence<A...>, std::index_sequence<I...>) {
        return function(floats[F]..., arrays[A]..., ints[I]...);
      }(std::make_index_sequence<Floats>{}, std::make_index_sequence<Arrays>{},
             std::make_index_sequence<Ints>{});
    }
  };

  template <class Array>
  static Set<Array> set(std::size_t which, const std::vector<Array>& arrays) {
    Set<Array> made{};
    for (std::size_t i = 0; i < Floats; ++i)
      made.floats[i] = inputs::call_factors.at(which) + static_cast<float>(i);
    for (std::size_t i = 0; i < Ints; ++i) made.ints[i] = inputs::call_counts.at(which) + static_cast<int>(i);
    std::copy_n(arrays.begin() + static_cast<std::ptrdiff_t>(which * Arrays), Arrays, made.arrays.begin());
    return made;
  }

  /// The operation that calls `launch(kernel, blocks, arguments...)`, with the kernels and the two sets in
  /// turn. `arrays` are those of both sets, at the addresses `pointers`.
  template <class Kernel, class Array, class Launch>
  [[nodiscard]] Operation loop(std::vector<Kernel> in_turn, const std::vector<Array>& arrays,
                               std::vector<CUdeviceptr> pointers, Launch launch) const {
    return {[kernels = std::move(in_turn), sets = std::array{set(0, arrays), set(1, arrays)}, launch,
             grids = grids, grid = 0U](std::size_t times) mutable {
              std::size_t next = 0;
              for (std::size_t i = 0; i < times; ++i) {
                sets[i % 2].spread([&](auto&... arguments) {
                  launch(kernels[next], inputs::call_blocks + grid, arguments...);
                });
                if (++next == kernels.size()) next = 0;
                if (++grid == grids) grid = 0;
              }
              return std::uint64_t{0};
            },
            std::move(pointers)};
  }

  /// The same with plain pointers, to memory that lasts as long as the process.
  template <class Kernel, class Launch>
  [[nodiscard]] Operation loop(std::vector<Kernel> in_turn, Launch launch) const {
    std::vector<CUdeviceptr> pointers;
    std::vector<float*> arrays;
    for (std::size_t i = 0; i < array_count; ++i) {
      constexpr std::size_t apart = inputs::call_elements * sizeof(float) / argument_spacing;
      arrays.push_back(reinterpret_cast<float*>(pointers.emplace_back(argument_address(i * apart))));
    }
    return loop(std::move(in_turn), arrays, std::move(pointers), launch);
  }

  /// Of both sets.
  static constexpr std::size_t array_count = 2 * Arrays;
};

template <class Visit>
void for_each_call_case(const Visit& visit) {
#include "call_cases.inc"
}

}  // namespace launchbench

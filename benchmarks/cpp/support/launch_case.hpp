#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "support/registry.hpp"

namespace launchbench {

/// The argument types, by their names in the catalogue.
namespace types {
using pointer = int*;
using tensor = pointer;
using boolean = bool;
using int8 = std::int8_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using float64 = double;
using struct2048 = std::array<std::uint8_t, 2048>;
}  // namespace types

/// A launch of `kernel`, which takes `Count` arguments of type `T`, on a 1x1x1 grid and block.
/// Launches alternate two sets of arguments, unless the first was packed before the loop.
template <class T, std::size_t Count, bool PrePacked>
struct LaunchCase {
  using Argument = T;
  using Set = std::array<T, Count>;
  static constexpr std::size_t count = Count;
  static constexpr bool pre_packed = PrePacked;
  static constexpr bool takes_pointers = std::is_pointer_v<T>;

  const char* name;
  const char* kernel;

  /// The arguments where they are values. Each differs between the sets.
  static std::array<Set, 2> values() {
    std::array<Set, 2> sets{};
    for (std::size_t i = 0; i != Count; ++i) {
      sets[0][i] = value(i);
      sets[1][i] = value(i + 1);
    }
    return sets;
  }

 private:
  static T value(std::size_t n) {
    if constexpr (std::is_same_v<T, types::boolean>) {
      return n % 2 == 1;
    } else if constexpr (std::is_same_v<T, types::int8>) {
      return static_cast<T>(n % 128);
    } else if constexpr (std::is_same_v<T, types::int64>) {
      return static_cast<T>((std::size_t{1} << 62U) + n);
    } else if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<T>(1000.5 + static_cast<double>(n));
    } else if constexpr (std::is_same_v<T, types::struct2048>) {
      T bytes{};
      for (auto& byte : bytes) byte = static_cast<std::uint8_t>(n++ % 251);
      return bytes;
    } else {
      return nullptr;
    }
  }
};

template <class Visit>
void for_each_launch_case(const Visit& visit) {
#include "launch_cases.inc"
}

/// Checks the launches of any path: that two operations put exactly the expected kernel, shape and
/// argument bytes into the stream, and on a GPU that the kernel's store arrives.
void verify_launch(const Operation& operation, const char* kernel, bool pre_packed,
                   std::span<const std::byte> values);

}  // namespace launchbench

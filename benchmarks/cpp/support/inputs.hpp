// What the cases work on, the same for every path. The worker's inputs.py has these for Python.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace launchbench::inputs {

inline constexpr std::size_t allocated_bytes = 1024;
inline constexpr std::size_t queried_bytes = 256U << 10U;
inline constexpr std::size_t tensor_bytes = 1U << 20U;
/// What a copy moves.
using Copied = std::array<std::uint64_t, 1>;

inline constexpr const char* empty_kernel = "empty";
inline constexpr const char* empty_source = R"(extern "C" __global__ void empty() {})";
inline constexpr const char* program_name = "empty.cu";
inline constexpr const char* compile_option = "--fmad=false";
inline constexpr int header_count = 100;

inline constexpr int priority = -1;

/// Of each array of an everyday call.
inline constexpr std::size_t call_elements = 1024;
inline constexpr unsigned call_blocks = 4;
inline constexpr unsigned call_threads = 256;
/// The first float and the first int of each set of arguments.
inline constexpr std::array<float, 2> call_factors{2.0F, 0.5F};
inline constexpr std::array<int, 2> call_counts{1024, 1000};

// Innermost first. Sizes are in elements, and strides in bytes.
inline constexpr std::array<std::uint64_t, 2> tiled_sizes{128, 128};
inline constexpr std::array<std::uint64_t, 1> tiled_strides{512};
inline constexpr std::array<std::uint32_t, 2> tiled_box{64, 64};
inline constexpr std::array<std::uint64_t, 3> im2col_sizes{32, 64, 64};
inline constexpr std::array<std::uint64_t, 2> im2col_strides{64, 4096};
inline constexpr std::array<std::uint32_t, 3> element_strides{1, 1, 1};
inline constexpr std::uint32_t channels = 32;
inline constexpr std::uint32_t pixels = 32;

}  // namespace launchbench::inputs

#pragma once

#include <cstddef>

/// The limits of the imitated device, which are an H100's but for the memory.
namespace null_driver::limits {

constexpr int architecture = 90;
constexpr int multiprocessors = 132;
constexpr unsigned threads_per_block = 1024;
constexpr unsigned block_depth = 64;
constexpr unsigned grid_width = 2147483647;
constexpr unsigned grid_height = 65535;
constexpr int shared_memory = 48 * 1024;
constexpr int shared_memory_opt_in = 227 * 1024;
constexpr int threads_per_multiprocessor = 2048;
constexpr int blocks_per_multiprocessor = 32;
constexpr int shared_memory_per_multiprocessor = 228 * 1024;
constexpr int reserved_shared_memory = 1024;
constexpr int registers = 64 * 1024;
constexpr int warp = 32;
constexpr unsigned portable_cluster = 8;
constexpr unsigned largest_cluster = 16;
constexpr int highest_priority = -5;
constexpr std::size_t memory = std::size_t{8} << 30;

}  // namespace null_driver::limits

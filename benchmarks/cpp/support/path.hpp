// What a C++ path is made of. docs/plugins.md has an example.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/export.hpp"
#include "support/operation.hpp"

namespace launchbench {

/// Sets a case up to work on a stream.
using Make = std::function<Operation(CUstream)>;

/// The build looks for these names in a path's source, so write them in full, as in `Need::gpu`.
enum class Need : std::uint8_t {
  /// The path is skipped on the null driver.
  gpu,
  /// The same, and it is built only where the runtime's headers are of CUDA 12.8 or later.
  cudart,
  /// It is linked with culite.
  culite,
  /// It is built only where the headers of CCCL 3.2 or later are found.
  cccl,
};

/// As 0xRRGGBB, on a light page and on a dark one.
struct Colour {
  std::uint32_t light;
  std::uint32_t dark;
};

/// What a fresh process is to do on its way to a first launch.
struct Startup {
  /// Empty for the first process. A second one with `cached` set finds what the first left there.
  std::string cache_folder;
  bool cached = false;
  /// To be called at the end of each of the path's `startup_steps`.
  std::function<void(const char* step)> done;
};

/// A path's operations on a graph of `nodes` kernels, each of which serves every case with that method.
struct GraphMakers {
  using Maker = Operation (*)(CUstream, std::size_t nodes);
  Maker launch = nullptr;
  Maker capture = nullptr;
  Maker instantiate = nullptr;
  Maker update_node = nullptr;
};

/// Versions by the names of their libraries.
using Versions = std::map<std::string, std::string>;

/// One C++ route to the driver. It is described during the build too, so describing it must not use CUDA.
struct LAUNCHBENCH_EXPORT Path {
  /// Gives the path a case, by its name in the catalogue, and all cases that are `like` that one.
  void add(const std::string& name, Make make);
  void add_graphs(const GraphMakers& makers);

  /// How it launches, for the manual.
  std::string summary;
  std::vector<Need> needs;
  /// What a run records of the libraries that it uses. May throw Unsupported.
  std::function<Versions()> versions;
  /// Patterns of the cases to leave out although they are like one that it has.
  std::vector<std::string> lacks;
  /// Whether its launches pass one `extra` buffer, which counting the driver's calls would not show.
  bool packs_arguments = false;
  /// Whether it launches by updating a graph, so that it is also paired with `driver-replay`.
  bool replays = false;

  /// Its place among the columns.
  int order = 1000;
  /// Charts choose a colour and a marker for a path that has none.
  std::optional<Colour> colour;
  /// One of matplotlib's filled markers, such as 'o' or '^'.
  std::optional<char> marker;

  /// Goes from nothing to a finished first launch.
  std::function<void(const Startup&)> startup;
  /// Some of cu_init, context, library_discovery, compile and first_launch.
  std::vector<std::string> startup_steps;
  /// The environment variable that places its disk cache of compiled kernels, if it has one.
  std::string cache_variable;

  /// By the names of the cases.
  std::map<std::string, Make> operations;
};

/// Throws std::runtime_error if the description is wrong.
LAUNCHBENCH_EXPORT void add_path(const char* name, void (*describe)(Path&), bool compiled_by_nvcc);

}  // namespace launchbench

#ifdef __CUDACC__
#define LAUNCHBENCH_NVCC true
#else
#define LAUNCHBENCH_NVCC false
#endif

/// Begins the function that describes a path. The build defines the name and the entry point from
/// the name of the path's file or folder.
// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-anonymous-namespace)
#define LAUNCHBENCH_PATH(path)                                                       \
  static void describe_path(::launchbench::Path& path);                              \
  extern "C" LAUNCHBENCH_EXPORT void LAUNCHBENCH_PATH_ENTRY() {                      \
    ::launchbench::add_path(LAUNCHBENCH_PATH_NAME, describe_path, LAUNCHBENCH_NVCC); \
  }                                                                                  \
  static void describe_path(::launchbench::Path& path)
// NOLINTEND(bugprone-macro-parentheses, misc-use-anonymous-namespace)

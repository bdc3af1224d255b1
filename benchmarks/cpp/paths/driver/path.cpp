#include "paths/driver/path.hpp"

#include <algorithm>

namespace launchbench {

LAUNCHBENCH_PATH(path) {
  path.summary = "`cuLaunchKernel` with `kernelParams`, through a pointer from `cuGetProcAddress`";
  path.order = 0;
  path.colour = {0x2b3139, 0xe6eaf0};
  path.marker = 'o';
  path.startup = start_driver;
  path.startup_steps = {"cu_init", "context", "library_discovery", "compile", "first_launch"};
  add_driver_ctx_device(path);
  add_driver_launch(path);
  add_driver_everyday(path);
  add_driver_ladder(path);
  add_driver_event_stream(path);
  add_driver_memory(path);
  add_driver_module_nvrtc(path);
  add_driver_tensormap(path);
  add_driver_graph(path);
}

Held<CUdeviceptr> allocate(std::size_t bytes) {
  CUdeviceptr address = 0;
  CHECKED(cuMemAlloc, &address, bytes);
  return {address, raw_driver().cuMemFree};
}

Held<CUgraph> capture(CUstream stream, const std::function<void()>& submit) {
  CUgraph graph = nullptr;
  CHECKED(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  try {
    submit();
  } catch (...) {
    if (raw_driver().cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS) raw_driver().cuGraphDestroy(graph);
    throw;
  }
  CHECKED(cuStreamEndCapture, stream, &graph);
  return {graph, raw_driver().cuGraphDestroy};
}

void expect(bool condition, const std::string& problem) {
  if (!condition) throw std::runtime_error("wrong effect: " + problem);
}

void expect_equal(std::uint64_t actual, std::uint64_t expected) {
  expect(actual == expected, "got " + std::to_string(actual) + ", not " + std::to_string(expected));
}

void expect_arguments(const std::vector<std::span<const std::byte>>& given,
                      const std::vector<std::span<const std::byte>>& expected) {
  // As a little-endian number, which is how a pointer or an int reads.
  const auto hex = [](std::span<const std::byte> bytes) {
    std::string text = bytes.size() > 8 ? "..." : "";
    for (std::size_t i = std::min<std::size_t>(bytes.size(), 8); i-- > 0;) {
      for (const unsigned shift : {4U, 0U})
        text += "0123456789abcdef"[std::to_integer<unsigned>(bytes[i]) >> shift & 15U];
    }
    return "0x" + text;
  };
  const std::string problem = "the arguments are not the case's: ";
  expect(given.size() == expected.size(),
         problem + "there are " + std::to_string(given.size()) + ", not " + std::to_string(expected.size()));
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!std::ranges::equal(given[i], expected[i]))
      expect(false, problem + "argument " + std::to_string(i + 1) + " is " + hex(given[i]) + ", not " +
                        hex(expected[i]));
  }
}

CUdeviceptr pointer_of(const Operation& operation, std::size_t index) {
  if (index >= operation.pointers.size()) {
    throw std::runtime_error("the operation lacks the `pointers` that the check of its effect needs");
  }
  return operation.pointers[index];
}

std::vector<std::byte> arguments_of_last(const Operation& operation, std::size_t count) {
  operation.run(count);
  drain();
  std::vector<std::byte> packed(32768);
  packed.resize(static_cast<std::size_t>(raw_driver().last_arguments(packed.data(), std::ssize(packed))));
  return packed;
}

void expect_store(CUdeviceptr target, const std::function<void()>& launch) {
  if (raw_driver().is_null) return;
  int stored = 0;
  CHECKED(cuMemsetD32Async, target, 0, 1, testbed().stream);
  launch();
  drain();
  CHECKED(cuMemcpyDtoH, &stored, target, sizeof stored);
  expect(stored == 1, "the kernel's store did not arrive");
}

}  // namespace launchbench

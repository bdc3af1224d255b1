#include "paths/driver/path.hpp"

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

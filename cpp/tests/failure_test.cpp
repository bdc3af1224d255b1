#include <atomic>
#include <string_view>

#include "support.hpp"

namespace {

using Failures = CuliteTest;

std::atomic<int> release_failures = 0;

/// Counts the failures of destructors for a scope.
struct CountReleaseFailures {
  culite::ReleaseErrorHandler previous =
      culite::set_release_error_handler([](const std::exception& /*error*/) noexcept { ++release_failures; });
  CountReleaseFailures() { release_failures = 0; }
  CountReleaseFailures(const CountReleaseFailures&) = delete;
  CountReleaseFailures& operator=(const CountReleaseFailures&) = delete;
  ~CountReleaseFailures() { culite::set_release_error_handler(previous); }
};

void use_everything(culite::Device device) {
  const auto stream = device.stream();
  const auto event = device.event();
  const auto buffer = buffer_of<float>({1, 2});
  const auto saxpy =
      culite::Module(device.context(), test_image()).kernel<float, float*, float*, int>("saxpy");
  saxpy({.stream = stream}, 2, buffer, buffer, 2);
  buffer.fill(0, stream);
  buffer.stage_from(std::array<float, 2>{});
  buffer.copy_from(device.allocate(8));
  (void)read_all<float>(buffer);
  (void)culite::memory_type(buffer.address());
  (void)culite::pointer_info(buffer.address());
  (void)saxpy.attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
  (void)stream.done();
  event.record(stream);
  stream.wait(event);
  stream.add_callback([] {});
  (void)device.allocate_pinned(8);
  device.allocate_managed(8).prefetch(device, stream);
  (void)culite::MemoryPool{device.context()}.allocate(8, stream);
  const culite::AddressRange range{device.context(), culite::AddressRange::granularity(device)};
  (void)range.map(0, range.size());
  (void)culite::Library{test_image()}.load(device.context()).function("nothing");
  (void)culite::TensorMap::tiled(device.allocate(64), {.sizes = {16}}, {4});
  auto graph = stream.capture([&] { saxpy({.stream = stream, .cooperative = true}, 2, buffer, buffer, 2); });
  graph.add_callback([] {}, {graph.add_fill(buffer, 0)});
  const auto executable = graph.instantiate();
  executable.update(graph.nodes()[0], saxpy.bind({}, 3, buffer, buffer, 1));
  executable.upload(stream);
  executable.set_enabled(graph.nodes()[1], false);
  executable.update_fill(graph.nodes()[1], buffer, 1);
  executable.launch(stream);
  culite::Graph branching{device.context()};
  branching.add_if(branching.condition()).bodies[0].add_fill(buffer, 0);
  stream.write_value(buffer, 1);
  stream.copy_batch(std::array{culite::Copy{buffer.slice(0, 4), buffer.slice(4, 4)}});
  (void)culite::GreenContext::split(device, 8, 2)[0].stream();
  stream.synchronize();
}

/// These give something back, so their own failure leaves it behind.
bool is_release(std::string_view call) {
  return call.ends_with("Destroy") || call.find("Free") != std::string_view::npos ||
         call.ends_with("Unload") || call.ends_with("Unmap") || call.ends_with("Release");
}

/// Fails each driver call in turn. Every failure must be thrown or reported, and leak nothing.
TEST(FailureSweep, NothingLeaksOrPassesInSilence) {
  NEEDS_NULL_DRIVER();
  const culite::Device device{0};
  use_everything(device);
  const culite::ContextScope scope{device.context().get()};
  long call = 0;
  for (;; ++call) {
    const CountReleaseFailures counting;
    const long live = NULL_DRIVER(nullDriverLiveObjects)();
    NULL_DRIVER(nullDriverFail)(nullptr, call, CUDA_ERROR_UNKNOWN);
    const bool thrown = status_of([&] { use_everything(device); }) == CUDA_ERROR_UNKNOWN;
    const char* failed = NULL_DRIVER(nullDriverFailed)();
    if (failed == nullptr) break;
    EXPECT_TRUE(thrown || release_failures >= 1) << failed;
    device.synchronize();
    const long left = NULL_DRIVER(nullDriverLiveObjects)() - live;
    EXPECT_EQ(left > 0, is_release(failed)) << call << ": " << failed << " left " << left;
  }
  NULL_DRIVER(nullDriverFail)(nullptr, -1, 0);
  EXPECT_GT(call, 150);
}

TEST_F(Failures, CloseThrowsWhereADestructorReports) {
  NEEDS_NULL_DRIVER();
  const CountReleaseFailures counting;
  auto closed = device.event();
  auto dropped = device.event();
  const std::array handles{closed.get(), dropped.get()};
  NULL_DRIVER(nullDriverFail)("cuEventDestroy", 0, CUDA_ERROR_UNKNOWN);
  EXPECT_EQ(status_of([&] { closed.close(); }), CUDA_ERROR_UNKNOWN);
  EXPECT_EQ(release_failures, 0);
  NULL_DRIVER(nullDriverFail)("cuEventDestroy", 0, CUDA_ERROR_UNKNOWN);
  dropped = {};
  EXPECT_EQ(release_failures, 1);
  for (CUevent handle : handles) culite::driver::cuEventDestroy(handle);
}

}  // namespace
